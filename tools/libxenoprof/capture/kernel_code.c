// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps each generated function with the times at which it was loaded, since the next soon has the same address. */
#include "capture/bpf_sizes.h"
#include "capture/sink.h"

/* By then, the samples in a function that was unloaded have left the rings. */
#define LINGER_NS (2 * XP_NS_PER_SECOND)

enum { MAX_NAME_SIZE = 512 };

/* One function, during one stay. */
struct xp_generated_function {
	uint64_t start, end;
	uint64_t from, until; /* until is 0 while it is loaded */
	uint64_t files[2];    /* the serial numbers of the last even and odd file that have it */
	bool is_listed;
	char *name;
};

/* How many start at or below the address. */
static size_t count_up_to(const struct xp_kernel_code *code, uint64_t address)
{
	size_t count = 0;

	for (size_t limit = code->functions.count; count < limit;) {
		const size_t middle = count + (limit - count) / 2;

		if (code->functions.items[middle].start > address)
			limit = middle;
		else
			count = middle + 1;
	}
	return count;
}

static struct xp_generated_function *find_loaded(const struct xp_kernel_code *code, uint64_t start)
{
	for (size_t i = count_up_to(code, start); i-- && code->functions.items[i].start == start;)
		if (!code->functions.items[i].until)
			return &code->functions.items[i];
	return NULL;
}

static const char *image_of(const char *name)
{
	if (!strncmp(name, "ftrace", strlen("ftrace")))
		return "ftrace";
	return strncmp(name, "kprobe", strlen("kprobe")) != 0 ? "bpf" : "kprobes";
}

static void write_function(struct xp_writer *writer, const struct xp_generated_function *function)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_KERNEL_CODE,
		.kernel_code = {.start = function->start,
				.end = function->end,
				.from = function->from,
				.until = function->until},
		.texts = {function->name, image_of(function->name)},
	};

	xp_write_fact(writer, &fact);
}

static void end_stay(const struct xp_sink *sink, struct xp_generated_function *function, uint64_t time)
{
	function->until = MAX(time, 1);
	for (size_t i = 0; i < XP_COUNT(function->files); i++) {
		struct xp_writer *writer = xp_sink_writer_of(sink, function->files[i]);

		if (writer)
			write_function(writer, function);
	}
}

static void drop_unloaded(struct xp_kernel_code *code, uint64_t now)
{
	size_t nr_kept = 0;

	xp_each (function, &code->functions) {
		if (function->until && function->until + LINGER_NS < now)
			free(function->name);
		else
			code->functions.items[nr_kept++] = *function;
	}
	code->functions.count = nr_kept;
}

void xp_kernel_code_unload(struct xp_sink *sink, uint64_t start, uint64_t time)
{
	struct xp_generated_function *function = find_loaded(&sink->kernel_code, start);

	if (function)
		end_stay(sink, function, time);
	drop_unloaded(&sink->kernel_code, time);
}

static void add_function(struct xp_kernel_code *code, uint64_t start, uint64_t size, const char *name, uint64_t time)
{
	const size_t place = count_up_to(code, start);
	char *copy = xp_strdup(name);

	if (!copy || !xp_push(&code->functions)) {
		free(copy);
		return;
	}

	struct xp_generated_function *slot = &code->functions.items[place];

	memmove(slot + 1, slot, (code->functions.count - 1 - place) * sizeof(*slot));
	*slot = (struct xp_generated_function){
		.start = start,
		.end = start + size,
		.from = time,
		.is_listed = true,
		.name = copy,
	};
	code->longest = MAX(code->longest, size);
}

void xp_kernel_code_load(struct xp_sink *sink, uint64_t start, uint64_t size, const char *name, uint64_t time)
{
	xp_kernel_code_unload(sink, start, time);
	add_function(&sink->kernel_code, start, size, name, time);
}

/* One reading of kallsyms. */
struct listing {
	struct xp_sink *sink;
	struct xp_interner sizes;
	uint64_t from;
};

/*
 * Filters that kallsyms leaves out lie between the programs, so the next symbol does not tell a program's end.
 * Nothing tells a trampoline's. It has a page at most, and another function that starts there takes over.
 */
static uint64_t size_of(const struct listing *listing, uint64_t start, const char *name)
{
	const uint32_t index = xp_intern_find(&listing->sizes, &start, sizeof(start));

	if (index != XP_NONE)
		return listing->sizes.entries.items[index].value;
	if (!strncmp(name, "bpf_prog_", strlen("bpf_prog_")))
		return 0;
	return XP_PAGE_SIZE - start % XP_PAGE_SIZE;
}

static void take_line(const struct listing *listing, const char *line, size_t length)
{
	struct xp_kernel_code *code = &listing->sink->kernel_code;
	char copy[MAX_NAME_SIZE];
	char *rest = copy;
	uint64_t start;

	snprintf(copy, sizeof(copy), "%.*s", (int)length, line);

	const char *address = xp_next_word(&rest);
	const char *name = address && xp_next_word(&rest) ? xp_next_word(&rest) : NULL;

	if (!name || !xp_parse_number(address, 16, UINT64_MAX, &start) || !start)
		return;

	struct xp_generated_function *known = find_loaded(code, start);
	const uint64_t size = size_of(listing, start, name);

	if (known && !strcmp(known->name, name)) {
		known->is_listed = true;
		return;
	}
	if (known)
		end_stay(listing->sink, known, code->checked_at);
	/* Even one with no size ends the trampoline before it. */
	add_function(code, start, size, name, listing->from);
}

static void take_lines(const struct listing *listing, const char *kallsyms, const char *module)
{
	for (const char *end = strstr(kallsyms, module); end; end = strstr(end + 1, module)) {
		const char *line = end;

		while (line > kallsyms && line[-1] != '\n')
			line--;
		take_line(listing, line, (size_t)(end - line));
	}
}

void xp_kernel_code_list(struct xp_sink *sink, const char *kallsyms, uint64_t now)
{
	struct xp_kernel_code *code = &sink->kernel_code;
	struct listing listing = {.sink = sink, .from = now};
	struct xp_generated_function *previous = NULL;

	code->program_ids.size = 0;
	xp_list_bpf_programs(&code->program_ids);
	xp_read_bpf_sizes(&code->program_ids, &listing.sizes);
	xp_each (function, &code->functions)
		function->is_listed = false;
	take_lines(&listing, kallsyms, "\t[bpf]");
	take_lines(&listing, kallsyms, "\t[__builtin__");
	xp_interner_free(&listing.sizes);

	xp_each (function, &code->functions) {
		if (!function->until && !function->is_listed)
			end_stay(sink, function, code->checked_at);
		if (function->until)
			continue;
		if (previous)
			previous->end = MIN(previous->end, function->start);
		previous = function;
	}
	drop_unloaded(code, now);
	code->checked_at = now;
}

void xp_kernel_code_check(struct xp_sink *sink, uint64_t now)
{
	struct xp_kernel_code *code = &sink->kernel_code;
	struct xp_buffer ids = {0};
	struct xp_buffer kallsyms = {0};

	xp_list_bpf_programs(&ids);

	const bool is_same = ids.size == code->program_ids.size &&
			     (!ids.size || !memcmp(ids.data, code->program_ids.data, ids.size));

	if (is_same)
		code->checked_at = now;
	else if (xp_put_path(&kallsyms, "/proc/kallsyms", XP_MAX_MAP_SIZE))
		xp_kernel_code_list(sink, xp_buffer_text(&kallsyms), now);
	xp_buffer_free(&kallsyms);
	xp_buffer_free(&ids);
}

static void note_address(struct xp_sink *sink, uint64_t address, uint64_t time, bool is_pc)
{
	const struct xp_kernel_code *code = &sink->kernel_code;
	const uint64_t file = xp_sink_capturing_serial(sink);

	for (size_t i = count_up_to(code, address); i-- && address - code->functions.items[i].start < code->longest;) {
		struct xp_generated_function *function = &code->functions.items[i];
		uint64_t *last_file = &function->files[file % XP_COUNT(function->files)];

		if (address >= function->end || time < function->from || (function->until && time >= function->until))
			continue;
		if (*last_file != file)
			write_function(xp_sink_writer_of(sink, file), function);
		*last_file = file;
		if (is_pc)
			xp_own_code_note_generated(sink,
						   (struct xp_code_span){.start = function->start,
									 .size = function->end - function->start},
						   function->from, time);
		return;
	}
}

void xp_kernel_code_note_sample(struct xp_sink *sink, const struct xp_site *site, uint64_t time)
{
	if (!sink->kernel_code.functions.count || site->domain != sink->host.domain)
		return;

	const unsigned int call_site_offset = xp_host_arch(&sink->host)->call_site_offset;

	for (unsigned int i = site->nr_xen; i < (unsigned int)site->nr_xen + site->nr_kernel; i++)
		note_address(sink, site->frames[i] - (i ? call_site_offset : 0), time, !i);
}

void xp_kernel_code_free(struct xp_kernel_code *code)
{
	xp_each (function, &code->functions)
		free(function->name);
	free(code->functions.items);
	xp_buffer_free(&code->program_ids);
}
