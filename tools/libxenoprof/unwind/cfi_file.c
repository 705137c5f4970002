// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a file's unwind tables through libdw, and finds rows in them. */
#include <unistd.h>

#include "symbols/debug_file.h"
#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "unwind/cfi_file.h"

/* That of ld.so has about 64 bytes. Many a library names as its entry the code of crtbegin.o, which is longer. */
enum { MAX_ENTRY_CODE_SIZE = 128 };

static bool link_address_of(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int index = 0; xp_elf_next_segment(elf, PT_LOAD, &index, &segment);) {
		const uint64_t within = offset - segment.p_offset;

		if (within < segment.p_filesz) {
			*address = segment.p_vaddr + within;
			return true;
		}
	}
	return false;
}

static bool find_row(const struct xp_cfi_file *file, uint64_t address, struct xp_cfi_row *row)
{
	Dwarf_Addr start;

	*row = (struct xp_cfi_row){0};
	if (xp_frame_table_find(&file->eh_frame, address, &row->frame))
		return true;
	if (!xp_frame_table_find(&file->debug_frame.frames, address, &row->frame))
		return false;
	dwarf_frame_info(row->frame, &start, NULL, NULL);
	row->is_go = file->is_go;
	row->starts_here = start == address;
	return true;
}

bool xp_cfi_file_row(const struct xp_cfi_file *file, uint64_t offset, struct xp_cfi_row *row)
{
	uint64_t address;

	return link_address_of(file->elf, offset, &address) && find_row(file, address, row);
}

/* It reaches from the entry to the next code that has a row. */
bool xp_cfi_file_is_entry_code(const struct xp_cfi_file *file, uint64_t offset)
{
	struct xp_cfi_row row;
	uint64_t address;

	if (!file->entry || !link_address_of(file->elf, offset, &address))
		return false;
	if (address - file->entry >= MAX_ENTRY_CODE_SIZE)
		return false;
	for (uint64_t size = 0; size <= MAX_ENTRY_CODE_SIZE; size++) {
		if (find_row(file, file->entry + size, &row)) {
			free(row.frame);
			return address - file->entry < size;
		}
	}
	return false;
}

bool xp_cfi_file_fits(const struct xp_cfi_file *file, const struct xp_abi *abi)
{
	return file->machine == abi->elf_machine;
}

/* Takes the Elf over. The result may have no tables yet. */
static struct xp_cfi_file *open_tables(Elf *elf)
{
	static uint32_t last_serial;
	struct xp_cfi_file *file = xp_alloc(sizeof(*file));
	GElf_Ehdr header;
	GElf_Phdr segment;
	GElf_Shdr section;

	/* libelf reads all the program headers with the first. */
	if (!file || !gelf_getehdr(elf, &header) || !XP_MARK_ENOMEM(gelf_getphdr(elf, 0, &segment)) ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB) {
		elf_end(elf);
		free(file);
		return NULL;
	}
	file->serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	file->machine = header.e_machine;
	file->is_go =
		xp_elf_find_section(elf, ".go.buildinfo", &section) || xp_elf_find_section(elf, ".gopclntab", &section);
	file->entry = header.e_entry;
	file->elf = elf;
	xp_frame_table_open(elf, &file->eh_frame);
	xp_debug_frame_read(elf, &file->debug_frame);
	return file;
}

static struct xp_cfi_file *keep_if_useful(struct xp_cfi_file *file)
{
	if (file && (file->eh_frame.cfi || file->debug_frame.frames.cfi))
		return file;
	xp_cfi_file_close(file);
	return NULL;
}

/* Only for an image with a build-id: without one, whatever file its link names would have to be read whole. */
static int open_debug_file(int fd)
{
	char path[PATH_MAX] = "";
	char found[PATH_MAX];
	struct xp_symtab image = {.path = path};

	xp_image_identity(fd, image.identity);
	if (!xp_is_build_id(image.identity))
		return -1;
	if (!xp_path_of_descriptor(fd, path))
		return xp_open_by_build_id(NULL, image.identity, found);
	return xp_open_debug_file(NULL, &image, fd, found);
}

static void read_debug_file(int fd, struct xp_debug_frame *tables)
{
	const int debug_fd = open_debug_file(fd);

	if (debug_fd < 0)
		return;

	Elf *elf = xp_elf_open(debug_fd);

	xp_debug_frame_read(elf, tables);
	elf_end(elf);
	close(debug_fd);
}

struct xp_cfi_file *xp_cfi_file_read(int fd)
{
	struct xp_cfi_file *file = open_tables(xp_elf_open(fd));

	if (!file)
		return NULL;
	elf_cntl(file->elf, ELF_C_FDDONE);
	if (!file->debug_frame.frames.cfi)
		read_debug_file(fd, &file->debug_frame);
	return keep_if_useful(file);
}

struct xp_cfi_file *xp_cfi_file_in_memory(void *image, size_t size)
{
	elf_version(EV_CURRENT);
	return keep_if_useful(open_tables(XP_MARK_ENOMEM(elf_memory(image, size))));
}

void xp_cfi_file_close(struct xp_cfi_file *file)
{
	if (!file)
		return;
	xp_debug_frame_free(&file->debug_frame);
	xp_frame_table_close(&file->eh_frame);
	elf_end(file->elf);
	free(file);
}
