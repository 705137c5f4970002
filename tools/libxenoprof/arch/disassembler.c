// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The libopcodes that is linked in knows only this machine's architecture. Debian has the others in a shared one,
 * whose ABI changes with every release of binutils. So the one of the same release is loaded when it is needed.
 */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <dis-asm.h>
#include <inttypes.h>

#include "arch/disassembler.h"
#include "base/dynamic.h"

#define MULTIARCH_LIBRARY "libopcodes-" XP_BINUTILS_RELEASE "-multiarch.so"

enum { MAX_TEXT_SIZE = 256 };

/* The instruction that is being printed. */
struct printer {
	char text[MAX_TEXT_SIZE];
	size_t length;
	uint64_t target;
	size_t target_end; /* in the text; 0 if it has none */
};

__attribute__((format(printf, 2, 0))) static int append(struct printer *printer, const char *format, va_list arguments)
{
	const size_t room = sizeof(printer->text) - printer->length;
	const int length = vsnprintf(printer->text + printer->length, room, format, arguments);

	printer->length += MIN((size_t)MAX(length, 0), room - 1);
	return length;
}

static XP_PRINTF(2) int print(void *printer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const int length = append(printer, format, arguments);

	va_end(arguments);
	return length;
}

static XP_PRINTF(3) int print_styled(void *printer, enum disassembler_style style, const char *format, ...)
{
	va_list arguments;

	(void)style;
	va_start(arguments, format);

	const int length = append(printer, format, arguments);

	va_end(arguments);
	return length;
}

static void print_address(bfd_vma address, struct disassemble_info *info)
{
	struct printer *printer = info->stream;

	print(printer, "%" PRIx64, (uint64_t)address);
	printer->target = address;
	printer->target_end = printer->length;
}

static disassembler_ftype find_disassembler(const struct xp_arch *arch, const struct disassemble_info *info,
					    struct xp_error *error)
{
	__typeof__(disassembler) *choose = disassembler;
	const struct xp_import import = {.symbol = "disassembler", .pointer = &choose};

	if (!choose(info->arch, false, info->mach, NULL))
		xp_load_library(MULTIARCH_LIBRARY, &import, 1);

	const disassembler_ftype found = choose ? choose(info->arch, false, info->mach, NULL) : NULL;

	if (!found)
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "code for %s cannot be disassembled without " MULTIARCH_LIBRARY
			     "; install binutils-multiarch " XP_BINUTILS_RELEASE,
			     arch->name);
	return found;
}

static void take_instruction(const struct xp_disassembly *code, struct printer *printer, uint64_t address, size_t size)
{
	for (char *tab = strchr(printer->text, '\t'); tab; tab = strchr(tab, '\t'))
		*tab = ' ';
	while (printer->length && printer->text[printer->length - 1] == ' ')
		printer->text[--printer->length] = 0;

	char *rest = printer->text + printer->target_end;

	/* Behind a target Arm may have a comment with another name of the branch, and ia64 a stop. */
	if (printer->target_end && xp_starts_with(rest, "  //"))
		*rest = 0;

	const bool has_target = printer->target_end && !rest[strspn(rest, ";")];

	code->take(code->context, address, size, printer->text, has_target ? &printer->target : NULL);
}

bool xp_disassemble(const struct xp_disassembly *code, struct xp_error *error)
{
	const struct xp_opcodes *opcodes = &code->arch->opcodes;
	struct disassemble_info info;
	struct printer printer;

	init_disassemble_info(&info, &printer, print, print_styled);
	info.arch = (enum bfd_architecture)opcodes->architecture;
	info.mach = code->is_32bit ? opcodes->machine_32bit : opcodes->machine;
	info.endian = BFD_ENDIAN_LITTLE;
	info.buffer = (bfd_byte *)code->bytes;
	info.buffer_vma = code->address;
	info.buffer_length = code->size;
	info.print_address_func = print_address;
	/* For ia64 this is how far apart it takes the slots of a bundle to be. */
	info.bytes_per_line = (int)code->arch->slot_step;

	const disassembler_ftype print_instruction = find_disassembler(code->arch, &info, error);

	for (size_t at = 0; print_instruction && at < code->size;) {
		printer = (struct printer){0};

		const int size = print_instruction(code->address + at, &info);

		if (size <= 0)
			printer = (struct printer){.text = "(bad)"};
		take_instruction(code, &printer, code->address + at, (size_t)MAX(size, 1));
		at += (size_t)MAX(size, 1);
	}
	return print_instruction != NULL;
}
