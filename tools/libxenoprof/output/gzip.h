/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compression in gzip's format. */
#ifndef XP_OUTPUT_GZIP_H
#define XP_OUTPUT_GZIP_H

#include "base/base.h"

/* Append the content as one gzip member. The bytes do not depend on how many threads make them. */
void xp_put_gzipped(struct xp_buffer *out, const struct xp_buffer *content);

#endif
