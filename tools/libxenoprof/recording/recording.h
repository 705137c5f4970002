/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording holds, and its writer and reader. See docs/recording-format.md. */
#ifndef XP_RECORDING_H
#define XP_RECORDING_H

#include "base/base.h"
#include "xenoprof_abi.h"

/* Modes, roles and domain types have the ABI's numbers. */
extern const char *const xp_mode_names[XENOPROF_MODE_IDLE + 1];

#define XP_MAX_FRAMES 255
#define XP_MAX_EVENTS 256
#define XP_MAX_CPUS 65536
#define XP_MAX_DOMAIN XENOPROF_DOMID_IDLE

enum xp_site_flag {
	XP_NO_ADDRESS = 1 << 0,
	XP_HAS_TASK = 1 << 1,
	XP_STACK_CUT = 1 << 2,	       /* the outermost callers are missing */
	XP_STACK_UNJOINED = 1 << 3,    /* Xen's stack only: the guest had moved on */
	XP_STACK_GUESSED = 1 << 4,     /* in part by frame pointers, with no tables to confirm them */
	XP_STACK_APPROXIMATE = 1 << 5, /* read while the guest ran on */
};

/*
 * Where a sample fell; many share one. frames[0] is the PC and the rest are
 * return addresses: Xen's, then the kernel's, then the program's. A frame of 0
 * stands for callers that are not known. There is no padding, so that it can be a key.
 */
struct xp_site {
	uint64_t page_table;
	uint32_t pid, tid;
	uint16_t domain;
	uint8_t mode, event, flags;
	uint8_t nr_frames, nr_xen, nr_kernel;
	uint64_t frames[XP_MAX_FRAMES];
};

#define XP_SITE_HEAD offsetof(struct xp_site, frames)

static inline size_t xp_site_size(const struct xp_site *site)
{
	return XP_SITE_HEAD + site->nr_frames * sizeof(*site->frames);
}

/* Of the frames from the second on. */
static inline size_t xp_callers_size(const struct xp_site *site)
{
	return (site->nr_frames - 1U) * sizeof(*site->frames);
}

/* XENOPROF_MODE_XEN, _KERNEL or _USER. */
static inline unsigned int xp_frame_layer(const struct xp_site *site, unsigned int frame)
{
	if (frame < site->nr_xen)
		return XENOPROF_MODE_XEN;
	return frame < (unsigned int)site->nr_xen + site->nr_kernel ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;
}

/* Append a frame; layers must come in their order. */
static inline void xp_site_add(struct xp_site *site, unsigned int layer, uint64_t address)
{
	site->frames[site->nr_frames++] = address;
	site->nr_xen += layer >= XENOPROF_MODE_XEN;
	site->nr_kernel += layer == XENOPROF_MODE_KERNEL;
}

struct xp_sample {
	uint64_t time;
	uint16_t cpu, vcpu;
	uint32_t site; /* when read: its index in the batch */
};

/* All that is not a sample or a symbol. Fields that a writer left out read as 0 and "". */
enum xp_fact_kind {
	XP_FACT_HOST = 1,
	XP_FACT_EVENT,
	XP_FACT_DOMAIN,
	XP_FACT_COUNTS,
	XP_FACT_STARTED,
	XP_FACT_COMPLETE,
	XP_FACT_TASK,
	XP_FACT_MAPPING,
	XP_FACT_TASKS_LOST,
	XP_FACT_NOTE,
	XP_FACT_GUEST_ENTRY,
	XP_FACT_GUEST_ENTRY_GONE,
	XP_FACT_SNAPSHOT,
	XP_FACT_GUEST_ROOT,
	XP_FACT_IMAGE_FILTER,
};

enum xp_host_flag {
	XP_HOST_FRAME_POINTERS = 1 << 0,
	XP_HOST_GUEST = 1 << 1,
	XP_HOST_HIDE_XEN = 1 << 2,
	XP_HOST_IA64 = 1 << 3,
	XP_HOST_NO_IDLE = 1 << 4, /* the source does not measure idle time */
};
enum xp_task_change { XP_TASK_SEEN, XP_TASK_FORKED, XP_TASK_EXECED, XP_TASK_RENAMED };

struct xp_counts {
	uint64_t cpu, taken, stored, lost, missed, filtered, sampling_ns, throttled_ns, error;
	uint64_t held_ns; /* at most this long were vCPUs paused, to be read */
};

#define XP_FACT_NUMBERS 10
#define XP_FACT_TEXTS 4

struct xp_fact {
	enum xp_fact_kind kind;
	union {
		uint64_t numbers[XP_FACT_NUMBERS];
		struct {
			uint64_t domain, cpu_khz, depth, flags, separate, unix_time;
		} host; /* texts: source, CPU model, CPU vendor, Xen's build-id */
		struct {
			uint64_t id, source, code, period, modes;
		} event; /* name */
		struct {
			uint64_t id, role, type, nr_vcpus, syscall_entry, table;
		} domain; /* name */
		struct xp_counts counts;
		struct {
			uint64_t time;
		} started;
		struct {
			uint64_t time, pid, change, parent;
		} task; /* name */
		struct {
			uint64_t time, pid, start, end, offset;
		} mapping; /* path, identity */
		struct {
			uint64_t count, has_domain, domain;
		} note; /* text, the name of its kind, subject */
		struct {
			uint64_t from, until;
		} tasks_lost; /* task and mapping facts of this time are missing */
		struct {
			uint64_t domain, id, time, page_table, pid, start, end, offset;
		} entry; /* a guest's process (name), or with an end its mapping (path, identity) */
	};
	const char *texts[XP_FACT_TEXTS];
};

enum xp_chunk_kind { XP_CHUNK_FACTS = 1, XP_CHUNK_SYMBOLS, XP_CHUNK_SAMPLES, XP_CHUNK_TRACE };

/* writer.c. A failure sticks, and comes back from the next flush. */
struct xp_writer;

/* A path below this is written in place. */
#define XP_DESCRIPTOR_PATH "/proc/self/fd/"

struct xp_writer *xp_writer_open(const char *path, struct xp_error *error);
void xp_write_fact(struct xp_writer *writer, const struct xp_fact *fact);
void xp_write_sample(struct xp_writer *writer, const struct xp_sample *sample, const struct xp_site *site);
/* For symbols and traces. */
void xp_write_chunk(struct xp_writer *writer, enum xp_chunk_kind kind, const struct xp_buffer *content);
/* Append the chunks of a recording as they are. */
void xp_write_copy(struct xp_writer *writer, const char *path);
bool xp_writer_flush(struct xp_writer *writer, struct xp_error *error);
/* Give the file its name, and an earlier file there the name FILE.old. */
bool xp_writer_publish(struct xp_writer *writer, struct xp_error *error);
/* Removes a file that was never published. */
void xp_writer_close(struct xp_writer *writer);

/* reader.c */
struct xp_batch_entry {
	size_t offset;	  /* in the sites */
	uint32_t callers; /* an earlier site that has the same ones, or else its own index */
};

struct xp_batch {
	uint64_t first_time, last_time;
	XP_VECTOR(struct xp_sample) samples;
	XP_VECTOR(struct xp_batch_entry) entries; /* one for each site */
	struct xp_buffer sites;
};

/* Only its own frames lie behind it. */
static inline const struct xp_site *xp_batch_site(const struct xp_batch *batch, uint32_t index)
{
	return (const void *)(batch->sites.data + batch->entries.items[index].offset);
}

/* Each returns false only if it is out of memory. symbols may be NULL. */
struct xp_reader_visitor {
	bool (*fact)(void *context, const struct xp_fact *fact);
	bool (*symbols)(void *context, struct xp_cursor *encoded);
	void *context;
	bool (*trace)(void *context, struct xp_cursor *records); /* or NULL; a failed cursor stands for a gap */
};

struct xp_reader_summary {
	uint64_t stored;		/* in the chunks read so far */
	uint64_t indexed;		/* in all chunks */
	uint64_t skipped, idle_skipped; /* in chunks that only their domains kept out */
	uint64_t first_time, last_time;
	bool is_complete; /* its counts are final */
	bool damaged;
};

/* Whether it is a regular file that begins as a recording does. */
bool xp_file_is_recording(const char *path);

struct xp_reader;

/* Reads all but the samples. Damage is told to the notifier and skipped. */
struct xp_reader *xp_reader_open(const char *path, const struct xp_reader_visitor *visitor,
				 const struct xp_notifier *notifier, struct xp_error *error);

struct xp_chunk_filter {
	uint64_t from, until;
	uint64_t domains; /* XP_DOMAIN_BITs */
};

#define XP_DOMAIN_BIT(id) (UINT64_C(1) << ((id) % 64))
#define XP_EVERY_CHUNK ((struct xp_chunk_filter){0, XP_FOREVER, UINT64_MAX})

/* *batch is NULL at the end. Chunks with nothing that the filter wants are only counted. */
bool xp_reader_next(struct xp_reader *reader, struct xp_chunk_filter filter, const struct xp_batch **batch,
		    struct xp_error *error);
const struct xp_reader_summary *xp_reader_summary(const struct xp_reader *reader);
void xp_reader_close(struct xp_reader *reader);

/* session_dir.c */
/* The recordings of a file, a session directory or one of its profiles, oldest first. */
bool xp_find_recordings(const char *input, struct xp_paths *paths, struct xp_error *error);
/* Make SESSION_DIR/samples/current, and name the next recording in it. */
bool xp_next_recording(const char *session_dir, char path[PATH_MAX], struct xp_error *error);
bool xp_session_reset(const char *session_dir, struct xp_error *error);
bool xp_session_save(const char *session_dir, const char *name, struct xp_error *error);

/* series.c: remove all but the last keep files, unless that is 0, and name the next. */
bool xp_series_advance(const char *name, unsigned int keep, char next[PATH_MAX], struct xp_error *error);

#endif
