/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libxenoprof: record and report profiles of a Xen host.
 *
 * A function that can fail returns false or NULL and fills in a struct xp_error.
 * The library never exits, and writes only to the files and streams that it is
 * given. Closing NULL is harmless. Zero is the default of every option. A handle
 * belongs to one thread at a time, and only one thread may read symbols.
 */
#ifndef XENOPROF_H
#define XENOPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define XP_VERSION "0.1"

/* One line, safe for a terminal, that names the cause and the next step. */
struct xp_error {
	char message[1024];
};

/* Takes such a line about something that is not a failure. */
struct xp_listener {
	void (*notice)(void *context, const char *text);
	void *context;
};

/* Symbol files: ELF, vmlinuz, System.map or a copy of /proc/kallsyms, compressed or not. */
struct xp_images {
	const char *xen;
	const char *const *kernels;	/* "DOMAIN=FILE", ending with NULL */
	const char *const *guest_roots; /* "DOMAIN=DIRECTORY": its root file system; ending with NULL */
	const char *symfs;		/* for reports: no image is opened outside this directory */
};

/* Recording */

#define XP_DEFAULT_HZ 1000
#define XP_MAX_HZ 10000
#define XP_DEFAULT_DEPTH 64
#define XP_MAX_DEPTH 128

enum xp_separation {
	XP_SEPARATE_LIB = 1 << 0,
	XP_SEPARATE_KERNEL = 1 << 1,
	XP_SEPARATE_THREAD = 1 << 2,
	XP_SEPARATE_CPU = 1 << 3,
	XP_SEPARATE_DOMAIN = 1 << 4,
};

enum xp_source_kind {
	XP_SOURCE_AUTO,	 /* the best that this host allows */
	XP_SOURCE_XEN,	 /* the hypervisor extension */
	XP_SOURCE_POLL,	 /* an unpatched Xen */
	XP_SOURCE_LINUX, /* perf_event */
};

/* A list of domains is ids and names between commas. */
struct xp_record_options {
	const char *output;	   /* a file that is there already becomes FILE.old */
	unsigned int hz;	   /* for events that are given no period */
	const char *const *events; /* ending with NULL; by default cycles, or else the timer */
	unsigned int depth;	   /* callers to keep; 0 for no stacks */
	bool guest_stacks;	   /* of passive domains too */
	const char *active;	   /* domains that may profile themselves */
	const char *passive;	   /* domains to sample, or "all" */
	bool omit_self;		   /* sample this domain only if a list has it */
	bool hide_xen;		   /* show active domains no address of Xen's */
	struct xp_images images;
	const char *own_kernel; /* this domain's, whichever id it has */
	unsigned int separate;	/* enum xp_separation: opreport's default layout */
	unsigned int cpu_ring_samples, vcpu_ring_samples;
	struct xp_listener listener;
	enum xp_source_kind source;
	bool children_only;	  /* for the linux source: only the programs that the caller starts from now on */
	bool introspect;	  /* read passive guests' symbols and processes from their memory */
	bool exits;		  /* trace VM exits and hypercalls too */
	const char *image_filter; /* a list of the only binaries that opreport is to show */
};

struct xp_totals {
	uint64_t taken, stored, lost, missed;
};

struct xp_recorder;

/* Claim the session and write all that is known so far. Sampling is still off. */
struct xp_recorder *xp_recorder_open(const struct xp_record_options *options, struct xp_error *error);
bool xp_recorder_start(struct xp_recorder *recorder, struct xp_error *error);
/* Afterwards every sample is in the file, and its counts add up. */
bool xp_recorder_stop(struct xp_recorder *recorder, struct xp_error *error);
/* Take in more domains, by the options active, passive, images.kernels, guest_stacks and hide_xen. */
bool xp_recorder_add_domains(struct xp_recorder *recorder, const struct xp_record_options *options,
			     struct xp_error *error);
bool xp_recorder_is_sampling(const struct xp_recorder *recorder);
/* Wait until there is work, fd (or -1) is readable or the time is up; then do the work. */
bool xp_recorder_step(struct xp_recorder *recorder, int fd, int timeout_ms, struct xp_error *error);
bool xp_recorder_flush(struct xp_recorder *recorder, struct xp_error *error);
/* Finish the file, and go on in another. Sampling goes on throughout. */
bool xp_recorder_rotate(struct xp_recorder *recorder, const char *output, struct xp_error *error);
/* Of the current file, as of the last flush. */
struct xp_totals xp_recorder_totals(const struct xp_recorder *recorder);
/* A table of each domain's role, state, samples and losses. */
void xp_recorder_write_status(struct xp_recorder *recorder, FILE *out);
/* The output takes its name at the first step, flush or stop; closing sooner leaves no trace. */
void xp_recorder_close(struct xp_recorder *recorder);

/* The events that this CPU has, and how to ask for them. */
void xp_write_event_list(FILE *out);
/* Say what this host offers; with self_test, also sample with each CPU's counters. */
bool xp_write_diagnosis(FILE *out, bool self_test, struct xp_error *error);

/* Reporting. An input is a recording, or a session directory of opcontrol's. */

bool xp_is_recording(const char *path);

enum xp_format {
	XP_FORMAT_TABLE,
	XP_FORMAT_JSON,
	XP_FORMAT_FOLDED,
	XP_FORMAT_CSV,
	XP_FORMAT_HTML,
	XP_FORMAT_PPROF,
	XP_FORMAT_TRACE
};

struct xp_report_options {
	const char *input;
	enum xp_format format;
	const char *keys; /* of domain, vcpu, cpu, mode, process, image, symbol, line, event */
	const char *domains;
	const char *time;      /* "FROM,TO" in seconds from the start; either may be empty */
	unsigned int max_rows; /* of a table */
	struct xp_images images;
	struct xp_listener listener;		/* for formats that have no place for notices */
	bool colour;				/* of a table */
	void (*progress)(unsigned int percent); /* or NULL */
};

struct xp_report;

struct xp_report *xp_report_open(const struct xp_report_options *options, struct xp_error *error);
bool xp_report_write(struct xp_report *report, FILE *out, struct xp_error *error);
void xp_report_close(struct xp_report *report);

/* What has grown and shrunk from options->input to later: as a table, JSON or CSV. */
bool xp_write_diff(const struct xp_report_options *options, const char *later, FILE *out, struct xp_error *error);

struct xp_exits_options {
	struct xp_report_options report; /* the keys are domain, vcpu, reason, msr, port, mmio, hypercall and symbol */
	const char *vendor;		 /* "amd" or "intel", where the input does not say */
	uint64_t cpu_hz;		 /* likewise */
};

/* VM exits, from a recording or a file of xentrace's: as a table, JSON or CSV. */
bool xp_write_exits(const struct xp_exits_options *options, FILE *out, struct xp_error *error);

/* Pack the input with all that its reports need, into a directory or, if it is named like one, a tar file. */
bool xp_write_archive(const struct xp_report_options *options, const char *output, struct xp_error *error);

/* Samples as text, one a line: TIME_NS CPU DOMAIN VCPU MODE ADDRESS... */
bool xp_write_script(const char *input, FILE *out, const struct xp_listener *listener, struct xp_error *error);
/* name is for messages. */
bool xp_import_script(FILE *text, const char *name, const char *output, struct xp_error *error);

/* Reports in OProfile's layouts. */
struct xp_opreport_options {
	const char *session_dir;
	const char *const *specs;     /* profile specifications, ending with NULL */
	const char *separate, *merge; /* lists, as on opreport's command line */
	bool symbols, details, callgraph, long_filenames, no_header;
	double threshold; /* least percentage to show */
	struct xp_listener listener;
	bool addresses, debug_info, accumulated, reverse, global_percent, exclude_dependent, mangled, xml;
	const char *sort, *include_symbols, *exclude_symbols, *image_paths; /* lists too */
	const char *root;
};

bool xp_write_opreport(const struct xp_opreport_options *options, FILE *out, struct xp_error *error);
/* Archive the whole of the one profile that the options choose. */
bool xp_write_oparchive(const struct xp_opreport_options *options, const char *directory, struct xp_error *error);

#endif
