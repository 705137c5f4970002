/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader of a recording, which may be cut short, corrupt or hostile. It keeps all that is sound.
 *
 * It reads in two passes. Opening hands every fact, symbol table and trace to a visitor, and lists the chunks of
 * samples. Those are then read one batch at a time, when all that is needed to name them is known.
 */
#ifndef XP_RECORDING_READER_H
#define XP_RECORDING_READER_H

#include "recording/batch.h"
#include "recording/chunk_file.h"
#include "recording/facts.h"
#include "recording/payload.h"
#include "recording/wall_clock.h"

/* Where a recording is. A file may have several, end to end. */
struct xp_recording {
	const char *path;
	const char *name;    /* for messages; NULL for the path */
	uint64_t start, end; /* in the file; an end of 0 is the file's */
};

/* Takes all but the samples, in the file's order. Each function returns false only if memory has run out. */
struct xp_reader_visitor {
	/* May be NULL. */
	bool (*fact)(void *context, const struct xp_fact *fact);
	/* May be NULL. It fails the cursor if the table is malformed. */
	bool (*symbols)(void *context, struct xp_cursor *encoded);
	/* May be NULL. A cursor that has failed stands for records that were lost to damage. */
	bool (*trace)(void *context, struct xp_cursor *records);
	/* Likewise, for the chunks of recording/vcpu_trace.h. */
	bool (*vcpu_events)(void *context, struct xp_cursor *payload);
	/* May be NULL. It comes after all the others. */
	void (*end)(void *context);
	void *context;
};

/* What the reader has learnt of the file as a whole. */
struct xp_reader_summary {
	uint64_t indexed;	      /* samples in all chunks */
	uint64_t stored;	      /* samples in the chunks passed so far, less the damaged chunks */
	uint64_t skipped;	      /* of those, the ones in chunks that were skipped only for their domains */
	uint64_t idle_skipped;	      /* and the idle ones among these */
	uint64_t first_time;	      /* when sampling began; XP_FOREVER if it never did */
	uint64_t last_time, end_time; /* of its last sample, and when sampling is last known to have gone on */
	uint64_t sampling_ns;	      /* the longest that its counts give for any CPU */
	struct xp_wall_clock clock;
	char host_name[HOST_NAME_MAX + 1];
	char series_base[NAME_MAX + 1];
	uint64_t series_number; /* 0 if it has none */
	uint64_t tail, end;	/* in the file: the bytes at its end that are no whole chunk */
	bool is_complete;	/* the recorder stopped properly, so its counts are final */
	bool damaged;
};

/* What its first chunks say. The fields are those of the summary. */
struct xp_recording_head {
	uint64_t time, unix_ns; /* when sampling began; XP_FOREVER and 0 if they are not known */
	bool is_exact;
	uint64_t series_number;
	char series_base[NAME_MAX + 1];
};

/* Which chunks of samples to decode. A chunk that passes may hold other samples too. */
struct xp_chunk_filter {
	uint64_t from, until;
	uint64_t domains; /* the XP_DOMAIN_BIT() of each */
};

#define XP_EVERY_CHUNK ((struct xp_chunk_filter){.from = 0, .until = XP_FOREVER, .domains = UINT64_MAX})

/* What has come of fetching a chunk of samples. */
enum xp_fetch_result { XP_FETCHED, XP_OF_OTHER_DOMAINS, XP_OF_OTHER_TIMES, XP_FETCH_FAILED };

/* Room for one chunk of samples at a time. All zero is empty. */
struct xp_fetch {
	enum xp_fetch_result result;
	struct xp_batch batch; /* if it was fetched */
	struct xp_payload payload;
};

struct xp_reader;

/* Whether it is a regular file that begins as a recording does. */
bool xp_file_is_recording(const char *path);
bool xp_begins_as_recording(int fd);
/* False if it cannot be read. */
bool xp_peek_recording(const struct xp_recording *recording, struct xp_recording_head *head);

/* Damage is told to the notifier, and skipped. That and the visitor may be NULL. The name must outlive the reader. */
struct xp_reader *xp_reader_open_part(const struct xp_recording *recording, const struct xp_reader_visitor *visitor,
				      const struct xp_notifier *notifier, struct xp_error *error);
/* The same for the whole of a file. */
struct xp_reader *xp_reader_open(const char *path, const struct xp_reader_visitor *visitor,
				 const struct xp_notifier *notifier, struct xp_error *error);
/* The next batch that passes the filter, or NULL after the last. It is valid until the next call. */
bool xp_reader_next(struct xp_reader *reader, struct xp_chunk_filter filter, const struct xp_batch **batch,
		    struct xp_error *error);
/* Or in two steps, of which threads may do the first at once. The second counts the chunk, or tells of its damage. */
size_t xp_reader_nr_chunks(const struct xp_reader *reader);
void xp_reader_fetch(const struct xp_reader *reader, size_t index, struct xp_chunk_filter filter,
		     struct xp_fetch *fetch);
void xp_reader_pass(struct xp_reader *reader, size_t index, const struct xp_fetch *fetch);
void xp_fetch_free(struct xp_fetch *fetch);
const struct xp_reader_summary *xp_reader_summary(const struct xp_reader *reader);
void xp_reader_close(struct xp_reader *reader);

#endif
