// SPDX-License-Identifier: GPL-2.0-or-later
/* Names are right or absent: of symbols, of processes over time, and as text. */
#include "host/host.h"
#include "unit.h"
#include "unwind/recent_mappings.h"

static const char *name_at(const struct xp_symtab *table, uint64_t address)
{
	const struct xp_symbol *symbol = xp_symtab_find(table, address);

	return symbol ? xp_symtab_string(table, symbol->name) : "(none)";
}

TEST(a_function_ends_where_anything_else_begins)
{
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_FILE, "map");

	assert_true(xp_symtab_read_map(table,
				       "2000 t second\n1000 t __alias\n1000 T first\n1ff0 T __pfx_second\n3000 D data\n"
				       "4000 10 T sized\n5000 T _stextentry\n5000 t entry.S#local\n6000 T last\n",
				       XP_MAP_CORE, NULL));
	assert_string_equal(name_at(table, 0xfff), "(none)");
	assert_string_equal(name_at(table, 0x1fef), "first");
	assert_string_equal(name_at(table, 0x1ff0), "(none)");
	assert_string_equal(name_at(table, 0x2fff), "second");
	assert_string_equal(name_at(table, 0x3000), "(none)");
	assert_string_equal(name_at(table, 0x400f), "sized");
	assert_string_equal(name_at(table, 0x4010), "(none)");
	assert_string_equal(name_at(table, 0x5000), "local");
	assert_string_equal(name_at(table, 0x600000), "(none)");
	xp_symtab_free(table);
}

static struct xp_processes processes;

static void task(uint64_t time, uint64_t pid, enum xp_task_change change, uint64_t parent, const char *name)
{
	const struct xp_fact fact = {.kind = XP_FACT_TASK, .task = {time, pid, change, parent}, .texts = {name}};

	assert_true(xp_processes_apply(&processes, &fact));
}

static void map(uint64_t time, uint64_t pid, const char *path)
{
	assert_true(xp_processes_apply(&processes, &(struct xp_fact){.kind = XP_FACT_MAPPING,
								     .mapping = {time, pid, 0x1000, 0x2000, 0},
								     .texts = {path, ""}}));
}

static const char *file_at(uint32_t pid, uint64_t time)
{
	struct xp_span span = XP_ALWAYS;
	const struct xp_mapping *mapping = xp_process_mapping(&processes, pid, time, 0x1800, &span, NULL);

	assert_true(span.from <= time && time <= span.last);
	return mapping ? xp_file_path(&processes, mapping->file) : "(none)";
}

TEST(a_process_has_the_mappings_of_its_time)
{
	map(40, 2, "/new");
	task(0, 1, XP_TASK_SEEN, 0, "shell");
	map(0, 1, "/shell");
	task(10, 2, XP_TASK_FORKED, 1, "");
	map(15, 1, "/later");
	task(30, 2, XP_TASK_EXECED, 0, "new");
	task(50, 2, XP_TASK_FORKED, 7, "");
	assert_true(
		xp_processes_apply(&processes, &(struct xp_fact){.kind = XP_FACT_TASKS_LOST, .tasks_lost = {70, 80}}));

	assert_string_equal(file_at(2, 5), "(none)");
	assert_string_equal(file_at(2, 20), "/shell");
	assert_string_equal(file_at(2, 35), "(none)");
	assert_string_equal(file_at(2, 45), "/new");
	assert_string_equal(file_at(2, 55), "(none)");
	assert_string_equal(file_at(1, 69), "/later");
	assert_string_equal(file_at(1, 75), "(none)");
	xp_processes_free(&processes);
}

static void change_a_process(uint64_t time, uint64_t pid, uint64_t start, unsigned short seed[3])
{
	const struct xp_fact facts[] = {
		{.kind = XP_FACT_TASK, .task = {time, pid, XP_TASK_EXECED, 0}, .texts = {"new"}},
		{.kind = XP_FACT_TASK, .task = {time, pid, XP_TASK_FORKED, 1}, .texts = {""}},
		{.kind = XP_FACT_TASKS_LOST, .tasks_lost = {time, time + 1}},
		{.kind = XP_FACT_MAPPING, .mapping = {time, pid, start, start + 4, time}, .texts = {"/file", ""}},
	};
	const size_t choice = (size_t)nrand48(seed) % 40;

	assert_true(xp_processes_apply(&processes, &facts[MIN(choice, XP_COUNT(facts) - 1)]));
}

TEST(a_recent_mapping_is_what_a_new_search_would_find)
{
	enum { SPACE = 64, LATENESS = 8 };
	static struct xp_recent_mappings recent;
	const uint32_t pids[] = {1, 2, 1 + XP_NR_RECENT_PROCESSES};
	unsigned short seed[3] = {1};
	unsigned int nr_found = 0;
	uint32_t pid = 1;
	uint64_t time = 0;

	for (uint64_t now = LATENESS; now < 1000; now++) {
		change_a_process(now - nrand48(seed) % LATENESS, pids[nrand48(seed) % 3], nrand48(seed) % SPACE, seed);
		for (int i = 0; i < 200; i++) {
			if (i == 100 && now % 100 == 0)
				xp_processes_forget_before(&processes, now - 20);
			if (nrand48(seed) % 40 == 0)
				pid = pids[nrand48(seed) % 3];
			if (nrand48(seed) % 40 == 0)
				time = now - nrand48(seed) % LATENESS;

			const uint64_t address = nrand48(seed) % SPACE;
			struct xp_span span = XP_ALWAYS;
			const struct xp_mapping *wanted =
				xp_process_mapping(&processes, pid, time, address, &span, NULL);
			const struct xp_found_mapping *found =
				xp_recent_mapping(&recent, &processes, pid, time, address);

			assert_int_equal(!found, !wanted);
			if (!found || !wanted)
				continue;
			assert_true(found->mapping.start == wanted->start && found->mapping.offset == wanted->offset);
			nr_found++;
		}
	}
	assert_true(nr_found > 10000);
	xp_processes_free(&processes);
}

TEST(an_answer_about_a_mapping_holds_for_all_the_addresses_around)
{
	enum { SPACE = 64 };
	unsigned short seed[3] = {1};

	for (uint64_t time = 0; time < 200; time++) {
		const uint64_t start = nrand48(seed) % SPACE;
		const uint64_t end = start + 1 + nrand48(seed) % (SPACE / 4);

		assert_true(xp_processes_apply(&processes, &(struct xp_fact){.kind = XP_FACT_MAPPING,
									     .mapping = {time, 1, start, end, 0},
									     .texts = {"/file", ""}}));
		for (uint64_t address = 0; address < SPACE; address++) {
			struct xp_span span = XP_ALWAYS;
			struct xp_span around = XP_ALWAYS;
			const struct xp_mapping *found =
				xp_process_mapping(&processes, 1, time, address, &span, &around);

			if (address >= start && address < end)
				assert_true(around.from == start && around.last == end - 1);
			for (uint64_t other = around.from; other <= MIN(around.last, SPACE); other++)
				assert_ptr_equal(xp_process_mapping(&processes, 1, time, other, &span, NULL), found);
		}
	}
	xp_processes_free(&processes);
}

TEST(controls_and_bad_utf8_are_escaped)
{
	struct xp_buffer text = {0};

	xp_put_safe(&text, "a\x1b[2J\n;\xff\xc2\x9b\xc3\xa9;;b;", ";");
	assert_string_equal(xp_buffer_text(&text), "a\\x1b[2J\\x0a\\x3b\\xff\\xc2\\x9b\xc3\xa9\\x3b\\x3bb\\x3b");
	xp_buffer_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_ends_where_anything_else_begins),
		cmocka_unit_test(a_process_has_the_mappings_of_its_time),
		cmocka_unit_test(a_recent_mapping_is_what_a_new_search_would_find),
		cmocka_unit_test(an_answer_about_a_mapping_holds_for_all_the_addresses_around),
		cmocka_unit_test(controls_and_bad_utf8_are_escaped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
