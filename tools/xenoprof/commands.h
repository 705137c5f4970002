/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands of xenoprof. argv[0] is "xenoprof COMMAND". */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "cli.h"

#define DEFAULT_FILE "xenoprof.data"

#define IMAGE_OPTIONS(images) \
	CLI_TEXT("xen", 0, &(images).xen, "Xen's symbols: xen-syms or xen-syms.map", "FILE"), \
		CLI_TEXTS("image", 0, &(images).kernels, "a domain's vmlinux, vmlinuz, System.map or kallsyms", \
			  "DOMAIN=FILE"), \
		CLI_TEXTS("guest-root", 0, &(images).guest_roots, "an introspected guest's root file system", \
			  "DOMAIN=DIR")

/* sampling.c: the options that record and top share. */
extern struct poptOption sampling_options[];
struct xp_record_options *sampling_settings(void);

int record_command(int argc, const char **argv);
int report_command(int argc, const char **argv);
int exits_command(int argc, const char **argv);
int diff_command(int argc, const char **argv);
int archive_command(int argc, const char **argv);
int top_command(int argc, const char **argv);
int script_command(int argc, const char **argv);
int import_command(int argc, const char **argv);
int list_command(int argc, const char **argv);
int doctor_command(int argc, const char **argv);

#endif
