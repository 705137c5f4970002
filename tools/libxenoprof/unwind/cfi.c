// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads .eh_frame through libdw, and keeps a small rule for each address that has been asked about. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "unwind/cfi.h"

/* Beyond this many, the cached rules are worked out afresh. */
enum { MAX_RULES = 1 << 20 };
enum { RECENT_BITS = 13, CFA_OFFSET_BITS = 29 };

/* A program or library. */
struct xp_cfi_file {
	uint32_t serial; /* from 1; no other file has had it, so the cache may outlive the file */
	Elf *elf;
	Dwarf_CFI *frames;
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
	uint32_t serial; /* 0 if the slot is empty */
	uint32_t offset;
	union rule rule;
};

/* The call-frame information that has been read so far. */
struct xp_cfi {
	const struct xp_arch *arch;
	struct xp_interner rules; /* by file and offset */
	/* The recorder wakes with the CPU's caches cold. Here a rule costs one miss, and in the interner three. */
	struct recent_rule recent[1 << RECENT_BITS];
};

/* Where a function has put a register of its caller's. */
enum saved_place { UNCHANGED, UNDEFINED, IN_FRAME, ELSEWHERE };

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

static union rule read_rule(const struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset)
{
	const union rule none = {.outcome = XP_STEP_NO_RULE};
	Dwarf_Frame *frame;
	uint64_t address;

	if (!link_address_of(file->elf, offset, &address))
		return none;
	if (XP_MARK_ENOMEM(dwarf_cfi_addrframe(file->frames, address, &frame)))
		return none;

	const union rule rule = simplify(&cfi->arch->dwarf, frame);

	free(frame);
	return rule;
}

static union rule interned_rule(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset)
{
	const uint64_t key[] = {file->serial, offset};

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

static union rule find_rule(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset)
{
	if (offset > UINT32_MAX)
		return interned_rule(cfi, file, offset);

	const uint64_t hash = ((uint64_t)file->serial << 32 | offset) * XP_HASH_FACTOR;
	struct recent_rule *recent = &cfi->recent[hash >> (64 - RECENT_BITS)];

	if (recent->serial != file->serial || recent->offset != offset)
		*recent = (struct recent_rule){
			.serial = file->serial,
			.offset = (uint32_t)offset,
			.rule = interned_rule(cfi, file, offset),
		};
	return recent->rule;
}

enum xp_step xp_cfi_step(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset,
			 const struct xp_windows *windows, struct xp_registers *registers)
{
	const union rule rule = find_rule(cfi, file, offset);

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

/* Takes the Elf over. */
static struct xp_cfi_file *open_tables(Elf *elf)
{
	static uint32_t last_serial;
	struct xp_cfi_file *file = xp_alloc(sizeof(*file));

	if (!file) {
		elf_end(elf);
		return NULL;
	}
	file->serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	file->elf = elf;
	if (elf && gelf_getclass(elf) == ELFCLASS64 && XP_MARK_ENOMEM(elf64_getphdr(elf)))
		file->frames = XP_MARK_ENOMEM(dwarf_getcfi_elf(elf));
	if (!file->frames) {
		xp_cfi_file_close(file);
		return NULL;
	}
	return file;
}

struct xp_cfi_file *xp_cfi_file_read(int fd)
{
	struct xp_cfi_file *file = open_tables(xp_elf_open(fd));

	if (file)
		elf_cntl(file->elf, ELF_C_FDDONE);
	return file;
}

struct xp_cfi_file *xp_cfi_file_in_memory(void *image, size_t size)
{
	elf_version(EV_CURRENT);
	return open_tables(XP_MARK_ENOMEM(elf_memory(image, size)));
}

void xp_cfi_file_close(struct xp_cfi_file *file)
{
	if (!file)
		return;
	dwarf_cfi_end(file->frames);
	elf_end(file->elf);
	free(file);
}

struct xp_cfi *xp_cfi_new(const struct xp_arch *arch)
{
	struct xp_cfi *cfi = xp_alloc(sizeof(*cfi));

	if (cfi)
		cfi->arch = arch;
	return cfi;
}

void xp_cfi_forget(struct xp_cfi *cfi)
{
	xp_interner_free(&cfi->rules);
}

void xp_cfi_free(struct xp_cfi *cfi)
{
	if (cfi)
		xp_cfi_forget(cfi);
	free(cfi);
}
