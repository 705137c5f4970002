// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the filters' texts, which the caller need not keep until the report is written. */
#include "output/filter_texts.h"

static void keep(struct xp_filter_texts *texts, const char *key, const char *value)
{
	struct xp_filter_text *text = value && *value ? xp_push(&texts->items) : NULL;

	if (text)
		*text = (struct xp_filter_text){.key = key, .value = xp_strings_add(&texts->strings, value)};
}

static void keep_all(struct xp_filter_texts *texts, const char *key, const char *const *values)
{
	for (; values && *values; values++)
		keep(texts, key, *values);
}

void xp_keep_filter_texts(struct xp_filter_texts *texts, const struct xp_report_options *options)
{
	keep(texts, "time", options->time);
	keep(texts, "domain", options->domains);
	keep_all(texts, "process", options->processes);
	keep_all(texts, "pid", options->pids);
	keep_all(texts, "mode", options->modes);
	keep_all(texts, "symbol", options->symbols);
}

void xp_filter_texts_free(struct xp_filter_texts *texts)
{
	free(texts->items.items);
	xp_strings_free(&texts->strings);
}
