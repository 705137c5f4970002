/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands of xenoprof. argv[0] is "xenoprof COMMAND". */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "cli.h"

#define DEFAULT_FILE "xenoprof.data"

int record_command(int argc, const char **argv);
int report_command(int argc, const char **argv);
int script_command(int argc, const char **argv);
int import_command(int argc, const char **argv);
int list_command(int argc, const char **argv);
int doctor_command(int argc, const char **argv);

#endif
