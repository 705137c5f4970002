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
	XP_KEY_LINE,
	XP_KEY_EVENT,
	XP_KEY_PID,
	XP_KEY_TID,
	XP_KEY_PROGRAM,
	XP_KEY_STACK,
	XP_KEY_PLACE, /* an index into the profile's places + 1 */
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
	uint32_t id; /* as given to the query's hook */
};

/* A stack is an array of these, innermost first. A gap stands for unknown callers. */
struct xp_frame {
	uint32_t image, symbol;
	uint16_t layer, is_gap;
};

/* A PC and the start of its function: as linked where the image is known, and else as sampled. */
struct xp_place {
	uint64_t address, function;
	uint64_t function_line; /* a name, if lines were asked for */
};

struct xp_resolver;

/* Optional. They return false only for lack of memory, or with an error. */
struct xp_query_hooks {
	/* Before any sample: the times of the first and the last. */
	void (*span)(void *context, uint64_t first, uint64_t last);
	/* Each sample of the first event that is chosen. row is XP_NONE for an idle one. */
	bool (*sample)(void *context, const struct xp_sample *sample, uint16_t domain, uint32_t row);
	/* After each recording's samples. */
	bool (*recording)(void *context, const char *path, struct xp_resolver *resolver, struct xp_error *error);
	/* Instead, for OProfile's sample files: each binary that was found. */
	bool (*legacy_image)(void *context, const char *path, const struct xp_sysroot *root,
			     const struct xp_symtab *table, struct xp_error *error);
	void (*progress)(unsigned int percent);
	void *context;
};

struct xp_query {
	const char *input;
	char *const *other_inputs; /* of the same kind, ending with NULL; or NULL */
	unsigned int keys;	   /* XP_KEY_BITs */
	const char *domains;
	uint64_t from, until; /* ns from the start */
	struct xp_images images;
	bool full_paths;
	bool oprofile_names;  /* domainN-kernel and the like, in place of unknown images */
	bool unknown_by_mode; /* rows with no image are kept apart by mode */
	bool raw_addresses;   /* and those of a wrong build's image by address */
	bool mangled, merge_unit_masks;
	const char *image_paths; /* for OProfile's sample files: a list of directories */
	struct xp_query_hooks hooks;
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
	uint64_t named[XENOPROF_MODE_IDLE];   /* of those, the ones in a known function */
	bool is_own, is_introspected;
};

struct xp_profile {
	struct xp_interner strings; /* safe text */
	struct xp_interner stacks, places, notices;
	XP_VECTOR(struct xp_row) rows; /* by event, and then most samples first */
	XP_VECTOR(struct xp_profile_event) events;
	XP_VECTOR(struct xp_profile_domain) domains; /* by id */
	XP_VECTOR(struct xp_counts) cpus;	     /* by number, as Xen counted */
	struct xp_counts total;			     /* .stored is counted in the file */
	uint64_t duration_ns, cpu_khz, unix_time;
	uint32_t source, cpu_model, image_filter;
	unsigned int separate;
	bool is_complete, has_stacks, has_symbols, has_idle, is_ia64, is_legacy;
	bool out_of_memory;
};

/* profile.c, and loader.c for the first */
bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error);
/* Empty, but ready for strings and notices. */
void xp_profile_init(struct xp_profile *profile);
void xp_profile_free(struct xp_profile *profile);
uint32_t xp_profile_intern(struct xp_profile *profile, const char *text);
void xp_profile_notice(struct xp_profile *profile, const char *format, ...) XP_PRINTF(2);
struct xp_notifier xp_profile_notifier(struct xp_profile *profile);
uint32_t xp_profile_place(struct xp_profile *profile, struct xp_place place);
/* From keys whose values are their samples. It sorts, too. */
bool xp_profile_take_rows(struct xp_profile *profile, const struct xp_interner *rows);
void xp_profile_sort(struct xp_profile *profile);
void xp_profile_tell(const struct xp_profile *profile, const struct xp_listener *listener);
const struct xp_profile_domain *xp_profile_domain(const struct xp_profile *profile, uint32_t id);

static inline const char *xp_profile_string(const struct xp_profile *profile, uint32_t index)
{
	return xp_interned_key(&profile->strings, index);
}

static inline const struct xp_place *xp_place_at(const struct xp_profile *profile, uint32_t place)
{
	return xp_interned_key(&profile->places, place - 1);
}

static inline const struct xp_frame *xp_profile_stack(const struct xp_profile *profile, uint32_t index, size_t *depth)
{
	*depth = profile->stacks.entries.items[index].size / sizeof(struct xp_frame);
	return xp_interned_key(&profile->stacks, index);
}

/* archive.c */
/* If the directory is an archive, fill in where its samples are. */
bool xp_find_in_archive(const char *directory, char input[PATH_MAX]);
/* profile is the name that the input has there; NULL for a single recording. */
bool xp_pack_archive(const struct xp_report_options *options, const char *profile, const char *image_paths,
		     const char *output, struct xp_error *error);

/* caveats.c: what the figures leave out. */
struct xp_tally {
	uint64_t in_time; /* samples that passed the time filter */
	uint64_t stacks, cut, unjoined, guessed, approximate;
};

/* The recorder's notes that have this text in them. */
void xp_profile_add_notes(struct xp_profile *profile, const struct xp_host *host, const char *about);
void xp_note_recording(struct xp_profile *profile, const struct xp_host *host, const struct xp_reader_summary *summary,
		       const char *path);
/* What would name more of a domain's samples in that mode. */
void xp_put_naming_hint(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_profile_domain *domain,
			unsigned int mode);
void xp_note_totals(struct xp_profile *profile, const struct xp_query *query, const struct xp_tally *tally);

#endif
