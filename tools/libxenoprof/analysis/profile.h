/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile: samples, named and added up by some keys. It is what every output format reads. */
#ifndef XP_ANALYSIS_PROFILE_H
#define XP_ANALYSIS_PROFILE_H

#include "analysis/provenance.h"
#include "analysis/rows.h"
#include "analysis/stacks.h"
#include "analysis/usage/findings.h"
#include "resolve/unnamed.h"

/* A PC and the start of its function: as linked where the image is known, and else as sampled. */
struct xp_place {
	uint64_t address, function;
	uint32_t line, function_line; /* names, if lines were asked for */

	/* If files were asked for. Each is 0 if it is not known. */
	uint64_t function_end;
	uint32_t mapping; /* for xp_profile_mapping() */
	uint32_t source_path, source_line, first_line;
};

/* An image, for a tool that is to open it. It has no padding. */
struct xp_profile_mapping {
	uint32_t path;	   /* on this machine; or only its name, if no file of that build is here */
	uint32_t build_id; /* or 0 */
	uint32_t has_file;
};

/* An event, and its samples. */
struct xp_profile_event {
	struct xp_host_event event; /* with a safe name */
	uint64_t busy, idle;
};

/* What a domain costs, in CPUs. Each is NAN if it is not known. */
struct xp_domain_load {
	double use;	 /* for how long its vCPUs ran */
	double steal;	 /* and for how long they waited, or were capped */
	double own, xen; /* its use, in its own code and in Xen's; less what was for other domains */
	double backends; /* what other domains did for it */
	double full;	 /* the sum of those three */
};

/* A domain, and its samples of the first event. */
struct xp_profile_domain {
	uint16_t id;
	uint32_t name;
	unsigned int role, type;
	uint64_t samples[XENOPROF_MODE_IDLE];		     /* by mode */
	uint64_t named[XENOPROF_MODE_IDLE];		     /* of those, the ones in a known function */
	uint64_t unnamed[XENOPROF_MODE_IDLE][XP_NR_UNNAMED]; /* the others, by cause */
	bool is_own;					     /* the recorder ran in it */
	bool could_be_introspected;			     /* it is a guest, and that was not asked for */

	/* These three are counted whether the domain is chosen or not. */
	uint64_t in_own[XENOPROF_MODE_IDLE]; /* if it is the recorder's: its samples, by mode */
	uint64_t lent[XENOPROF_MODE_IDLE];   /* of those, the ones that were for another */
	uint64_t served[XP_NR_BACKENDS];     /* the recorder's domain's samples that were for this one */
	struct xp_domain_load load;
};

/* One that is all zero is empty. */
struct xp_profile {
	struct xp_rows rows;	   /* by event, and then with the largest total or the most samples first */
	struct xp_strings strings; /* the names that the rest refers to */
	struct xp_stacks stacks;   /* likewise */
	struct xp_interner places, mappings;
	XP_VECTOR(struct xp_profile_event) events;
	XP_VECTOR(struct xp_profile_domain) domains; /* by id */
	XP_VECTOR(struct xp_counts) cpus;	     /* by number, as the source counted */
	struct xp_counts total;			     /* .stored is counted in the file */

	/* Of the run, and of its host. */
	const struct xp_arch *arch;
	enum xp_source_kind source;
	uint32_t source_name, cpu_model;
	struct xp_provenance provenance;
	uint64_t duration_ns, cpu_khz;
	uint64_t shown_ns; /* of that duration, what lies in the query's range of time */
	struct xp_usage usage;
	struct xp_findings findings;
	struct xp_cost cost;
	uint64_t costed_ns;  /* the duration of the recordings that have one */
	bool lacks_accounts; /* some recording does */
	bool marks_late, is_of_guest, has_kvm_guests;
	bool is_complete; /* every recording has its final counts */
	bool has_stacks, has_symbols, has_idle;
	bool is_legacy; /* it is from OProfile's sample files */

	/* The defaults that the recorder left for opreport. */
	uint32_t image_filter;
	unsigned int separate;
};

/* For the code that fills one. The first returns the value of XP_KEY_PLACE. */
uint32_t xp_profile_add_place(struct xp_profile *profile, struct xp_place place);
/* The value of XP_KEY_ADDRESS. */
uint32_t xp_profile_add_address(struct xp_profile *profile, uint64_t address);
/* row_order.c. After this no row can be added. False if out of memory. */
bool xp_profile_sort_rows(struct xp_profile *profile);
/* The last step: that, and the order of the domains. */
bool xp_profile_finish(struct xp_profile *profile);
void xp_profile_free(struct xp_profile *profile);

/* These need a finished profile. The first gives NULL if there is no such domain. */
const struct xp_profile_domain *xp_profile_domain(const struct xp_profile *profile, uint32_t id);
/* "" if it has none. */
const char *xp_profile_domain_name(const struct xp_profile *profile, uint32_t id);
/* Whether it has a domain with that id or name. */
bool xp_profile_has_domain(const struct xp_profile *profile, const char *wanted);
/* The number of rows from first on that are of the same event. */
size_t xp_profile_event_rows(const struct xp_profile *profile, size_t first);
/* The number of rows of the first event, which come first. */
size_t xp_profile_first_event_rows(const struct xp_profile *profile);

/* load.c: in ns; 0 unless there is such an event, and it is the timer. */
uint64_t xp_timer_period(const struct xp_profile *profile, uint32_t index);
/* The CPU time that a sample of that event stands for, in ns; 0 if it is not known. */
double xp_sample_ns(const struct xp_profile *profile, uint32_t event);
/* Once it is finished, and its usage too: fill in each domain's load, and the findings. */
void xp_profile_add_loads(struct xp_profile *profile);
/* Whether the use of any domain is known. */
bool xp_profile_has_load(const struct xp_profile *profile);

static inline const char *xp_profile_string(const struct xp_profile *profile, uint32_t number)
{
	return xp_string(&profile->strings, number);
}

static inline const struct xp_place *xp_profile_place(const struct xp_profile *profile, uint32_t place)
{
	return xp_interned_key(&profile->places, place - 1);
}

static inline const struct xp_profile_mapping *xp_profile_mapping(const struct xp_profile *profile, uint32_t mapping)
{
	return xp_interned_key(&profile->mappings, mapping - 1);
}

static inline const struct xp_profile_event *xp_row_event(const struct xp_profile *profile, const struct xp_row *row)
{
	return &profile->events.items[row->key.of[XP_KEY_EVENT]];
}

/* Of the row at that place in their order. */
static inline uint32_t xp_event_at(const struct xp_profile *profile, size_t index)
{
	return xp_context_of(&profile->rows, profile->rows.ids[index])->of[XP_KEY_EVENT];
}

/* Copy a few rows from that place on, and fetch their names. That is quicker than one by one. */
void xp_get_rows(const struct xp_profile *profile, size_t first, size_t count, struct xp_row *rows);
/* In a walk over the rows in their order that reads their stacks, this fetches those to come. */
void xp_prefetch_stack_at(const struct xp_profile *profile, size_t index);

/* "" if it is in none, or if that is not known. */
static inline const char *xp_row_hypercall(const struct xp_profile *profile, const struct xp_row *row)
{
	const uint32_t name = row->key.of[XP_KEY_HYPERCALL];

	return xp_profile_string(profile, name == XP_NONE ? 0 : name);
}

/* By whichever key has one; or 0. */
static inline uint64_t xp_key_address(const struct xp_profile *profile, const struct xp_row_key *key)
{
	const uint32_t place = key->of[key->of[XP_KEY_ADDRESS] ? XP_KEY_ADDRESS : XP_KEY_PLACE];

	return place ? xp_profile_place(profile, place)->address : 0;
}

static inline uint64_t xp_row_address(const struct xp_profile *profile, const struct xp_row *row)
{
	return xp_key_address(profile, &row->key);
}

/* Of the busy samples of its event. */
static inline double xp_row_percent(const struct xp_profile *profile, const struct xp_row *row)
{
	return xp_percent(row->samples, xp_row_event(profile, row)->busy);
}

static inline uint64_t xp_sum_of_modes(const uint64_t by_mode[XENOPROF_MODE_IDLE])
{
	return by_mode[XENOPROF_MODE_USER] + by_mode[XENOPROF_MODE_KERNEL] + by_mode[XENOPROF_MODE_XEN];
}

#endif
