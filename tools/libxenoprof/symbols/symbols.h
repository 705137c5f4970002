/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything in symbols/: tables of functions and source lines, and the files that they come from. */
#ifndef XP_SYMBOLS_SYMBOLS_H
#define XP_SYMBOLS_SYMBOLS_H

#include "symbols/code.h"
#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/elf.h"
#include "symbols/identity.h"
#include "symbols/image.h"
#include "symbols/kallsyms.h"
#include "symbols/map.h"
#include "symbols/search.h"
#include "symbols/source_lines.h"
#include "symbols/symtab.h"
#include "symbols/sysroot.h"
#include "symbols/unpack.h"

#endif
