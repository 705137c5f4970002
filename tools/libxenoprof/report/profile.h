/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples, named and added up: what every output format reads. */
#ifndef XP_PROFILE_H
#define XP_PROFILE_H

#include "host/host.h"

/* Those up to XP_KEY_EVENT are the ones that users name. */
enum xp_key {
	XP_KEY_DOMAIN,
	XP_KEY_VCPU,
	XP_KEY_CPU,
	XP_KEY_MODE,
	XP_KEY_PROCESS,
	XP_KEY_IMAGE,
	XP_KEY_SYMBOL,
	XP_KEY_EVENT,
	XP_KEY_PID,
	XP_KEY_TID,
	XP_KEY_PROGRAM,
	XP_KEY_STACK,
	XP_KEY_PLACE, /* an index into the profile's places */
	XP_NR_KEYS,
};

#define XP_KEY_BIT(key) (1U << (key))

/* Names are indexes into the profile's strings, and 0 where unknown. Keys not asked for are 0. */
struct xp_row_key {
	uint32_t of[XP_NR_KEYS];
};

struct xp_row {
	struct xp_row_key key;
	uint64_t samples;
};

/* A stack is an array of these, innermost first. A gap stands for unknown callers. */
struct xp_frame {
	uint32_t image, symbol;
	uint16_t layer, is_gap;
};

/* A PC and the start of its function: as linked where the image is known, and else as sampled. */
struct xp_place {
	uint64_t address, function;
};

struct xp_query {
	const char *input;
	unsigned int keys; /* XP_KEY_BITs */
	const char *domains;
	uint64_t from, until; /* ns from the start */
	struct xp_images images;
	bool full_paths;
	bool oprofile_names;  /* domainN-kernel and the like, in place of unknown images */
	bool unknown_by_mode; /* rows with no image are kept apart by mode */
};

struct xp_profile_event {
	struct xp_host_event event; /* with a safe name */
	uint64_t busy, idle;
};

struct xp_profile_domain {
	uint16_t id;
	uint32_t name;
	unsigned int role, type;
	uint64_t samples[XENOPROF_MODE_IDLE]; /* by mode, of the first event */
};

struct xp_profile {
	struct xp_interner strings; /* safe text */
	struct xp_interner stacks, places, notices;
	XP_VECTOR(struct xp_row) rows; /* by event, and then most samples first */
	XP_VECTOR(struct xp_profile_event) events;
	XP_VECTOR(struct xp_profile_domain) domains; /* by id */
	XP_VECTOR(struct xp_counts) cpus;	     /* by number, as Xen counted */
	struct xp_counts total;			     /* .stored is counted in the file */
	uint64_t duration_ns, cpu_khz;
	uint32_t source, cpu_model;
	unsigned int separate;
	bool settled, has_stacks, is_ia64;
	bool out_of_memory;
};

/* profile.c */
bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error);
void xp_profile_free(struct xp_profile *profile);
uint32_t xp_profile_intern(struct xp_profile *profile, const char *text);
void xp_profile_notice(struct xp_profile *profile, const char *format, ...) XP_PRINTF(2);
void xp_profile_tell(const struct xp_profile *profile, const struct xp_listener *listener);
const struct xp_profile_domain *xp_profile_domain(const struct xp_profile *profile, uint32_t id);

static inline const char *xp_profile_string(const struct xp_profile *profile, uint32_t index)
{
	return xp_interned_key(&profile->strings, index);
}

static inline const struct xp_frame *xp_profile_stack(const struct xp_profile *profile, uint32_t index, size_t *depth)
{
	*depth = profile->stacks.entries.items[index].size / sizeof(struct xp_frame);
	return xp_interned_key(&profile->stacks, index);
}

static inline double xp_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* caveats.c: what the figures leave out. */
struct xp_tally {
	uint64_t in_time; /* samples that passed the time filter */
	uint64_t stacks, cut, unjoined, guessed;
};

void xp_note_recording(struct xp_profile *profile, const struct xp_host *host, const struct xp_reader_summary *summary,
		       const char *path);
void xp_note_totals(struct xp_profile *profile, const struct xp_query *query, const struct xp_tally *tally);

/* resolve.c: names the frames of one recording. */
struct xp_override {
	char domain[256];
	struct xp_table *table;
};

struct xp_overrides {
	struct xp_table *xen;
	XP_VECTOR(struct xp_override) kernels;
};

bool xp_overrides_load(struct xp_overrides *overrides, const struct xp_images *images, struct xp_error *error);
void xp_overrides_free(struct xp_overrides *overrides);

struct xp_resolver;

struct xp_resolver *xp_resolver_new(struct xp_profile *profile, const struct xp_query *query,
				    const struct xp_host *host, const struct xp_overrides *overrides);
struct xp_frame xp_resolve(struct xp_resolver *resolver, const struct xp_site *site, unsigned int frame, uint64_t time,
			   struct xp_span *span);
/* Of the last frame that was resolved. */
struct xp_place xp_resolved_place(const struct xp_resolver *resolver);
void xp_resolver_free(struct xp_resolver *resolver);

/* The formats of "xenoprof report". */
struct xp_report {
	struct xp_profile profile;
	enum xp_format format;
	enum xp_key keys[XP_NR_KEYS];
	unsigned int nr_keys, max_rows;
	struct xp_listener listener;
};

extern const char *const xp_key_names[XP_KEY_EVENT + 1];

/* Append a row's key as people read it. */
void xp_put_key(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key);
/* These fail only for lack of memory. */
bool xp_write_table(const struct xp_report *report, FILE *out);
bool xp_write_json(const struct xp_report *report, FILE *out);
bool xp_write_folded(const struct xp_report *report, FILE *out);

#endif
