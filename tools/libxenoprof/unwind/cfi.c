// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinds programs with their .eh_frame, through libdw, so that they need no frame pointers. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "unwind/unwind.h"

/* DWARF's numbers on x86-64. */
enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RETURN = 16 };
/* Beyond this many, the cached rules are worked out afresh. */
enum { MAX_RULES = 1 << 20 };
enum { RECENT_BITS = 13 };

struct file {
	bool tried;
	Elf *elf;
	Dwarf_CFI *frames;
	void *vdso;
};

/* The little of a frame description that pc, sp and fp need. It fits an interner's value. */
union rule {
	uint64_t packed;
	struct {
		int32_t frame_offset;
		int16_t fp_offset; /* from the frame; 0 if fp is unchanged */
		uint8_t frame_from_fp;
		uint8_t outcome; /* enum xp_step */
	};
};

struct xp_cfi {
	XP_VECTOR(struct file) files; /* by the host's file number */
	struct xp_interner rules;     /* by file and offset */

	/* The reader wakes with cold caches. Here a rule costs one miss, and in the interner three. */
	struct recent_rule {
		uint32_t file, offset; /* the file's number + 1 */
		union rule rule;
	} recent[1 << RECENT_BITS];
};

const void *xp_own_vdso(size_t *size)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */

	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}

/* Its unwind tables are read at once, so that no descriptor stays open. */
static void open_file(struct file *file, const char *path, const char *recorded)
{
	char identity[XP_IDENTITY_SIZE];
	struct xp_error unused;
	size_t size;
	const void *vdso = strcmp(path, "[vdso]") != 0 ? NULL : xp_own_vdso(&size);
	const int fd = path[0] == '/' ? xp_image_open(NULL, path, &unused) : -1;

	file->tried = true;
	elf_version(EV_CURRENT);
	if (vdso && (file->vdso = malloc(size)))
		file->elf = elf_memory(memcpy(file->vdso, vdso, size), size);
	if (fd >= 0) {
		xp_image_identity(fd, identity);
		file->elf = strcmp(identity, recorded) != 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	}
	if (file->elf && gelf_getclass(file->elf) == ELFCLASS64 && elf64_getphdr(file->elf))
		file->frames = dwarf_getcfi_elf(file->elf);
	if (fd >= 0) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		close(fd);
	}
}

static bool address_of(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = segment.p_vaddr + (offset - segment.p_offset);
			return true;
		}
	return false;
}

enum place { UNCHANGED, GONE, IN_FRAME, ELSEWHERE };

static enum place find_register(Dwarf_Frame *frame, int number, int64_t *offset)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, storage, &ops, &count))
		return ELSEWHERE;
	if (!count)
		return ops ? GONE : UNCHANGED;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return ELSEWHERE;
	*offset = (int64_t)ops[1].number;
	return IN_FRAME;
}

static union rule simplify(Dwarf_Frame *frame)
{
	int64_t return_offset = 0, fp_offset = 0;
	const enum place return_place = find_register(frame, DWARF_RETURN, &return_offset);
	Dwarf_Op *cfa;
	size_t count;

	if (return_place == GONE)
		return (union rule){.outcome = XP_STEP_OUTERMOST};
	if (return_place != IN_FRAME || return_offset != -8 ||
	    find_register(frame, DWARF_FP, &fp_offset) == ELSEWHERE || fp_offset != (int16_t)fp_offset ||
	    dwarf_frame_cfa(frame, &cfa, &count) || count != 1 || cfa->atom != DW_OP_bregx ||
	    (cfa->number != DWARF_SP && cfa->number != DWARF_FP) || cfa->number2 > INT32_MAX)
		return (union rule){.outcome = XP_STEP_STUCK};
	return (union rule){.frame_offset = (int32_t)cfa->number2,
			    .fp_offset = (int16_t)fp_offset,
			    .frame_from_fp = cfa->number == DWARF_FP,
			    .outcome = XP_STEP_CALLER};
}

static union rule work_out_rule(struct xp_cfi *cfi, const struct xp_processes *processes, uint32_t number,
				uint64_t offset)
{
	union rule rule = {.outcome = XP_STEP_NO_RULE};
	Dwarf_Frame *frame;
	uint64_t address;

	while (cfi->files.count <= number)
		if (!xp_push(&cfi->files))
			return rule;

	struct file *file = &cfi->files.items[number];

	if (!file->tried)
		open_file(file, xp_file_path(processes, number), xp_file_identity(processes, number));
	if (file->frames && address_of(file->elf, offset, &address) &&
	    !dwarf_cfi_addrframe(file->frames, address, &frame)) {
		rule = simplify(frame);
		free(frame);
	}
	return rule;
}

static union rule find_rule(struct xp_cfi *cfi, const struct xp_processes *processes, uint32_t file, uint64_t offset)
{
	const uint64_t key[] = {file, offset};

	if (cfi->rules.entries.count == MAX_RULES)
		xp_interner_clear(&cfi->rules);

	const size_t known = cfi->rules.entries.count;
	const uint32_t index = xp_intern(&cfi->rules, key, sizeof(key));

	if (index == XP_NONE)
		return (union rule){.outcome = XP_STEP_STUCK};
	if (index == known)
		cfi->rules.entries.items[index].value = work_out_rule(cfi, processes, file, offset).packed;
	return (union rule){.packed = cfi->rules.entries.items[index].value};
}

static union rule recall_rule(struct xp_cfi *cfi, const struct xp_processes *processes, uint32_t file, uint64_t offset)
{
	struct recent_rule *recent =
		&cfi->recent[(offset ^ (uint64_t)file << 32) * XP_HASH_FACTOR >> (64 - RECENT_BITS)];

	if (offset > UINT32_MAX)
		return find_rule(cfi, processes, file, offset);
	if (recent->file != file + 1 || recent->offset != offset)
		*recent = (struct recent_rule){file + 1, (uint32_t)offset, find_rule(cfi, processes, file, offset)};
	return recent->rule;
}

enum xp_step xp_cfi_step(struct xp_cfi *cfi, const struct xp_processes *processes, const struct xp_mapping *mapping,
			 const struct xp_windows *windows, struct xp_registers *registers)
{
	const union rule rule =
		recall_rule(cfi, processes, mapping->file, xp_call_site(registers) - mapping->start + mapping->offset);
	const uint64_t frame = (rule.frame_from_fp ? registers->fp : registers->sp) + (uint64_t)rule.frame_offset;
	const uint64_t saved_fp = frame + (uint64_t)(int64_t)rule.fp_offset;
	struct xp_registers caller = {.sp = frame, .fp = registers->fp};

	if (rule.outcome != XP_STEP_CALLER)
		return rule.outcome;
	if (frame <= registers->sp || !xp_read_word(windows, frame - sizeof(uint64_t), &caller.pc))
		return XP_STEP_STUCK;
	/* In an epilogue the saved copy is below the stack pointer, and already back in the register. */
	if (rule.fp_offset && saved_fp >= registers->sp && !xp_read_word(windows, saved_fp, &caller.fp))
		caller.fp = 0;
	*registers = caller;
	return XP_STEP_CALLER;
}

struct xp_cfi *xp_cfi_new(void)
{
	return calloc(1, sizeof(struct xp_cfi));
}

void xp_cfi_free(struct xp_cfi *cfi)
{
	if (!cfi)
		return;
	xp_each (file, &cfi->files) {
		dwarf_cfi_end(file->frames);
		elf_end(file->elf);
		free(file->vdso);
	}
	free(cfi->files.items);
	xp_interner_free(&cfi->rules);
	free(cfi);
}
