// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the columns of the Firefox Profiler's tables. */
#include <inttypes.h>

#include "output/firefox/firefox.h"

void xp_write_column(const char *key, size_t count, xp_cell_writer *write, const void *context, FILE *out)
{
	fprintf(out, "\"%s\":[", key);
	for (size_t row = 0; row < count; row++) {
		if (row)
			fputc(',', out);
		write(context, row, out);
	}
	fputs("],\n", out);
}

static void write_constant(const void *value, size_t row, FILE *out)
{
	(void)row;
	fputs(value, out);
}

void xp_write_constant_column(const char *key, size_t count, const char *value, FILE *out)
{
	xp_write_column(key, count, write_constant, value, out);
}

void xp_end_table(size_t count, FILE *out)
{
	fprintf(out, "\"length\":%zu}", count);
}

void xp_write_milliseconds(uint64_t ns, FILE *out)
{
	fprintf(out, "%" PRIu64 ".%03" PRIu64, ns / XP_NS_PER_MS, ns % XP_NS_PER_MS / 1000);
}
