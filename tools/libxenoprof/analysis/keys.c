// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of a report's keys. */
#include "analysis/keys.h"

const char *const xp_key_names[XP_NR_NAMED_KEYS] = {
	[XP_KEY_DOMAIN] = "domain",   [XP_KEY_VCPU] = "vcpu",		[XP_KEY_CPU] = "cpu",
	[XP_KEY_MODE] = "mode",	      [XP_KEY_PROCESS] = "process",	[XP_KEY_IMAGE] = "image",
	[XP_KEY_SYMBOL] = "symbol",   [XP_KEY_LINE] = "line",		[XP_KEY_EVENT] = "event",
	[XP_KEY_PID] = "pid",	      [XP_KEY_TID] = "thread",		[XP_KEY_SERVED] = "served",
	[XP_KEY_ADDRESS] = "address", [XP_KEY_HYPERCALL] = "hypercall",
};

void xp_key_list_add(struct xp_key_list *keys, enum xp_key key)
{
	if (keys->bits & XP_KEY_BIT(key))
		return;
	keys->items[keys->count++] = key;
	keys->bits |= XP_KEY_BIT(key);
}

static bool add_words(struct xp_key_list *keys, const struct xp_list *list, struct xp_error *error)
{
	xp_each (word, &list->words) {
		const size_t key = xp_find_name(xp_key_names, XP_NR_NAMED_KEYS, *word);

		if (key == XP_NR_NAMED_KEYS)
			return xp_fail_option(
				error, XP_OPTION_KEYS,
				"cannot report by '%s'. The keys are domain, served, vcpu, cpu, mode, "
				"process, pid, thread, hypercall, image, symbol, line, address and event.",
				*word);
		xp_key_list_add(keys, (enum xp_key)key);
	}
	if (!keys->count)
		return xp_fail_option(error, XP_OPTION_KEYS, "%s needs at least one key, such as domain or symbol",
				      xp_option_name(XP_OPTION_KEYS));
	return true;
}

bool xp_key_list_parse(struct xp_key_list *keys, const char *text, struct xp_error *error)
{
	struct xp_list list;
	bool ok;

	if (xp_list_split(&list, text))
		ok = add_words(keys, &list, error);
	else
		ok = xp_no_memory(error);
	xp_list_free(&list);
	return ok;
}
