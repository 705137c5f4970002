// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lets libsframe.a, which libbfd.a needs, be linked into a shared library.
 *
 * Debian 12 compiles that archive for programs only. Its debugging messages reach stderr by a PC-relative address,
 * and in a shared library such an address cannot point into libc. mk/tools.mk redirects them to this copy.
 */
#include <stdio.h>

__attribute__((visibility("hidden"))) FILE *sframe_stderr;

__attribute__((constructor)) static void copy_stderr(void)
{
	sframe_stderr = stderr;
}
