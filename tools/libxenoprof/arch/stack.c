// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the copies of a stack. Their headers come from a shared ring, and so are not trusted. */
#include "arch/stack.h"
#include "xenoprof_abi.h"

struct xp_stack_copy xp_copy_at(const struct xp_windows *windows, uint64_t address)
{
	if (xp_copy_has_word(windows->single, address))
		return windows->single;
	for (const uint8_t *at = windows->first; (size_t)(windows->end - at) >= sizeof(struct xenoprof_window);) {
		const struct xenoprof_window *window = (const void *)at;
		const struct xp_stack_copy copy = {
			.address = window->address, .bytes = at + sizeof(*window), .size = window->size};

		if (copy.size > (size_t)(windows->end - copy.bytes) || !copy.size || copy.size % sizeof(uint64_t))
			break;
		if (xp_copy_has_word(copy, address))
			return copy;
		at = copy.bytes + copy.size;
	}
	return (struct xp_stack_copy){0};
}

bool xp_read_word(const struct xp_windows *windows, uint64_t address, uint64_t *word)
{
	if (windows->read)
		return windows->read(windows->context, address, word);

	const struct xp_stack_copy copy = xp_copy_at(windows, address);

	if (!copy.size)
		return false;
	*word = xp_word_in_copy(copy, address);
	return true;
}

/* It may lie too near a window's end to be the start of a word. */
bool xp_read_part_of_word(const struct xp_windows *windows, uint64_t address, unsigned int size, uint64_t *number)
{
	const unsigned int spare = sizeof(*number) - size;
	uint64_t word;

	if (xp_read_word(windows, address, &word))
		word <<= spare * CHAR_BIT;
	else if (!xp_read_word(windows, address - spare, &word))
		return false;
	*number = word >> spare * CHAR_BIT;
	return true;
}
