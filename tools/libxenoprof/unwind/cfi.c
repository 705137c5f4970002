// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads .eh_frame through libdw, and keeps a small rule for each address that has been asked about. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <unistd.h>

#include "symbols/enomem.h"
#include "symbols/identity.h"
#include "symbols/libelf.h"
#include "symbols/sysroot.h"
#include "unwind/cfi.h"
#include "unwind/vdso.h"

/* Beyond this many, the cached rules are worked out afresh. */
enum { MAX_RULES = 1 << 20 };
enum { RECENT_BITS = 13, CFA_OFFSET_BITS = 29 };

/* A program or library. */
struct file {
	bool is_tried;
	struct xp_buffer key; /* of the host's files, by which it is found again when those get new numbers */
	Elf *elf;
	Dwarf_CFI *frames; /* or NULL */
	void *vdso_copy;
};

/*
 * The part of a frame's description that pc, sp and fp need. It fits an interner's value.
 * The CFA, or canonical frame address, is the caller's stack pointer.
 */
union rule {
	uint64_t packed;
	struct {
		uint32_t cfa_offset : CFA_OFFSET_BITS; /* from sp or fp */
		uint32_t is_cfa_from_fp : 1;
		uint32_t outcome : 2;  /* enum xp_step */
		int16_t return_offset; /* from the CFA */
		int16_t fp_offset;     /* likewise; 0 if fp is unchanged */
	};
};

/* A slot of the cache that comes before the interner. */
struct recent_rule {
	uint32_t file_plus_1; /* 0 if the slot is empty */
	uint32_t offset;
	union rule rule;
};

/* The call-frame information that has been read so far. */
struct xp_cfi {
	const struct xp_host *host;
	XP_VECTOR(struct file) files; /* by the host's file number */
	struct xp_interner rules;     /* by file and offset */
	/* The recorder wakes with the CPU's caches cold. Here a rule costs one miss, and in the interner three. */
	struct recent_rule recent[1 << RECENT_BITS];
};

/* Where a function has put a register of its caller's. */
enum saved_place { UNCHANGED, UNDEFINED, IN_FRAME, ELSEWHERE };

static void read_frames(struct file *file)
{
	if (!file->elf || gelf_getclass(file->elf) != ELFCLASS64)
		return;
	if (XP_MARK_ENOMEM(elf64_getphdr(file->elf)))
		file->frames = XP_MARK_ENOMEM(dwarf_getcfi_elf(file->elf));
}

static void open_vdso(struct file *file)
{
	size_t size;
	const void *vdso = xp_own_vdso(&size);

	if (!vdso)
		return;

	/* libelf wants memory that it may write to. */
	file->vdso_copy = xp_alloc(size);
	if (!file->vdso_copy)
		return;
	memcpy(file->vdso_copy, vdso, size);
	elf_version(EV_CURRENT);
	file->elf = XP_MARK_ENOMEM(elf_memory(file->vdso_copy, size));
	read_frames(file);
}

/* Only if it is still the file that was mapped. Its tables are read at once, so that no descriptor stays open. */
static void open_file(struct file *file, const char *path, const char *mapped_identity)
{
	const int fd = xp_image_open(NULL, path, NULL);
	char identity[XP_IDENTITY_SIZE];

	if (fd < 0)
		return;
	xp_image_identity(fd, identity);
	if (!strcmp(identity, mapped_identity)) {
		file->elf = xp_elf_open(fd);
		read_frames(file);
		elf_cntl(file->elf, ELF_C_FDDONE);
	}
	close(fd);
}

/* NULL if it has no CFI. */
static const struct file *file_numbered(struct xp_cfi *cfi, uint32_t number)
{
	if (number >= cfi->files.count && !xp_resize(&cfi->files, (size_t)number + 1))
		return NULL;

	struct file *file = &cfi->files.items[number];

	if (!file->is_tried) {
		const char *path = xp_file_path(&cfi->host->processes, number);

		file->is_tried = true;
		xp_put(&file->key, path, cfi->host->processes.files.entries.items[number].size);
		if (!strcmp(path, "[vdso]"))
			open_vdso(file);
		else if (path[0] == '/')
			open_file(file, path, xp_file_identity(&cfi->host->processes, number));
	}
	return file->frames ? file : NULL;
}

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

/* *offset, from the CFA, is set only for a register that is in the frame. */
static enum saved_place find_register(Dwarf_Frame *frame, int number, int16_t *offset)
{
	Dwarf_Op storage[3];
	Dwarf_Op *ops;
	size_t count;

	if (XP_MARK_ENOMEM(dwarf_frame_register(frame, number, storage, &ops, &count)))
		return ELSEWHERE;
	if (!count)
		return ops ? UNDEFINED : UNCHANGED;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return ELSEWHERE;

	const int64_t from_cfa = (int64_t)ops[1].number;

	if (from_cfa < INT16_MIN || from_cfa > INT16_MAX)
		return ELSEWHERE;
	*offset = (int16_t)from_cfa;
	return IN_FRAME;
}

/* Anything but offsets from sp, fp and the CFA makes a rule that is stuck. */
static union rule simplify(const struct xp_dwarf_registers *numbers, Dwarf_Frame *frame)
{
	const union rule stuck = {.outcome = XP_STEP_STUCK};
	union rule rule = {.outcome = XP_STEP_CALLER};
	const enum saved_place return_place = find_register(frame, numbers->return_address, &rule.return_offset);
	Dwarf_Op *cfa;
	size_t count;

	if (return_place == UNDEFINED)
		return (union rule){.outcome = XP_STEP_OUTERMOST};
	if (return_place != IN_FRAME)
		return stuck;
	if (find_register(frame, numbers->fp, &rule.fp_offset) == ELSEWHERE)
		return stuck;
	if (XP_MARK_ENOMEM(dwarf_frame_cfa(frame, &cfa, &count)) || count != 1 || cfa->atom != DW_OP_bregx)
		return stuck;

	const Dwarf_Word base = cfa->number;
	const Dwarf_Word offset = cfa->number2;

	if (base != (Dwarf_Word)numbers->sp && base != (Dwarf_Word)numbers->fp)
		return stuck;
	if (offset >= 1 << CFA_OFFSET_BITS)
		return stuck;
	rule.cfa_offset = (uint32_t)offset;
	rule.is_cfa_from_fp = base == (Dwarf_Word)numbers->fp;
	return rule;
}

static union rule read_rule(struct xp_cfi *cfi, uint32_t number, uint64_t offset)
{
	const union rule none = {.outcome = XP_STEP_NO_RULE};
	const struct file *file = file_numbered(cfi, number);
	Dwarf_Frame *frame;
	uint64_t address;

	if (!file || !link_address_of(file->elf, offset, &address))
		return none;
	if (XP_MARK_ENOMEM(dwarf_cfi_addrframe(file->frames, address, &frame)))
		return none;

	const union rule rule = simplify(&xp_host_arch(cfi->host)->dwarf, frame);

	free(frame);
	return rule;
}

static union rule interned_rule(struct xp_cfi *cfi, uint32_t file, uint64_t offset)
{
	const uint64_t key[] = {file, offset};

	if (cfi->rules.entries.count == MAX_RULES)
		xp_interner_clear(&cfi->rules);

	const size_t nr_known = cfi->rules.entries.count;
	const uint32_t index = xp_intern(&cfi->rules, key, sizeof(key));

	if (index == XP_NONE)
		return (union rule){.outcome = XP_STEP_STUCK};
	if (index == nr_known)
		cfi->rules.entries.items[index].value = read_rule(cfi, file, offset).packed;
	return (union rule){.packed = cfi->rules.entries.items[index].value};
}

static union rule find_rule(struct xp_cfi *cfi, uint32_t file, uint64_t offset)
{
	if (offset > UINT32_MAX)
		return interned_rule(cfi, file, offset);

	const uint64_t hash = ((uint64_t)file << 32 | offset) * XP_HASH_FACTOR;
	struct recent_rule *recent = &cfi->recent[hash >> (64 - RECENT_BITS)];

	if (recent->file_plus_1 != file + 1 || recent->offset != offset)
		*recent = (struct recent_rule){
			.file_plus_1 = file + 1,
			.offset = (uint32_t)offset,
			.rule = interned_rule(cfi, file, offset),
		};
	return recent->rule;
}

enum xp_step xp_cfi_step(struct xp_cfi *cfi, const struct xp_arch *arch, const struct xp_mapping *mapping,
			 const struct xp_windows *windows, struct xp_registers *registers)
{
	const uint64_t offset = xp_call_site(arch, registers) - mapping->start + mapping->offset;
	const union rule rule = find_rule(cfi, mapping->file, offset);

	if (rule.outcome != XP_STEP_CALLER)
		return rule.outcome;

	const uint64_t cfa = (rule.is_cfa_from_fp ? registers->fp : registers->sp) + rule.cfa_offset;
	const uint64_t saved_fp_at = cfa + (uint64_t)(int64_t)rule.fp_offset;
	struct xp_registers caller = {.sp = cfa, .fp = registers->fp};

	if (cfa <= registers->sp)
		return XP_STEP_STUCK;
	if (!xp_read_word(windows, cfa + (uint64_t)(int64_t)rule.return_offset, &caller.pc))
		return XP_STEP_STUCK;

	/* In an epilogue the saved copy is below the stack pointer, and already back in the register. */
	if (rule.fp_offset && saved_fp_at >= registers->sp && !xp_read_word(windows, saved_fp_at, &caller.fp))
		caller.fp = 0;
	*registers = caller;
	return XP_STEP_CALLER;
}

struct xp_cfi *xp_cfi_new(const struct xp_host *host)
{
	struct xp_cfi *cfi = xp_alloc(sizeof(*cfi));

	if (cfi)
		cfi->host = host;
	return cfi;
}

static void close_file(struct file *file)
{
	dwarf_cfi_end(file->frames);
	elf_end(file->elf);
	free(file->vdso_copy);
	xp_buffer_free(&file->key);
}

/* A file that is still mapped keeps its tables, since an upgrade may have taken it off the disk. */
void xp_cfi_forget_files(struct xp_cfi *cfi)
{
	const struct xp_interner *known = &cfi->host->processes.files;
	const __typeof__(cfi->files) before = cfi->files;

	memset(&cfi->files, 0, sizeof(cfi->files));
	xp_resize(&cfi->files, known->entries.count);
	xp_each (file, &before) {
		const uint32_t number =
			file->key.size ? xp_intern_find(known, file->key.data, file->key.size) : XP_NONE;

		if (number < cfi->files.count)
			cfi->files.items[number] = *file;
		else
			close_file(file);
	}
	free(before.items);
	xp_interner_free(&cfi->rules);
	memset(cfi->recent, 0, sizeof(cfi->recent));
}

void xp_cfi_free(struct xp_cfi *cfi)
{
	if (!cfi)
		return;
	xp_each (file, &cfi->files)
		close_file(file);
	free(cfi->files.items);
	xp_interner_free(&cfi->rules);
	free(cfi);
}
