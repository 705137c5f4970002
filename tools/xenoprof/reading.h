/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that read a recording share: their options, and their way of writing a result. */
#ifndef READING_H
#define READING_H

#include "commands.h"

/* The shared options, as the command line gives them. */
struct reading_arguments {
	struct xp_report_options settings; /* those that go to the library as they are */
	const char *format, *max_rows, *output;
};

extern struct reading_arguments reading;

#define INPUT_OPTION(help) CLI_TEXT("input", 'i', &reading.settings.input, help, "FILE")
#define BY_OPTION(choices, defaults) \
	CLI_TEXT("by", 0, &reading.settings.keys, "a row for each value of these: " choices " (" defaults ")", \
		 "KEY,...")
#define PROFILE_BY_OPTION \
	BY_OPTION("domain, vcpu, cpu, mode, process, image, symbol, line, event", "domain,image,symbol")
#define DOMAIN_OPTION CLI_TEXT("domain", 0, &reading.settings.domains, "only these ids and names", "LIST")
#define TIME_OPTION CLI_TEXT("time", 0, &reading.settings.time, "only these seconds of the run", "FROM,TO")
#define OUTPUT_OPTIONS(formats) \
	CLI_TEXT("format", 0, &reading.format, "the kind of output (table)", formats), \
		CLI_TEXT("top", 'n', &reading.max_rows, "show only the first rows of a table", "N"), \
		CLI_TEXT("output", 'o', &reading.output, "write to a file", "FILE")
#define SYMBOL_OPTIONS \
	IMAGE_OPTIONS(reading.settings.images), \
		CLI_TEXT("symfs", 0, &reading.settings.images.symfs, "open no image outside this directory", "DIR")

/* What the command line has asked for. It exits if a value is bad. */
struct xp_report_options reading_settings(void);

/* A result that is made in memory first, so that an error leaves an earlier output file as it was. */
struct staged_output {
	FILE *stream;
	char *text;
	size_t size;
};

void staged_output_open(struct staged_output *staged);
/* If ok, copy it to the output and return the exit status. Otherwise die of the error. */
int staged_output_finish(struct staged_output *staged, bool ok, const struct xp_error *error);

#endif
