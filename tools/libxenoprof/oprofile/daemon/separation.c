// SPDX-License-Identifier: GPL-2.0-or-later
/* The value of --separate, as text and as bits. */
#include "oprofile/daemon/separation.h"

const struct xp_separation_info xp_separations[XP_NR_SEPARATIONS] = {
	{.bit = XP_SEPARATE_LIB, .name = "library", .key = "SEPARATE_LIB"},
	{.bit = XP_SEPARATE_KERNEL, .name = "kernel", .key = "SEPARATE_KERNEL"},
	{.bit = XP_SEPARATE_THREAD, .name = "thread", .key = "SEPARATE_THREAD"},
	{.bit = XP_SEPARATE_CPU, .name = "cpu", .key = "SEPARATE_CPU"},
	{.bit = XP_SEPARATE_DOMAIN, .name = "domain", .key = "SEPARATE_DOMAIN"},
};

/* False if the word is unknown. */
static bool add_word(const char *word, unsigned int *separate)
{
	for (size_t i = 0; i < XP_NR_SEPARATIONS; i++)
		if (!strcmp(word, xp_separations[i].name)) {
			*separate |= xp_separations[i].bit;
			return true;
		}
	if (!strcmp(word, "lib"))
		*separate |= XP_SEPARATE_LIB;
	else if (!strcmp(word, "all")) /* all that OProfile has, so without domain */
		*separate |= XP_SEPARATE_KERNEL | XP_SEPARATE_THREAD | XP_SEPARATE_CPU;
	else if (strcmp(word, "none") != 0)
		return false;
	return true;
}

bool xp_parse_separation(const char *text, unsigned int *separate, struct xp_error *error)
{
	struct xp_list list;
	bool ok = true;

	*separate = 0;
	if (!xp_list_split(&list, text))
		ok = xp_no_memory(error);
	xp_each (word, &list.words)
		if (!add_word(*word, separate))
			ok = xp_fail(
				error, XP_ERROR_INVALID,
				"cannot separate by '%s'; choose from none, lib, kernel, thread, cpu, domain and all",
				*word);
	/* As in OProfile, kernel implies lib. */
	if (*separate & XP_SEPARATE_KERNEL)
		*separate |= XP_SEPARATE_LIB;
	xp_list_free(&list);
	return ok;
}

void xp_format_separation(char text[XP_SEPARATION_SIZE], unsigned int separate, char delimiter)
{
	char *end = text;

	for (size_t i = 0; i < XP_NR_SEPARATIONS; i++) {
		if (!(separate & xp_separations[i].bit))
			continue;
		if (end != text)
			*end++ = delimiter;
		end = stpcpy(end, xp_separations[i].name);
	}
	if (end == text)
		stpcpy(text, "none");
}
