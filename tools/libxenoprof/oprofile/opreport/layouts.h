/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layouts of opreport. Each writes a sheet to its stream, unless it runs out of memory. */
#ifndef XP_OPROFILE_OPREPORT_LAYOUTS_H
#define XP_OPROFILE_OPREPORT_LAYOUTS_H

#include "oprofile/opreport/sheet.h"

/* The lines about the CPU, the events and the columns, which all but the XML begin with. Each is behind the margin. */
void xp_op_write_header(const struct xp_op_sheet *sheet, const char *margin);
/* With no flag: the samples of each image. */
void xp_op_write_summary(const struct xp_op_sheet *sheet);
/* -l and -d */
void xp_op_write_symbols(const struct xp_op_sheet *sheet);
/* -c */
void xp_op_write_callgraph(const struct xp_op_sheet *sheet);
/* -X */
void xp_op_write_xml(const struct xp_op_sheet *sheet);

#endif
