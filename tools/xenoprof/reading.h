/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that read a recording share: their options. */
#ifndef READING_H
#define READING_H

#include "commands.h"

/* The shared options, as the command line gives them. */
struct reading_arguments {
	struct xp_report_options settings; /* those that go to the library as they are */
	const char **inputs;		   /* ending with NULL */
	const char *format, *max_rows, *output, *notes, *cpu_hz;
};

extern struct reading_arguments reading;

#define INPUT_OPTION(help) CLI_TEXTS("input", 'i', &reading.inputs, help, "INPUT")
#define USUAL_INPUT_OPTION INPUT_OPTION("what to read (" XP_DEFAULT_FILE ")")
#define INPUT_DETAILS \
	"An INPUT is a recording, the name of a series, a session directory or an archive. Several are added up."
#define BY_OPTION(choices, defaults) \
	CLI_TEXT("by", 0, &reading.settings.keys, "a row for each value of these: " choices " (" defaults ")", \
		 "KEY,...")
#define PROFILE_BY_OPTION \
	BY_OPTION("domain, served, vcpu, cpu, mode, process, pid, thread, hypercall, image, symbol, line, address, " \
		  "event", \
		  "domain,image,symbol")
#define DOMAIN_OPTION CLI_TEXT("domain", 0, &reading.settings.domains, "only these ids and names", "LIST")
#define TIME_OPTION \
	CLI_TEXT("time", 0, &reading.settings.time, "only this time: seconds of the run, 10:02,10:05 or ISO dates", \
		 "FROM,TO")
#define TASK_OPTIONS \
	CLI_TEXTS("process", 0, &reading.settings.processes, "only processes with these names or patterns", \
		  "NAME,..."), \
		CLI_TEXTS("pid", 0, &reading.settings.pids, "only these processes", "LIST")
#define MODE_OPTION CLI_TEXTS("mode", 0, &reading.settings.modes, "only these of user, kernel and xen", "LIST")
#define FILTER_OPTIONS \
	CLI_TEXTS("symbol", 0, &reading.settings.symbols, "only these functions; * and ? are as in the shell", \
		  "PATTERN,..."), \
		TASK_OPTIONS, MODE_OPTION
#define CPU_HZ_OPTION CLI_TEXT("cpu-hz", 0, &reading.cpu_hz, "the rate of a trace's clock, if it does not say", "HZ")
#define NOTES_OPTION CLI_TEXT("notes", 0, &reading.notes, "which notes to show (few)", "few|all|none")
#define FORMAT_OPTION(formats) CLI_TEXT("format", 0, &reading.format, "the kind of output (table)", formats)
#define TOP_OPTION(help) CLI_TEXT("top", 'n', &reading.max_rows, help, "N|all")
#define OUTPUT_OPTION CLI_TEXT("output", 'o', &reading.output, "write to a file", "FILE")
#define OUTPUT_OPTIONS(formats) \
	FORMAT_OPTION(formats), TOP_OPTION("show only the first rows of a table (a screenful, on a terminal)"), \
		NOTES_OPTION, OUTPUT_OPTION
#define SOURCE_DIR_OPTION \
	CLI_TEXTS("source-dir", 0, &reading.settings.source_dirs, "where else to look for source files", "DIR")
#define SYMBOL_OPTIONS \
	IMAGE_OPTIONS(reading.settings.images), \
		CLI_TEXT("symfs", 0, &reading.settings.images.symfs, "open no image outside this directory", "DIR")

/* What the command line has asked for. It exits if a value is bad. */
struct xp_report_options reading_settings(void);
/* 0 if it was not given. */
uint64_t reading_cpu_hz(void);

#endif
