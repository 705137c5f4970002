/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A query: what to read, which of its samples to keep, and how to name them. */
#ifndef XP_ANALYSIS_QUERY_H
#define XP_ANALYSIS_QUERY_H

#include "analysis/filter.h"
#include "analysis/names.h"
#include "analysis/selection.h"
#include "resolve/function_code.h"

struct xp_input;

/* An address that has samples, in a function that has a name. */
struct xp_sampled_code {
	struct xp_frame frame;
	uint16_t domain;
	bool is_in_module;
	uint64_t address, function;
	uint64_t scope, instance; /* these tell it from other code of the same name and place */
	/* Fills in an empty struct. What that points to stays valid for as long as the scope is the same. */
	void (*load)(const struct xp_sampled_code *sampled, struct xp_function_code *function);
	void *context;
};

/* When there was sampling, within the query's range. Times are in the run. */
struct xp_run {
	uint64_t origin; /* what a range in seconds counts from */
	XP_VECTOR(struct xp_interval) parts;
	struct xp_interval span; /* of them all */
	bool is_cut_short;	 /* the range has an end */
	uint64_t tick_ns;	 /* the period of the first event, if that is the timer; or 0 */
};

/* A sample within the query's range, at its time in the run. */
struct xp_counted_sample {
	uint64_t time;
	uint32_t event; /* among the profile's */
	uint32_t row;	/* its id; XP_NONE if it is idle or filtered out */
	uint16_t domain, cpu, vcpu;
	bool is_idle, is_late;
};

/* A vCPU was in a state for so many ns between two times. */
struct xp_state_time {
	uint64_t since, until, ns;
	uint16_t domain, vcpu;
	uint8_t state;	   /* an enum xp_state */
	bool is_traced;	   /* and then it was so throughout; otherwise it is from the accounts */
	bool is_estimated; /* from polls */
	bool lacks_waits;  /* only its running is known */
};

/* Calls that are made while a profile is loaded. Each may be NULL. */
struct xp_query_hooks {
	/* Before any sample. */
	void (*run)(void *context, const struct xp_run *run);
	/* False if out of memory. */
	bool (*sample)(void *context, const struct xp_counted_sample *sample);
	/* For the chosen domains, in times of the run. An analysis of waits calls this one too. */
	void (*state)(void *context, const struct xp_state_time *time);
	/* After each recording's samples. With this hook, each is read whole, and one that cannot be is an error. */
	bool (*recording)(void *context, const struct xp_input *input, struct xp_error *error);
	void *context;

	/* Gives the value of XP_KEY_CODE, for the functions that have one of those names. */
	uint32_t (*code)(void *context, const struct xp_sampled_code *sampled);
	void *code_context;
	struct xp_name_filter *code_symbols;
};

/* What a profile is to be made of. */
struct xp_query {
	const struct xp_inputs *inputs;
	unsigned int keys;   /* XP_KEY_BITs */
	const char *domains; /* as for xp_domain_filter_parse() */
	struct xp_time_range time;
	struct xp_filter *filter; /* or NULL */
	unsigned int frame_keys;  /* of line, address and place (its function's start), those that each frame of a stack
				     is to have */
	bool with_inlines;	  /* in stacks */
	bool with_files;	  /* each frame of a stack has its address, its mapping and its source */
	bool names_nothing;	  /* so the symbol tables need not be read */
	struct xp_images images;
	struct xp_naming naming;
	bool marks_unknown_ids;	     /* a pid or tid that is not known is XP_NONE, and not 0 as the idle task's is */
	bool unknown_by_mode;	     /* keep rows with no image apart by mode */
	bool wrong_build_by_address; /* and those in an image of the wrong build by address */
	struct xp_notifier notifier;
	void (*progress)(unsigned int percent); /* or NULL */
	struct xp_query_hooks hooks;
};

static inline bool xp_query_has(const struct xp_query *query, enum xp_key key)
{
	return query->keys & XP_KEY_BIT(key);
}

/* The query's keys, and those that such code needs beyond them. */
static inline unsigned int xp_keys_of_code(const struct xp_query *query, bool has_image, bool is_wrong_build)
{
	unsigned int keys = query->keys;

	if (query->unknown_by_mode && !has_image && xp_query_has(query, XP_KEY_IMAGE))
		keys |= XP_KEY_BIT(XP_KEY_MODE);
	if (query->wrong_build_by_address && is_wrong_build && xp_query_has(query, XP_KEY_SYMBOL))
		keys |= XP_KEY_BIT(XP_KEY_PLACE);
	return keys;
}

static inline bool xp_query_wants_code(const struct xp_query *query, const struct xp_profile *profile, uint32_t symbol)
{
	return query->hooks.code && xp_name_filter_accepts(query->hooks.code_symbols, &profile->strings, symbol);
}

/* loader.c: add up the recordings of a query into an empty profile. Free it after a failure too. */
bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error);

#endif
