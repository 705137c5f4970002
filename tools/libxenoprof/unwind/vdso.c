// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the vDSO in this process. */
#include <elf.h>
#include <sys/auxv.h>

#include "unwind/vdso.h"

const void *xp_own_vdso(size_t *size)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* It ends with its section headers. */
	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}
