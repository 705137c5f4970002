/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink: where sources put what they capture. */
#ifndef XP_CAPTURE_SINK_H
#define XP_CAPTURE_SINK_H

#include "capture/followed.h"
#include "capture/kernel_code.h"
#include "capture/needed_symbols.h"
#include "capture/own_code.h"

/* The recording being written, and the host as its facts have described it so far. */
struct xp_sink {
	struct xp_writer *writer;
	struct xp_writer *outgoing; /* after a rotation: the old file, which still takes facts and symbols too */
	bool is_before_cut;	    /* and for a moment it takes the samples and the trace */
	bool is_frugal;		    /* a file gets only the symbols that it needs, and rounded times for idle samples */
	struct xp_needed_symbols needed, needed_by_outgoing;
	uint64_t nr_rotations;
	struct xp_kept *kept; /* NULL until this domain's processes are followed */
	struct xp_kernel_code kernel_code;
	struct xp_own_code own_code;
	struct xp_followed followed; /* no other sample is taken in */
	bool lacks_kallsyms;
	uint64_t last_table_id;
	XP_VECTOR(uint64_t) written; /* samples, by CPU */
	struct xp_host host;
	struct xp_notifier notifier; /* reaches the user, and not the file */
};

void xp_emit_fact(struct xp_sink *sink, const struct xp_fact *fact);
/* For a fact that counts something, and so must be in one file only: the one that takes the samples. */
void xp_emit_measurement(struct xp_sink *sink, const struct xp_fact *fact);
void xp_emit_sample(struct xp_sink *sink, const struct xp_sample *sample, const struct xp_site *site);
/* Whether that would take it. The site needs no callers yet. */
bool xp_sink_wants(const struct xp_sink *sink, const struct xp_site *site);
/* A run of trace records: VM exits, hypercalls and run states. Even an empty one shows that there was a trace. */
void xp_emit_trace(struct xp_sink *sink, enum xp_chunk_kind kind, const struct xp_buffer *records);
void xp_emit_event(struct xp_sink *sink, unsigned int id, const struct xp_host_event *event);
/* The name of a later thread of one of this domain's processes. */
void xp_emit_thread(struct xp_sink *sink, uint32_t pid, uint32_t tid, uint64_t time, const char *name);
/* table is the id of its kernel's symbols, or 0. */
void xp_emit_domain(struct xp_sink *sink, const struct xenoprof_domain *state, const char *name, uint64_t table);
/* Takes the table over, and returns its id; 0 for NULL. */
uint64_t xp_emit_symtab(struct xp_sink *sink, struct xp_symtab *table);
/* Write some symbols of a program, and keep nothing. With an id of 0 it begins a table, and is given an id. */
void xp_emit_piece(struct xp_sink *sink, struct xp_symtab *piece);
/*
 * Tell the user now, and every report later. A notice that has been told already is dropped.
 * One with a count is about the current file, and any other is repeated in later files.
 */
void xp_emit_notice(struct xp_sink *sink, struct xp_raw_notice notice, const char *format, ...) XP_PRINTF(3);
/* Takes notices that have their text, as xp_emit_notice() does. */
struct xp_notifier xp_sink_notifier(struct xp_sink *sink);
/* Write the events, symbols, notices and guests' roots again, for a new file. */
void xp_emit_again(struct xp_sink *sink);
/* Write, or ask for, the symbols that the samples so far need and the files lack. */
void xp_emit_needed_symbols(struct xp_sink *sink);
/* Before the first file. */
void xp_sink_set_frugal(struct xp_sink *sink, bool is_frugal);
/* That is the file which had the samples until now. */
void xp_sink_set_outgoing(struct xp_sink *sink, struct xp_writer *outgoing);
void xp_sink_close_outgoing(struct xp_sink *sink);

/* Each file has a serial number, from 1. These are the current one's, and that of the one that takes the samples. */
uint64_t xp_sink_serial(const struct xp_sink *sink);
uint64_t xp_sink_capturing_serial(const struct xp_sink *sink);
/* NULL if that file is closed. */
struct xp_writer *xp_sink_writer_of(const struct xp_sink *sink, uint64_t serial);
/* The samples that have been emitted for a CPU, into all files. */
uint64_t xp_sink_written(const struct xp_sink *sink, unsigned int cpu);
void xp_sink_close(struct xp_sink *sink);

#endif
