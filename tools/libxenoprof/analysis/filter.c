// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a report's filters, and applies them. */
#include "analysis/filter.h"

typedef bool word_adder(struct xp_filter *filter, const char *word, struct xp_error *error);

static bool fail_empty(enum xp_option option, struct xp_error *error)
{
	return xp_fail_option(error, option, "%s is empty; give at least one value, or leave it out",
			      xp_option_name(option));
}

static bool add_names(struct xp_name_filter *filter, const char *const *lists, enum xp_option option,
		      struct xp_error *error)
{
	for (; lists && *lists; lists++)
		if (!xp_name_filter_add_list(filter, *lists))
			return fail_empty(option, error);
	return true;
}

static bool add_pid(struct xp_filter *filter, const char *word, struct xp_error *error)
{
	uint64_t number;

	if (!xp_parse_number(word, 10, INT32_MAX, &number))
		return xp_fail_option(error, XP_OPTION_PIDS, "%s takes the ids of processes, and '%s' is not one",
				      xp_option_name(XP_OPTION_PIDS), word);

	const uint32_t pid = (uint32_t)number;

	xp_intern(&filter->pids, &pid, sizeof(pid));
	return true;
}

static bool add_mode(struct xp_filter *filter, const char *word, struct xp_error *error)
{
	const size_t mode = xp_find_name(xp_mode_names, XENOPROF_MODE_IDLE, word);

	if (mode == XENOPROF_MODE_IDLE)
		return xp_fail_option(error, XP_OPTION_MODES,
				      "%s takes user, kernel and xen, and '%s' is none of those",
				      xp_option_name(XP_OPTION_MODES), word);
	filter->modes |= 1U << mode;
	return true;
}

static bool add_words(struct xp_filter *filter, word_adder *add, const char *const *lists, enum xp_option option,
		      struct xp_error *error)
{
	bool ok = true;

	for (; ok && lists && *lists; lists++) {
		struct xp_list list;

		xp_list_split(&list, *lists);
		if (!list.words.count)
			ok = fail_empty(option, error);
		xp_each (word, &list.words)
			if (ok)
				ok = add(filter, *word, error);
		xp_list_free(&list);
	}
	return ok;
}

bool xp_filter_parse(struct xp_filter *filter, const struct xp_report_options *options, struct xp_error *error)
{
	if (!add_names(&filter->symbols, options->symbols, XP_OPTION_SYMBOLS, error))
		return false;
	if (!add_names(&filter->processes, options->processes, XP_OPTION_PROCESSES, error))
		return false;
	if (!add_words(filter, add_pid, options->pids, XP_OPTION_PIDS, error))
		return false;
	return add_words(filter, add_mode, options->modes, XP_OPTION_MODES, error);
}

unsigned int xp_filter_keys(const struct xp_filter *filter)
{
	unsigned int keys = 0;

	if (!filter)
		return 0;
	if (!xp_name_filter_is_all(&filter->processes))
		keys |= XP_KEY_BIT(XP_KEY_PROCESS);
	if (filter->pids.entries.count)
		keys |= XP_KEY_BIT(XP_KEY_PID);
	if (filter->defers_code)
		return keys;
	if (!xp_name_filter_is_all(&filter->symbols))
		keys |= XP_KEY_BIT(XP_KEY_SYMBOL);
	if (filter->modes)
		keys |= XP_KEY_BIT(XP_KEY_MODE);
	return keys;
}

static bool accepts_mode(const struct xp_filter *filter, unsigned int mode)
{
	return !filter->modes || filter->modes >> mode & 1;
}

static bool accepts_task(struct xp_filter *filter, const struct xp_profile *profile, const struct xp_row_key *key)
{
	const uint32_t pid = key->of[XP_KEY_PID];

	if (filter->pids.entries.count && xp_intern_find(&filter->pids, &pid, sizeof(pid)) == XP_NONE)
		return false;
	return xp_name_filter_accepts(&filter->processes, &profile->strings, key->of[XP_KEY_PROCESS]);
}

bool xp_filter_accepts_context(struct xp_filter *filter, const struct xp_profile *profile, const struct xp_row_key *key)
{
	if (!filter)
		return true;
	return accepts_task(filter, profile, key) &&
	       (filter->defers_code || accepts_mode(filter, key->of[XP_KEY_MODE]));
}

bool xp_filter_accepts_symbol(struct xp_filter *filter, const struct xp_profile *profile, uint32_t symbol)
{
	return !filter || filter->defers_code || xp_name_filter_accepts(&filter->symbols, &profile->strings, symbol);
}

bool xp_filter_accepts_stack(struct xp_filter *filter, const struct xp_profile *profile, uint32_t number)
{
	struct xp_stack stack;

	xp_get_stack(&profile->stacks, number, &stack);
	for (size_t i = 0; i < stack.depth; i++)
		if (xp_filter_accepts_symbol(filter, profile, stack.frames[i].symbol))
			return true;
	return false;
}

bool xp_filter_accepts_frame(struct xp_filter *filter, const struct xp_profile *profile, const struct xp_frame *frame)
{
	return accepts_mode(filter, frame->layer) &&
	       xp_name_filter_accepts(&filter->symbols, &profile->strings, frame->symbol);
}

void xp_filter_free(struct xp_filter *filter)
{
	xp_name_filter_free(&filter->symbols);
	xp_name_filter_free(&filter->processes);
	xp_interner_free(&filter->pids);
}
