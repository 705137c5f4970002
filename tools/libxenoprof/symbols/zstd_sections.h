/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ELF sections that are compressed with zstd, which libdw can read only from elfutils 0.189 on. */
#ifndef XP_SYMBOLS_ZSTD_SECTIONS_H
#define XP_SYMBOLS_ZSTD_SECTIONS_H

/* Takes the descriptor over, and returns it, or that of a copy in memory with those sections expanded, or -1. */
int xp_expand_zstd_sections(int fd);

#endif
