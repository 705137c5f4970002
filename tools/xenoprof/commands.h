/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands of xenoprof. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "cli.h"

/* One command. main() parses its command line, and then runs it. */
struct command {
	const char *name;
	struct cli_syntax syntax;
	int (*run)(const char *const *operands); /* returns the exit status */
};

extern const struct command record_command, top_command;
extern const struct command report_command, annotate_command, diff_command, waits_command, exits_command,
	archive_command;
extern const struct command script_command, import_command;
extern const struct command list_command, doctor_command, livepatch_command;

/* The options that fill in a struct xp_images. */
#define IMAGE_OPTIONS(images) \
	CLI_TEXT("xen", 0, &(images).xen, "Xen's symbols: xen-syms or xen-syms.map", "FILE"), \
		CLI_TEXTS("image", 0, &(images).kernels, \
			  "a vmlinux, vmlinuz, System.map or kallsyms; DOMAINS is a list, or all", "DOMAINS=FILE"), \
		CLI_TEXTS("guest-root", 0, &(images).guest_roots, "the root file system of introspected guests", \
			  "DOMAINS=DIR")

/* -o, for the commands that make a recording. */
#define RECORDING_OPTION(variable) \
	CLI_TEXT("output", 'o', variable, "the recording (" XP_DEFAULT_FILE "); an earlier one becomes FILE.old", \
		 "FILE")

#endif
