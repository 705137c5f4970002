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

/* Calls that are made while a profile is loaded. Each may be NULL. */
struct xp_query_hooks {
	/* Before any sample: the times in the run of the first and the last. */
	void (*span)(void *context, uint64_t first, uint64_t last);
	/* Each chosen sample of the first event, with its row's id; XP_NONE if it is idle. False if out of memory. */
	bool (*sample)(void *context, const struct xp_sample *sample, uint16_t domain, uint32_t row);
	/* After each recording's samples. With this hook, each is read whole, and one that cannot be is an error. */
	bool (*recording)(void *context, const struct xp_input *input, struct xp_error *error);
	/* Gives the value of XP_KEY_CODE. */
	uint32_t (*code)(void *context, const struct xp_sampled_code *sampled);
	void *context;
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

/* loader.c: add up the recordings of a query into an empty profile. Free it after a failure too. */
bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error);

#endif
