// SPDX-License-Identifier: GPL-2.0-or-later
/* Deals the words of a command line out to the two profiles of a differential report. */
#include "oprofile/opreport/braces.h"

enum { MAX_GROUPS = 2 };

static bool append(struct xp_op_words *list, const char *word)
{
	const char **added = xp_push(&list->words);

	if (!added)
		return false;
	*added = word;
	return true;
}

/* Give a word to the profile of the group that it is in, 1 or 2; or to both, for group 0. */
static bool deal(struct xp_op_braces *braces, unsigned int group, const char *word)
{
	if (group == 1)
		return append(&braces->first, word);
	if (group == 2)
		return append(&braces->second, word);
	return append(&braces->first, word) && append(&braces->second, word);
}

static bool fail_unpaired(struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_INVALID,
		       "the braces do not pair up. A differential is: opreport -l COMMON { FIRST } { SECOND }");
}

bool xp_op_braces_parse(struct xp_op_braces *braces, const char *const *words, struct xp_error *error)
{
	unsigned int nr_groups = 0;
	bool is_inside = false;

	for (const char *const *word = words; word && *word; word++) {
		if (!strcmp(*word, "{") || !strcmp(*word, "{}")) {
			if (is_inside || nr_groups == MAX_GROUPS)
				return fail_unpaired(error);
			nr_groups++;
			is_inside = !strcmp(*word, "{");
		} else if (!strcmp(*word, "}")) {
			if (!is_inside)
				return fail_unpaired(error);
			is_inside = false;
		} else if (!deal(braces, is_inside ? nr_groups : 0, *word)) {
			return xp_no_memory(error);
		}
	}
	if (is_inside)
		return fail_unpaired(error);
	if (!deal(braces, 0, NULL))
		return xp_no_memory(error);
	braces->is_differential = nr_groups > 0;
	return true;
}

void xp_op_braces_free(struct xp_op_braces *braces)
{
	free(braces->first.words.items);
	free(braces->second.words.items);
}
