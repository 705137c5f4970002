/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of C++ and Rust functions, as their sources write them. */
#ifndef XP_SYMBOLS_DEMANGLE_H
#define XP_SYMBOLS_DEMANGLE_H

/* A new string, or NULL if the name is not a mangled one or memory has run out. */
char *xp_demangle(const char *name);

#endif
