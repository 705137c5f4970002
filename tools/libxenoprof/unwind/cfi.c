// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a small rule for each address that has been asked about, and the full form of a few. */
#include "unwind/cfi_file.h"
#include "unwind/full_rule.h"

enum { FULL_BITS = 9 };

/* A slot of the cache of full rules. */
struct recent_full_rule {
	uint32_t serial; /* 0 if the slot is empty */
	uint64_t offset;
	struct xp_full_rule rule;
};

/* The call-frame information that has been read so far. */
struct xp_cfi {
	const struct xp_arch *arch;
	struct xp_rule_table rules;
	struct recent_full_rule full[1 << FULL_BITS];
};

static const struct xp_abi *abi_of_file(const struct xp_cfi *cfi, const struct xp_cfi_file *file)
{
	return xp_cfi_file_fits(file, &cfi->arch->abi_32bit) ? &cfi->arch->abi_32bit : &cfi->arch->abi;
}

static bool is_in_frame(const struct xp_place *place)
{
	return place->kind == XP_PLACE_CFA && place->is_address && place->offset < 0 && place->offset >= INT16_MIN;
}

/* Whether it has only offsets from sp, fp and the CFA. */
static bool has_short_form(const struct xp_abi *abi, const struct xp_full_rule *full)
{
	const struct xp_place *sp = &full->registers[abi->sp];
	const struct xp_place *fp = &full->registers[abi->fp];
	const struct xp_place *return_address = &full->registers[abi->return_address];
	const bool is_leaf = abi->has_link_register && return_address->kind == XP_PLACE_UNCHANGED;

	if (full->is_signal_frame || full->cfa.kind != XP_PLACE_REGISTER)
		return false;
	if (full->cfa.number != abi->sp && full->cfa.number != abi->fp)
		return false;
	if (full->cfa.offset < (is_leaf ? 0 : 1) || full->cfa.offset >= 1 << XP_CFA_OFFSET_BITS)
		return false;
	if (sp->kind != XP_PLACE_UNCHANGED && (sp->kind != XP_PLACE_CFA || sp->is_address || sp->offset))
		return false;
	if (fp->kind != XP_PLACE_UNCHANGED && !is_in_frame(fp))
		return false;
	return is_leaf || is_in_frame(return_address);
}

/* With a link register, a table shows only that the two words are saved as a link, and not that fp points there. */
static bool has_link(const struct xp_abi *abi, union xp_rule rule)
{
	const int word = (int)abi->word_size;

	if (!rule.fp_offset || rule.return_offset != rule.fp_offset + word)
		return false;
	if (abi->has_link_register)
		return true;
	return rule.kind == XP_RULE_FROM_FP && rule.cfa_offset == 2 * abi->word_size && rule.return_offset == -word;
}

static union xp_rule shorten(const struct xp_abi *abi, const struct xp_full_rule *full)
{
	if (full->registers[abi->return_address].kind == XP_PLACE_UNDEFINED)
		return (union xp_rule){.kind = XP_RULE_OUTERMOST};
	if (!has_short_form(abi, full))
		return (union xp_rule){
			.kind = XP_RULE_OTHER,
			.has_link = xp_full_rule_is_realigned(abi, full),
			.is_signal_frame = full->is_signal_frame,
		};

	union xp_rule rule = {
		.cfa_offset = (uint32_t)full->cfa.offset,
		.kind = full->cfa.number == abi->fp ? XP_RULE_FROM_FP : XP_RULE_FROM_SP,
		.return_offset = (int16_t)full->registers[abi->return_address].offset,
		.fp_offset = (int16_t)full->registers[abi->fp].offset,
	};

	rule.has_link = has_link(abi, rule);
	return rule;
}

static union xp_rule read_rule(const struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset)
{
	const struct xp_abi *abi = abi_of_file(cfi, file);
	struct xp_full_rule full;
	struct xp_cfi_row row;

	if (!xp_cfi_file_row(file, offset, &row))
		return (union xp_rule){.kind = xp_cfi_file_is_entry_code(file, offset) ? XP_RULE_OUTERMOST
										       : XP_RULE_NONE};
	xp_full_rule_read_frame(abi, row.frame, &full);
	free(row.frame);

	union xp_rule rule = shorten(abi, &full);

	if (row.is_go && rule.kind == XP_RULE_FROM_SP && !rule.fp_offset)
		rule.kind = row.starts_here ? XP_RULE_GO_START : XP_RULE_GO;
	return rule;
}

union xp_rule xp_cfi_rule(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset)
{
	if (offset > UINT32_MAX)
		return read_rule(cfi, file, offset);

	const uint64_t key = xp_rule_key(file->serial, offset);
	const struct xp_rule_slot *slot = cfi->rules.slots ? xp_rule_slot(&cfi->rules, key) : NULL;

	if (slot && slot->key)
		return (union xp_rule){.packed = slot->rule};

	const union xp_rule rule = read_rule(cfi, file, offset);

	xp_rule_table_add(&cfi->rules, key, rule.packed);
	return rule;
}

const struct xp_rule_table *xp_cfi_known_rules(const struct xp_cfi *cfi)
{
	return &cfi->rules;
}

static enum xp_evaluation find_return_address(const struct xp_abi *abi, union xp_rule rule, uint64_t cfa,
					      const struct xp_windows *windows, struct xp_registers *registers)
{
	uint64_t address = registers->lr;

	/* A sample's link register comes with its stack bytes, and is dropped with them. */
	if (!rule.return_offset && !registers->has_lr)
		return registers->interrupted ? XP_NEEDS_MEMORY : XP_NEEDS_REGISTER;
	if (cfa < registers->sp || (cfa == registers->sp && rule.return_offset))
		return XP_SENSELESS;
	if (rule.return_offset &&
	    !xp_read_number(windows, cfa + (uint64_t)(int64_t)rule.return_offset, abi->word_size, &address))
		return XP_NEEDS_MEMORY;
	registers->pc = xp_strip_signature(abi, address);
	return XP_FOUND;
}

enum xp_evaluation xp_cfi_short_step(const struct xp_abi *abi, union xp_rule rule, const struct xp_windows *windows,
				     struct xp_registers *registers)
{
	const bool is_from_fp = rule.kind == XP_RULE_FROM_FP;
	const uint64_t cfa = (is_from_fp ? registers->fp : registers->sp) + rule.cfa_offset;
	const uint64_t saved_fp_at = cfa + (uint64_t)(int64_t)rule.fp_offset;

	if (is_from_fp ? registers->is_fp_lost : registers->is_sp_lost)
		return is_from_fp ? XP_NEEDS_REGISTER : XP_NEEDS_MEMORY;

	const enum xp_evaluation finding = find_return_address(abi, rule, cfa, windows, registers);

	if (finding != XP_FOUND)
		return finding;

	/* In an epilogue the saved copy is below the stack pointer, and already back in the register. */
	if (rule.fp_offset && saved_fp_at >= registers->sp)
		registers->is_fp_lost = !xp_read_number(windows, saved_fp_at, abi->word_size, &registers->fp);
	registers->sp = cfa;
	registers->is_sp_lost = false;
	xp_enter_caller(registers);
	return XP_FOUND;
}

enum xp_evaluation xp_cfi_full_step(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset,
				    const struct xp_windows *windows, struct xp_registers *registers)
{
	const struct xp_abi *abi = abi_of_file(cfi, file);
	struct recent_full_rule *recent =
		&cfi->full[xp_rule_key(file->serial, offset) * XP_HASH_FACTOR >> (64 - FULL_BITS)];

	if (recent->serial != file->serial || recent->offset != offset) {
		struct xp_cfi_row row;

		if (!xp_cfi_file_row(file, offset, &row))
			return XP_SENSELESS;
		xp_full_rule_read(abi, row.frame, &recent->rule);
		free(row.frame);
		recent->serial = file->serial;
		recent->offset = offset;
	}
	return xp_full_rule_step(abi, &recent->rule, windows, registers);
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
	xp_rule_table_free(&cfi->rules);
}

void xp_cfi_free(struct xp_cfi *cfi)
{
	if (cfi)
		xp_cfi_forget(cfi);
	free(cfi);
}
