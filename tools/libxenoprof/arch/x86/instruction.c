// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes no more of an instruction than its frame needs. The maps are those of Intel's manual, volume 2, appendix A.
 */
#include "arch/x86/instruction.h"

/*
 * What follows each opcode:
 *   .  nothing          m  a ModRM          b, w, r  1, 2 or 4 bytes     z  2 or 4, by the operand's size
 *   v  2, 4 or 8        a  an address       e  3 bytes                   B, Z  a ModRM, and then b or z
 *   g, G  as B or Z for a test, and else m  p  it is a prefix            x  it is invalid, or an escape
 */
static const char one_byte_map[] = "mmmmbzxxmmmmbzxx"
				   "mmmmbzxxmmmmbzxx"
				   "mmmmbzpxmmmmbzpx"
				   "mmmmbzpxmmmmbzpx"
				   "pppppppppppppppp"
				   "................"
				   "xxxmppppzZbB...."
				   "bbbbbbbbbbbbbbbb"
				   "BZxBmmmmmmmmmmmm"
				   "..........x....."
				   "aaaa....bz......"
				   "bbbbbbbbvvvvvvvv"
				   "BBw.xxBZe.w..bx."
				   "mmmmxxx.mmmmmmmm"
				   "bbbbbbbbrrxb...."
				   "p.pp..gG......mm";
static const char two_byte_map[] = "mmmmx.....xxxm.B"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmxxxxmmmmmmmm"
				   "......x.xxxxxxxx"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "BBBBmmm.mmxxmmmm"
				   "rrrrrrrrrrrrrrrr"
				   "mmmmmmmmmmmmmmmm"
				   "...mBmxx...mBmmm"
				   "mmmmmmmmmxBmmmmm"
				   "mmBmBBBm........"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmx";

enum { LONGEST = 15, WORD = 8, SP = 4, BP = 5, NO_INDEX = 4, NO_REGISTER = 16 };
enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, OPERAND_SIZE = 0x66, ADDRESS_SIZE = 0x67 };
enum { ESCAPE = 0x0f, ESCAPE_38 = 0x38, ESCAPE_3A = 0x3a, VEX_2 = 0xc5, VEX_3 = 0xc4, EVEX = 0x62 };
enum map { ONE_BYTE, TWO_BYTE, MAP_38, MAP_3A };

/* The fields of an instruction. */
struct fields {
	const uint8_t *at; /* the next byte */
	uint8_t rex, opcode;
	unsigned int map;
	bool is_short, has_short_address, is_vector, is_relative;
	unsigned int extension; /* the ModRM's middle field, as an opcode */
	unsigned int reg, rm;	/* or NO_REGISTER */
	unsigned int base;	/* of an address that has no index, or NO_REGISTER */
	int64_t displacement, immediate;
};

static int64_t take_signed(struct fields *fields, unsigned int size)
{
	const unsigned int unused = (WORD - size) * CHAR_BIT;
	const uint64_t value = xp_load(fields->at, size);

	fields->at += size;
	return size ? (int64_t)(value << unused) >> unused : 0;
}

static void take_prefixes(struct fields *fields)
{
	for (int i = 0; i < LONGEST && one_byte_map[*fields->at] == 'p'; i++) {
		const uint8_t prefix = *fields->at++;

		fields->rex = (prefix & 0xf0) == REX ? prefix : 0;
		fields->is_short |= prefix == OPERAND_SIZE;
		fields->has_short_address |= prefix == ADDRESS_SIZE;
	}
}

/* Returns its letter in the maps. */
static char take_opcode(struct fields *fields)
{
	const uint8_t first = *fields->at++;

	fields->opcode = first;
	fields->is_vector = first == VEX_2 || first == VEX_3 || first == EVEX;
	if (fields->is_vector) {
		fields->map = first == VEX_2 ? TWO_BYTE : *fields->at & 7U;
		fields->at += first == VEX_2 ? 1 : first == VEX_3 ? 2 : 3;
	} else if (first == ESCAPE) {
		fields->map = *fields->at == ESCAPE_38 ? MAP_38 : *fields->at == ESCAPE_3A ? MAP_3A : TWO_BYTE;
		fields->at += fields->map != TWO_BYTE;
	} else {
		return one_byte_map[first];
	}
	fields->opcode = *fields->at++;
	if (fields->map == TWO_BYTE && (first != EVEX || two_byte_map[fields->opcode] != 'x'))
		return two_byte_map[fields->opcode];
	return fields->map == MAP_3A ? 'B' : 'm';
}

static void take_modrm(struct fields *fields)
{
	const uint8_t modrm = *fields->at++;
	const unsigned int mod = modrm >> 6;
	const unsigned int high = fields->rex & REX_B ? 8 : 0;
	unsigned int base = modrm & 7U;
	bool has_index = false;

	fields->extension = modrm >> 3 & 7U;
	fields->reg = fields->extension + (fields->rex & REX_R ? 8 : 0);
	if (mod == 3) {
		fields->rm = base + high;
		return;
	}
	fields->is_relative = !mod && base == BP;
	if (base == SP) {
		const uint8_t sib = *fields->at++;

		has_index = (sib >> 3 & 7U) != NO_INDEX || (fields->rex & REX_X);
		base = sib & 7U;
	}
	if (!has_index && (mod || base != BP))
		fields->base = base + high;
	fields->displacement = take_signed(fields, mod == 1 ? 1 : mod == 2 || base == BP ? 4 : 0);
}

static unsigned int immediate_size(const struct fields *fields, char letter)
{
	const unsigned int by_operand = fields->is_short && !(fields->rex & REX_W) ? 2 : 4;
	const bool is_test = fields->extension < 2;

	switch (letter) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'r':
		return 4;
	case 'z':
	case 'Z':
		return by_operand;
	case 'v':
		return fields->rex & REX_W ? WORD : by_operand;
	case 'a':
		return fields->has_short_address ? 4 : WORD;
	case 'g':
		return is_test;
	case 'G':
		return is_test ? by_operand : 0;
	default:
		return 0;
	}
}

static enum xp_x86_flow flow_of(const struct fields *fields)
{
	if (fields->is_vector || fields->map > TWO_BYTE)
		return XP_X86_PLAIN;
	if (fields->map == TWO_BYTE && fields->opcode >> 4 == 8)
		return XP_X86_BRANCH;
	if (fields->map == TWO_BYTE)
		return fields->opcode == 0x1f ? XP_X86_PADDING : XP_X86_PLAIN;

	switch (fields->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return XP_X86_BRANCH;
	case 0x90:
		return XP_X86_PADDING;
	case 0xc2:
	case 0xc3:
		return XP_X86_RETURN;
	case 0xcc: /* int3 */
	case 0xf4: /* hlt */
		return XP_X86_STOP;
	case 0xe8:
		return XP_X86_CALL;
	case 0xe9:
	case 0xeb:
		return XP_X86_JUMP;
	case 0xff:
		return fields->extension == 2	? XP_X86_CALL
		       : fields->extension == 4 ? XP_X86_JUMP_INDIRECT
						: XP_X86_PLAIN;
	default:
		return XP_X86_PLAIN;
	}
}

/* For the arithmetic of opcodes 81 and 83 on sp. */
static void note_arithmetic(const struct fields *fields, struct xp_x86_instruction *instruction)
{
	enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };

	if (fields->extension == ADD || fields->extension == SUBTRACT)
		instruction->growth = (int32_t)(fields->extension == ADD ? -fields->immediate : fields->immediate);
	else
		instruction->loses_sp = fields->extension != COMPARE;
}

/* Whether it is one of the common instructions that write a register of theirs, and that register is sp. */
static bool writes_sp(const struct fields *fields)
{
	const uint8_t opcode = fields->opcode;
	const bool is_arithmetic = opcode < 0x38;

	if (fields->map == TWO_BYTE)
		return opcode >> 4 == 4 && fields->reg == SP; /* cmov */
	if ((is_arithmetic && opcode % 8 == 1) || opcode == 0x89 || opcode == 0xc7)
		return fields->rm == SP;
	if ((is_arithmetic && opcode % 8 == 3) || opcode == 0x8b || opcode == 0x8d)
		return fields->reg == SP;
	if (opcode == 0x87) /* xchg */
		return fields->reg == SP || fields->rm == SP;
	return opcode == 0xc8 || opcode == 0xc9; /* enter, leave */
}

static void note_stack(const struct fields *fields, struct xp_x86_instruction *instruction)
{
	const uint8_t opcode = fields->map == ONE_BYTE ? fields->opcode : 0;
	const unsigned int named = opcode % 8U + (fields->rex & REX_B ? 8 : 0);

	if (fields->is_vector || fields->map > TWO_BYTE)
		return;
	if (opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	    (opcode == 0xff && fields->extension == 6)) {
		instruction->growth = WORD;
		instruction->pushes_fp = opcode >> 3 == 0x50 >> 3 && named == BP;
	} else if (opcode >> 3 == 0x58 >> 3 || opcode == 0x8f || opcode == 0x9d) {
		instruction->growth = -WORD;
		instruction->loses_sp = opcode >> 3 == 0x58 >> 3 && named == SP;
	} else if ((opcode == 0x81 || opcode == 0x83) && fields->rm == SP) {
		note_arithmetic(fields, instruction);
	} else if (opcode == 0x8d && fields->reg == SP && fields->base == SP) {
		instruction->growth = (int32_t)-fields->displacement;
	} else {
		instruction->loses_sp = writes_sp(fields);
	}
}

static uint64_t target_of(const struct fields *fields, enum xp_x86_flow flow, uint64_t next)
{
	const bool is_indirect = fields->map == ONE_BYTE && fields->opcode == 0xff;

	if (flow == XP_X86_BRANCH || flow == XP_X86_JUMP || flow == XP_X86_CALL)
		return is_indirect ? 0 : next + (uint64_t)fields->immediate;
	if (flow != XP_X86_PLAIN || fields->map != ONE_BYTE)
		return 0;
	if (fields->opcode == 0x8d && fields->is_relative)
		return next + (uint64_t)fields->displacement;
	return (uint64_t)fields->immediate;
}

struct xp_x86_instruction xp_x86_decode(const uint8_t *code, size_t size, uint64_t address)
{
	const struct xp_x86_instruction none = {.flow = XP_X86_STOP, .length = 1};
	uint8_t padded[3 * LONGEST] = {0};
	const uint8_t *start = size < sizeof(padded) ? memcpy(padded, code, size) : code;
	struct fields fields = {.at = start, .reg = NO_REGISTER, .rm = NO_REGISTER, .base = NO_REGISTER};

	take_prefixes(&fields);

	const char letter = take_opcode(&fields);

	if (letter == 'm' || letter == 'B' || letter == 'Z' || letter == 'g' || letter == 'G')
		take_modrm(&fields);
	fields.immediate = take_signed(&fields, immediate_size(&fields, letter));

	struct xp_x86_instruction instruction = {.length = (unsigned int)(fields.at - start)};

	if (instruction.length > MIN(size, LONGEST) || letter == 'p')
		return none;
	instruction.flow = letter == 'x' ? XP_X86_STOP : flow_of(&fields);
	instruction.target = target_of(&fields, instruction.flow, address + instruction.length);
	note_stack(&fields, &instruction);
	return instruction;
}
