/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The writer of a recording.
 *
 * It gathers facts and samples, and appends them to the file as chunks. The file has no name until it is
 * published: see base/outfile.h. The first failure sticks: nothing more is written, and every flush reports it.
 *
 * A failed allocation anywhere in the thread is such a failure. It may have cost a fact, and a recording that lacks
 * a fact could give samples wrong names.
 */
#ifndef XP_RECORDING_WRITER_H
#define XP_RECORDING_WRITER_H

#include "base/outfile.h"
#include "recording/chunk.h"
#include "recording/facts.h"
#include "recording/site.h"

struct xp_writer;

/* An earlier file of that name becomes FILE.old. */
struct xp_writer *xp_writer_open(const char *path, struct xp_error *error);
/* An earlier file of that name is an error. */
struct xp_writer *xp_writer_open_new(const char *path, struct xp_error *error);
struct xp_outfile *xp_writer_file(struct xp_writer *writer);
void xp_write_fact(struct xp_writer *writer, const struct xp_fact *fact);
void xp_write_sample(struct xp_writer *writer, const struct xp_sample *sample, const struct xp_site *site);
/* For symbol tables and traces, which come already encoded. */
void xp_write_chunk(struct xp_writer *writer, enum xp_chunk_kind kind, const struct xp_buffer *content);
/* Append these bytes of another recording as they are. */
void xp_write_copy(struct xp_writer *writer, const char *path, uint64_t start, uint64_t end);
/* Fail for good if the thread's mark is set. Whoever is about to clear the mark calls this first. NULL is harmless. */
void xp_writer_check_memory(struct xp_writer *writer);
/* Write all that has been gathered. */
bool xp_writer_flush(struct xp_writer *writer, struct xp_error *error);
/* Flush, and give the file its name, unless it has that already. */
bool xp_writer_publish(struct xp_writer *writer, struct xp_error *error);
/* It does not flush, and it removes a file that was never published. */
void xp_writer_close(struct xp_writer *writer);

#endif
