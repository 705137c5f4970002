/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Long names, as C++ and Rust have them, made to fit a terminal. */
#ifndef XP_OUTPUT_SHORTEN_H
#define XP_OUTPUT_SHORTEN_H

#include "base/base.h"

/* The safe text itself if it fits in so many characters, and else a shorter one, which lies in room. */
const char *xp_shorten(const char *text, size_t width, struct xp_buffer *room);

#endif
