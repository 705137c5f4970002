// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the identity of a file, or of an image in memory. */
#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "symbols/enomem.h"
#include "symbols/identity.h"
#include "symbols/libelf.h"

enum { NOTE_ALIGNMENT = 4 };

void xp_image_identity(int fd, char identity[XP_IDENTITY_SIZE])
{
	Elf *elf = xp_elf_open(fd);
	const void *build_id = NULL;
	const ssize_t size = elf ? XP_MARK_ENOMEM(dwelf_elf_gnu_build_id(elf, &build_id)) : 0;
	struct stat status = {0};

	if (size > 0 && size <= XP_MAX_BUILD_ID_SIZE) {
		xp_format_hex(identity, build_id, (size_t)size);
	} else {
		fstat(fd, &status);
		snprintf(identity, XP_IDENTITY_SIZE, "@%jd-%jd", (intmax_t)status.st_size, (intmax_t)status.st_mtime);
	}
	elf_end(elf);
}

static bool is_build_id_note(const Elf64_Nhdr *note, const uint8_t *name)
{
	return note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof(ELF_NOTE_GNU) &&
	       !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU));
}

void xp_identity_in_notes(const uint8_t *notes, size_t size, char identity[XP_IDENTITY_SIZE])
{
	Elf64_Nhdr note;

	*identity = 0;
	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		const size_t name = at + sizeof(note);
		const size_t content = name + roundup((size_t)note.n_namesz, NOTE_ALIGNMENT);

		if (content + note.n_descsz > size)
			return;
		if (is_build_id_note(&note, notes + name) && note.n_descsz <= XP_MAX_BUILD_ID_SIZE)
			xp_format_hex(identity, notes + content, note.n_descsz);
		at = content + roundup((size_t)note.n_descsz, NOTE_ALIGNMENT);
	}
}
