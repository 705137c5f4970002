// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the copies of a stack. Their headers come from a shared ring, and so are not trusted. */
#include "arch/stack.h"
#include "xenoprof_abi.h"

bool xp_read_word(const struct xp_windows *windows, uint64_t address, uint64_t *word)
{
	if (windows->read)
		return windows->read(windows->context, address, word);
	for (const uint8_t *at = windows->first; (size_t)(windows->end - at) >= sizeof(struct xenoprof_window);) {
		const struct xenoprof_window *window = (const void *)at;
		const uint8_t *bytes = at + sizeof(*window);
		const size_t size = window->size;
		const uint64_t offset = address - window->address;

		if (size > (size_t)(windows->end - bytes) || size < sizeof(*word) || size % sizeof(*word))
			return false;
		if (offset <= size - sizeof(*word)) {
			memcpy(word, bytes + offset, sizeof(*word));
			return true;
		}
		at = bytes + size;
	}
	return false;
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
