/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source is, and where it puts what it finds. */
#ifndef XP_OUTPUT_H
#define XP_OUTPUT_H

#include "capture/config.h"
#include "host/host.h"

/* The recording being written, and the host as told so far. */
struct xp_sink {
	struct xp_writer *writer;
	struct xp_writer *outgoing;  /* during a rotation: the file that still takes the samples, and facts too */
	XP_VECTOR(uint64_t) written; /* samples, by CPU */
	struct xp_host host;
	struct xp_notifier notifier;
	bool out_of_memory;
};

void xp_emit_fact(struct xp_sink *output, const struct xp_fact *fact);
void xp_emit_sample(struct xp_sink *output, const struct xp_sample *sample, const struct xp_site *site);
void xp_emit_event(struct xp_sink *output, unsigned int id, const struct xp_host_event *event);
/* Takes the table over, and returns its id; 0 for NULL. */
uint64_t xp_emit_symtab(struct xp_sink *output, struct xp_symtab *table);
/* Tell the user now, and every report later. */
void xp_emit_notice(struct xp_sink *output, struct xp_raw_notice notice, const char *format, ...) XP_PRINTF(3);
/* Takes notices that have their text, as xp_emit_notice() does. */
struct xp_notifier xp_sink_notifier(struct xp_sink *output);
/* Write the events, tables and notes again, for a new file. */
void xp_emit_again(struct xp_sink *output);

/* The samples that have been emitted for a CPU, into all files. */
uint64_t xp_sink_written(const struct xp_sink *sink, unsigned int cpu);
void xp_sink_close(struct xp_sink *sink);

bool xp_runs_in_dom0(void);

#endif
