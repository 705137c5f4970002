/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source is, and where it puts what it finds. */
#ifndef XP_OUTPUT_H
#define XP_OUTPUT_H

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

struct xp_source;

struct xp_source_ops {
	/* Claim what is needed, and emit the symbol tables. */
	struct xp_source *(*open)(const struct xp_record_options *options, struct xp_sink *output,
				  struct xp_error *error);
	/* Emit the facts that a new file must begin with. */
	void (*describe)(struct xp_source *source);
	/* Learn all that is needed to name the samples so far; it may take a while. */
	void (*settle)(struct xp_source *source);
	bool (*add_domains)(struct xp_source *source, const struct xp_record_options *options, struct xp_error *error);
	bool (*start)(struct xp_source *source, struct xp_error *error);
	bool (*stop)(struct xp_source *source, struct xp_error *error);
	/* Readable when collect() should not wait for its usual turn. */
	int (*descriptor)(const struct xp_source *source);
	void (*collect)(struct xp_source *source);
	/* Since open. False past the last CPU. */
	bool (*counts)(struct xp_source *source, unsigned int cpu, struct xp_counts *counts);
	void (*write_status)(struct xp_source *source, FILE *out);
	void (*close)(struct xp_source *source);
};

extern const struct xp_source_ops xp_xen_source, xp_poll_source, xp_linux_source;

/* source/choose.c */
const struct xp_source_ops *xp_choose_source(const struct xp_record_options *options, struct xp_sink *output,
					     struct xp_error *error);
bool xp_runs_in_dom0(void);

#endif
