/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libxenoprof: record and report profiles of a Xen host. docs/library.md is its guide.
 *
 * A function that can fail returns false or NULL and fills in a struct xp_error.
 * The library never exits, and writes only to the files and streams that it is
 * given. Closing NULL is harmless. Zero is the default of every option, and NULL
 * options are all defaults. A handle belongs to one thread at a time, and only
 * one thread may read symbols.
 *
 * Structs of options, and structs that the library hands out, may gain fields at their ends.
 */
#ifndef XENOPROF_H
#define XENOPROF_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define XP_VERSION "0.1"

/* The recording that is written or read when the options name none. */
#define XP_DEFAULT_FILE "xenoprof.data"

/* Errors and notices */

/* The kind of a failure. Later releases may add more. */
enum xp_error_code {
	XP_ERROR_NONE,
	XP_ERROR_INVALID,     /* an option or an argument is wrong */
	XP_ERROR_NO_MEMORY,   /* an allocation failed */
	XP_ERROR_NOT_FOUND,   /* a file, domain or event is not there */
	XP_ERROR_PERMISSION,  /* it needs more privilege */
	XP_ERROR_BUSY,	      /* something else holds the session, the counters or the file's name */
	XP_ERROR_UNSUPPORTED, /* this host, this input or this release cannot do it */
	XP_ERROR_BAD_DATA,    /* a file is damaged, or is not of the kind that was expected */
	XP_ERROR_LIMIT,	      /* something is too large, or there are too many */
	XP_ERROR_SYSTEM,      /* a call to Linux or Xen failed for another reason, such as a full disk */
};

/* The option that a failure is about. A front end puts its own flag in place of the option's name. */
enum xp_option {
	XP_OPTION_NONE,
	XP_OPTION_KEYS,
	XP_OPTION_TIME,
	XP_OPTION_KERNELS,
	XP_OPTION_GUEST_ROOTS,
	XP_OPTION_INTROSPECT,
	XP_OPTION_EXITS,
	XP_OPTION_KEEP,
	XP_OPTION_ACTIVE,
	XP_OPTION_PASSIVE,
	XP_OPTION_LIVE_PATCH,
	XP_OPTION_RING_MEMORY,
	XP_OPTION_KEEP_SIZE,
	XP_OPTION_PUSH,
	XP_OPTION_LABELS,
	XP_OPTION_WAITS,
	XP_OPTION_SYMBOLS,
	XP_OPTION_PROCESSES,
	XP_OPTION_PIDS,
	XP_OPTION_MODES,
	XP_OPTION_CALLERS,
	XP_OPTION_CALLEES,
};

/* A failure: one line, safe for a terminal, that names the cause and the next step. Copy it whole. */
struct xp_error {
	char message[1024];
};

/* Of an error that the library has filled in. It keeps the two in the message's last bytes, behind its NUL. */
enum xp_error_code xp_error_code(const struct xp_error *error);
enum xp_option xp_error_option(const struct xp_error *error);
/* The option as messages write it, such as "`keys`"; NULL if there is no such option. */
const char *xp_option_name(enum xp_option option);
/* Fill in an error of the caller's own, with the text made safe for a terminal. */
void xp_error_vset(struct xp_error *error, enum xp_error_code code, const char *format, va_list arguments)
	__attribute__((format(printf, 3, 0)));

/* How much a notice matters to the reader of a profile. */
enum xp_severity {
	XP_SEVERITY_INFO,    /* how the work was done */
	XP_SEVERITY_NAMES,   /* names or callers are missing, or unverified */
	XP_SEVERITY_FIGURES, /* samples are missing, so the figures may mislead */
};

/* Something to know that is not a failure. */
struct xp_notice {
	const char *kind; /* a name that never changes, such as "samples-lost" */
	enum xp_severity severity;
	const char *subject; /* the file, event or domain id that it is about, or "" */
	uint64_t count;	     /* of the samples, bytes, gaps or nanoseconds that it is about, or 0 */
	const char *text;    /* one line for people, safe for a terminal */
};

/* Takes the text of each notice. */
struct xp_listener {
	void (*notice)(void *context, const char *text);
	void *context;
};

/* Takes each notice whole. The notice is valid only during the call. */
struct xp_notice_listener {
	void (*notice)(void *context, const struct xp_notice *notice);
	void *context;
};

/* Symbol files: ELF, vmlinuz, System.map or a copy of /proc/kallsyms, compressed or not. */
struct xp_images {
	const char *xen;
	const char *const *kernels;	/* "DOMAINS=FILE", ending with NULL. DOMAINS is as "1", "web,db" or "all" */
	const char *const *guest_roots; /* "DOMAINS=DIRECTORY": their root file system; ending with NULL */
	const char *symfs;		/* for reports: no image is opened outside this directory */
};

/* Output files */

/*
 * A file for a report, made as recordings and archives are. Links are followed, and a device, a pipe and "-" are
 * written through. Any other file appears only when it is finished, and so an error or a signal changes nothing.
 * It never replaces a recording, a file in use, or one that this thread has had the library read since it was opened.
 */
struct xp_output;

struct xp_output *xp_output_open(const char *path, struct xp_error *error);
FILE *xp_output_stream(const struct xp_output *output);
bool xp_output_finish(struct xp_output *output, struct xp_error *error);
void xp_output_close(struct xp_output *output);

/* These two may be called from a signal handler. */

/* From now on, an output that nothing reads fails, and is not waited for. */
void xp_interrupt(void);
/* For a process that is about to end. Otherwise they go a moment after it, however it ends. */
void xp_remove_temporary_files(void);

/* Recording */

#define XP_DEFAULT_HZ 1000
#define XP_MAX_HZ 10000
#define XP_DEFAULT_DEPTH 64
#define XP_MAX_DEPTH 128

/* What opreport keeps apart unless it is told otherwise. */
enum xp_separation {
	XP_SEPARATE_LIB = 1 << 0,
	XP_SEPARATE_KERNEL = 1 << 1,
	XP_SEPARATE_THREAD = 1 << 2,
	XP_SEPARATE_CPU = 1 << 3,
	XP_SEPARATE_DOMAIN = 1 << 4,
};

/* Where samples come from. */
enum xp_source_kind {
	XP_SOURCE_AUTO,	 /* the best that this host allows */
	XP_SOURCE_XEN,	 /* the hypervisor extension */
	XP_SOURCE_POLL,	 /* an unpatched Xen */
	XP_SOURCE_LINUX, /* perf_event, with any guests of KVM */
};

/* What to record, and where. A list of domains is ids and names between commas. */
struct xp_record_options {
	const char *output;	   /* a file that is there already becomes FILE.old; "-" is standard output */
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
	bool children_only; /* for the linux source, unless guests are asked for: only programs started from now on */
	bool introspect;    /* read passive guests' symbols and processes from their memory */
	bool exits;	    /* trace VM exits and hypercalls too */
	const char *image_filter; /* a list of the only binaries that opreport is to show */
	struct xp_notice_listener notices;
	uint64_t rotate_ns; /* begin a new file this often: OUTPUT.000001, OUTPUT.000002 and so on */
	uint64_t keep;	    /* and remove all but this many; 0 keeps them all */
	bool live_patch;    /* put the extension into the running Xen, and take it out when the recorder closes */
	const char *live_patch_file; /* for that, or NULL for the one that is kept for this Xen */
	uint64_t ring_mib;    /* for all rings together; by default 64, or 2% of this domain's memory if that is less */
	uint64_t keep_bytes;  /* remove the oldest files of a series when together they have more; 0 for no limit */
	const char *push_url; /* send each finished file of a series to the Pyroscope at this address */
	const char *const *labels;   /* for that: "KEY=VALUE", ending with NULL */
	const char *push_token_file; /* has its bearer token; or its password, if the address has a user */
	const char *push_tenant;     /* its X-Scope-OrgID */
	const char *push_ca_file;    /* the certificates to trust, in place of the system's */
	uint64_t waits;		     /* if not 0, trace when vCPUs run and wait; exits does that too */
	const char *const
		*pids; /* lists, ending with NULL: sample only these running processes, and all that they start */
};

/* Counts of samples: taken = stored + lost. A missed one was due, and never taken. */
struct xp_totals {
	uint64_t taken, stored, lost, missed;
};

/* A sampling session, and the recording that it writes. */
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
/* Whether any of the processes that the options named is still running. */
bool xp_recorder_is_following(struct xp_recorder *recorder);
/* Wait until there is work, fd (or -1) is readable or the time is up; then do the work, rotation included. */
bool xp_recorder_step(struct xp_recorder *recorder, int fd, int timeout_ms, struct xp_error *error);
/* For the caller's own event loop: readable whenever xp_recorder_step(recorder, -1, 0, ...) is due. */
int xp_recorder_fd(const struct xp_recorder *recorder);
bool xp_recorder_flush(struct xp_recorder *recorder, struct xp_error *error);
/* Finish the file, and go on in another: for NULL, the next of the series. Sampling goes on throughout. */
bool xp_recorder_rotate(struct xp_recorder *recorder, const char *output, struct xp_error *error);
/* The file that is being written. Valid until the next call with this recorder. */
const char *xp_recorder_path(const struct xp_recorder *recorder);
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

/* Put the extension into the running Xen as a live patch, to stay. file and listener may be NULL. */
bool xp_live_patch_load(const char *file, const struct xp_listener *listener, struct xp_error *error);
/* Take it out. That it is not there is no error. */
bool xp_live_patch_unload(struct xp_error *error);
/* The running Xen's build-id in hex, which a live patch must be made for. It fails if this Xen takes none. */
bool xp_live_patch_target(char *build_id, size_t size, struct xp_error *error);
/* Say whether it is there, which file is kept for this Xen, and which other patches are applied. */
bool xp_write_live_patch_status(FILE *out, bool *is_applied, struct xp_error *error);

/*
 * Reading. An input is a recording, the base name of a series, a session directory of opcontrol's, or an archive.
 * A file may be compressed, or a pipe; "-" is standard input.
 */

bool xp_is_recording(const char *path);

/* The kinds of output. */
enum xp_format {
	XP_FORMAT_TABLE,
	XP_FORMAT_JSON,
	XP_FORMAT_FOLDED,
	XP_FORMAT_CSV,
	XP_FORMAT_HTML,
	XP_FORMAT_PPROF,
	XP_FORMAT_TRACE,
	XP_FORMAT_BRIEF, /* for a screen: a line of totals, a line of titles, and a line for each row */
	XP_FORMAT_FIREFOX,
};

/* Which notices a table shows, or else a listener gets as text. JSON always has all. */
enum xp_notes {
	XP_NOTES_ALL,
	XP_NOTES_FEW, /* one for each kind, and only the five kinds that matter most */
	XP_NOTES_NONE,
};

#define XP_DEFAULT_MIN_SHARE 2

/* What to read, which part of it, and how to add it up. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields go last, for older callers. */
struct xp_report_options {
	const char *input;
	enum xp_format format;
	/* Of domain, served, vcpu, cpu, mode, process, pid, thread, hypercall, image, symbol, line, address and event.
	 */
	const char *keys;
	const char *domains;
	const char *time;      /* "FROM,TO": seconds from the start, clock times or ISO dates; either may be empty */
	unsigned int max_rows; /* of a table */
	struct xp_images images;
	struct xp_listener listener;		/* for formats that have no place for notices */
	bool colour;				/* of a table */
	void (*progress)(unsigned int percent); /* or NULL */
	struct xp_notice_listener notices;	/* takes every notice, whatever the format */
	const char *const *more_inputs;		/* to be added to the input; ending with NULL */
	enum xp_notes notes;
	uint16_t screen_lines, screen_columns; /* tables are made to fit this terminal; 0 for no limit */

	/* Filters. Each ends with NULL, and each text is a list. They choose rows, and shares stay those of the whole.
	 */
	const char *const *symbols, *const *processes; /* names, or patterns as the shell has them */
	const char *const *pids, *const *modes;

	/* At most one of these three, for a table, JSON or CSV. */
	uint64_t children;	       /* if not 0, each row has its total too */
	const char *callers, *callees; /* a function: the rows are those that call it, or that it calls */
	double min_share; /* that a table's tree of those shows, in percent; by default XP_DEFAULT_MIN_SHARE */
	const char *const *source_dirs; /* for an annotation or a page: where else source is; ending with NULL */
};

/* Whose code a CPU was running. */
enum xp_mode { XP_MODE_USER, XP_MODE_KERNEL, XP_MODE_XEN, XP_MODE_IDLE };

/* In the structs below, a name that is not known is NULL, and every name is safe for a terminal. */

/* One frame of a call stack. */
struct xp_frame_info {
	enum xp_mode mode;
	bool is_gap;		   /* it stands for callers that are not known, and has nothing else */
	uint64_t address;	   /* as sampled: the PC, or a return address; 0 if it is hidden */
	uint64_t linked_address;   /* of that instruction in the image's file */
	const char *image;	   /* xen, a kernel, a module, a program or a library */
	const char *symbol;	   /* the function */
	const char *file;	   /* of its source, if the keys have "line" */
	unsigned int line;	   /* in that file */
	unsigned int inline_depth; /* 0 for a function that has a symbol of its own */
};

/* One sample. An idle one has only its time, CPU, mode and event. */
struct xp_sample_info {
	uint64_t time_ns; /* from the start of the run */
	unsigned int cpu, domain, vcpu;
	enum xp_mode mode;
	unsigned int pid, tid; /* 0 if they are not known */
	const char *event, *domain_name, *process;
};

/* An iterator over the samples of an input, in the order in which they were stored. */
struct xp_samples;

/*
 * Of the options it uses the inputs, domains, time, images and the listeners; and keys, to ask for source lines.
 * What images points to must stay valid until it is closed. With a choice of domains, no sample is idle.
 */
struct xp_samples *xp_samples_open(const struct xp_report_options *options, struct xp_error *error);
/* *sample is NULL after the last. It is valid until the next sample is asked for. */
bool xp_samples_next(struct xp_samples *samples, const struct xp_sample_info **sample, struct xp_error *error);
/* The stack of that sample, innermost first. *frame is NULL after the last, and is valid until the next call. */
bool xp_samples_next_frame(struct xp_samples *samples, const struct xp_frame_info **frame, struct xp_error *error);
void xp_samples_close(struct xp_samples *samples);

/* One row of a report. The fields of keys that were not asked for are 0, but for the mode of an unknown image. */
struct xp_row_info {
	uint64_t samples;
	double percent; /* of its event's busy samples */
	unsigned int domain, vcpu, cpu;
	enum xp_mode mode;
	const char *event, *domain_name, *process, *image, *symbol;
	const char *line;      /* "FILE:LINE" */
	uint64_t address;      /* in the image; also in place of a symbol, where that is not the build that ran */
	unsigned int pid, tid; /* 0 if they are not known */
	unsigned int served;   /* the domain that the work was for */
	const char *served_name;
	uint64_t late;	/* of the samples: ticks that were held off, and stand for time that was spent before */
	uint64_t total; /* with children: the samples whose stacks have it, each counted once */
	const char *thread, *hypercall;
	bool is_inlined; /* with children, callers or callees */
};

/* The samples of an input, named and added up by the options' keys. */
struct xp_report;

struct xp_report *xp_report_open(const struct xp_report_options *options, struct xp_error *error);
/* Write it in the options' format. */
bool xp_report_write(struct xp_report *report, FILE *out, struct xp_error *error);
/*
 * Its rows, by event and then with the most samples first; NULL after the last, and then it starts again.
 * The struct is valid until the next call, and its names until the report is closed.
 */
const struct xp_row_info *xp_report_next_row(struct xp_report *report);
/* Of the whole of each recording that was read, whichever domains and times were chosen. */
struct xp_totals xp_report_totals(const struct xp_report *report);
void xp_report_close(struct xp_report *report);

/* An input that is read once, and then shown in one way after another. */
struct xp_views;

/* Of the options it uses the inputs, time, images and the listeners, which must stay valid until it is closed. */
struct xp_views *xp_views_open(const struct xp_report_options *options, struct xp_error *error);
/*
 * A report in XP_FORMAT_BRIEF, by the options' keys, domains, children, callers, callees, max_rows and screen_columns.
 * The keys may be domain, vcpu, mode, process, image, symbol and event. Do not close it: it lasts until the next call.
 */
struct xp_report *xp_views_report(struct xp_views *views, const struct xp_report_options *options,
				  struct xp_error *error);
void xp_views_close(struct xp_views *views);

/* One function's instructions and lines, with their samples of the first event: as a table, JSON or CSV. */
bool xp_write_annotation(const struct xp_report_options *options, const char *symbol, FILE *out,
			 struct xp_error *error);

/* A recorder that writes no file, and keeps only its last seconds, in memory. */
struct xp_live;

/* Sampling starts at once. A window of 0 is five seconds. The options for a file or a series are not used. */
struct xp_live *xp_live_open(const struct xp_record_options *options, uint64_t window_ns, struct xp_error *error);
/* Record until fd (or -1) is readable or the time is up. A negative time never is. */
bool xp_live_wait(struct xp_live *live, int fd, int timeout_ms, struct xp_error *error);
/* A report of the window that ends now. Of the options, input and time are not used. */
struct xp_report *xp_live_report(struct xp_live *live, const struct xp_report_options *options, struct xp_error *error);
/* Likewise, what xp_write_annotation() writes. */
bool xp_live_annotate(struct xp_live *live, const struct xp_report_options *options, const char *symbol, FILE *out,
		      struct xp_error *error);
void xp_live_close(struct xp_live *live);

/* What has grown and shrunk from options->input to later: as a table, JSON, CSV or a page. */
bool xp_write_diff(const struct xp_report_options *options, const char *later, FILE *out, struct xp_error *error);

/* What to read for a report of VM exits. */
struct xp_exits_options {
	struct xp_report_options report; /* the keys are domain, vcpu, reason, msr, port, mmio, hypercall and symbol */
	const char *vendor;		 /* "amd" or "intel", where the input does not say */
	uint64_t cpu_hz;		 /* likewise */
};

/* VM exits, from a recording or a file of xentrace's: as a table, JSON or CSV. */
bool xp_write_exits(const struct xp_exits_options *options, FILE *out, struct xp_error *error);

/* What to read for a report of waits. */
struct xp_waits_options {
	struct xp_report_options report; /* of which the keys and the images are not used */
	uint64_t cpu_hz;		 /* where the input does not say */
};

/* Each vCPU's run states and waits, and who had its CPUs meanwhile, from the same inputs and in the same formats. */
bool xp_write_waits(const struct xp_waits_options *options, FILE *out, struct xp_error *error);

/*
 * Pack the inputs with all that their reports need, into a directory or, if it is named like one, a tar file.
 * With a range of time, it takes the whole of each recording that has some of it.
 */
bool xp_write_archive(const struct xp_report_options *options, const char *output, struct xp_error *error);

/* Samples as text, one a line: TIME_NS CPU DOMAIN VCPU MODE ADDRESS... */
bool xp_write_script(const char *input, FILE *out, const struct xp_listener *listener, struct xp_error *error);
/* The same, by the options' inputs, time and listeners. */
bool xp_write_samples(const struct xp_report_options *options, FILE *out, struct xp_error *error);
/* The busy ones with their tasks and functions, in the layout of "perf script". It uses the images and filters too. */
bool xp_write_named_samples(const struct xp_report_options *options, FILE *out, struct xp_error *error);
/* Make a recording from the first kind of text. name is for messages. */
bool xp_import_script(FILE *text, const char *name, const char *output, struct xp_error *error);

/* Reports in OProfile's layouts. The fields are the options of opreport. */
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
	struct xp_notice_listener notices;

	/* For opannotate. */
	uint64_t source, assembly; /* what to list, if not 0; at least one */
	const char *search_dirs;   /* a list of where else to look for the source */
	const char *command_line;  /* for the heading */
};

bool xp_write_opreport(const struct xp_opreport_options *options, FILE *out, struct xp_error *error);
/* Source files or disassembly, with their samples. The options for opreport's own layouts are not used. */
bool xp_write_opannotate(const struct xp_opreport_options *options, FILE *out, struct xp_error *error);
/* Archive the whole of the one profile that the options choose. */
bool xp_write_oparchive(const struct xp_opreport_options *options, const char *directory, struct xp_error *error);

/*
 * How options grow. Each call that takes options is also a macro, which passes on the size that the struct had when
 * the caller was compiled. Fields that the caller does not know are 0. A field that the library does not know must
 * be 0, or the call fails with XP_ERROR_UNSUPPORTED.
 *
 * The functions of the plain names read only the fields of release 0.1, which end before "notices". A binding for
 * another language calls those below.
 */
struct xp_recorder *xp_recorder_open_sized(const struct xp_record_options *options, struct xp_error *error,
					   size_t size);
bool xp_recorder_add_domains_sized(struct xp_recorder *recorder, const struct xp_record_options *options,
				   struct xp_error *error, size_t size);
struct xp_samples *xp_samples_open_sized(const struct xp_report_options *options, struct xp_error *error, size_t size);
struct xp_report *xp_report_open_sized(const struct xp_report_options *options, struct xp_error *error, size_t size);
struct xp_views *xp_views_open_sized(const struct xp_report_options *options, struct xp_error *error, size_t size);
struct xp_report *xp_views_report_sized(struct xp_views *views, const struct xp_report_options *options,
					struct xp_error *error, size_t size);
struct xp_live *xp_live_open_sized(const struct xp_record_options *options, uint64_t window_ns, struct xp_error *error,
				   size_t size);
struct xp_report *xp_live_report_sized(struct xp_live *live, const struct xp_report_options *options,
				       struct xp_error *error, size_t size);
bool xp_write_annotation_sized(const struct xp_report_options *options, const char *symbol, FILE *out,
			       struct xp_error *error, size_t size);
bool xp_live_annotate_sized(struct xp_live *live, const struct xp_report_options *options, const char *symbol,
			    FILE *out, struct xp_error *error, size_t size);
bool xp_write_named_samples_sized(const struct xp_report_options *options, FILE *out, struct xp_error *error,
				  size_t size);
bool xp_write_opannotate_sized(const struct xp_opreport_options *options, FILE *out, struct xp_error *error,
			       size_t size);
bool xp_write_diff_sized(const struct xp_report_options *options, const char *later, FILE *out, struct xp_error *error,
			 size_t size);
bool xp_write_exits_sized(const struct xp_exits_options *options, FILE *out, struct xp_error *error, size_t size,
			  size_t report_size);
bool xp_write_waits_sized(const struct xp_waits_options *options, FILE *out, struct xp_error *error, size_t size,
			  size_t report_size);
bool xp_write_archive_sized(const struct xp_report_options *options, const char *output, struct xp_error *error,
			    size_t size);
bool xp_write_samples_sized(const struct xp_report_options *options, FILE *out, struct xp_error *error, size_t size);
bool xp_write_opreport_sized(const struct xp_opreport_options *options, FILE *out, struct xp_error *error, size_t size);
bool xp_write_oparchive_sized(const struct xp_opreport_options *options, const char *directory, struct xp_error *error,
			      size_t size);

#define xp_recorder_open(...) xp_recorder_open_sized(__VA_ARGS__, sizeof(struct xp_record_options))
#define xp_recorder_add_domains(...) xp_recorder_add_domains_sized(__VA_ARGS__, sizeof(struct xp_record_options))
#define xp_samples_open(...) xp_samples_open_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_report_open(...) xp_report_open_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_views_open(...) xp_views_open_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_views_report(...) xp_views_report_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_live_open(...) xp_live_open_sized(__VA_ARGS__, sizeof(struct xp_record_options))
#define xp_live_report(...) xp_live_report_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_write_annotation(...) xp_write_annotation_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_live_annotate(...) xp_live_annotate_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_write_named_samples(...) xp_write_named_samples_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_write_opannotate(...) xp_write_opannotate_sized(__VA_ARGS__, sizeof(struct xp_opreport_options))
#define xp_write_diff(...) xp_write_diff_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_write_exits(...) \
	xp_write_exits_sized(__VA_ARGS__, sizeof(struct xp_exits_options), sizeof(struct xp_report_options))
#define xp_write_waits(...) \
	xp_write_waits_sized(__VA_ARGS__, sizeof(struct xp_waits_options), sizeof(struct xp_report_options))
#define xp_write_archive(...) xp_write_archive_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_write_samples(...) xp_write_samples_sized(__VA_ARGS__, sizeof(struct xp_report_options))
#define xp_write_opreport(...) xp_write_opreport_sized(__VA_ARGS__, sizeof(struct xp_opreport_options))
#define xp_write_oparchive(...) xp_write_oparchive_sized(__VA_ARGS__, sizeof(struct xp_opreport_options))

#ifdef __cplusplus
}
#endif

#endif
