// SPDX-License-Identifier: GPL-2.0-or-later
/* The resolver keeps nothing of a call, so that threads can share it; and every notice has its words. */
#include <pthread.h>
#include <unistd.h>

#include "output/notices.h"
#include "resolve/resolver.h"
#include "unit.h"

enum { NR_THREADS = 4, NR_DOMAINS = 200, FUNCTION_SIZE = 0x100 };

static struct xp_host host;
static const struct xp_overrides no_overrides;
static struct xp_notices notices;
static struct xp_resolver *resolver;
static pthread_barrier_t start;

static void name_function(char name[16], unsigned int domain)
{
	snprintf(name, 16, "of_%u", domain);
}

/* Each odd domain has a kernel with one function. The others have none. */
static int make_resolver(void **state)
{
	(void)state;
	for (unsigned int domain = 1; domain < NR_DOMAINS; domain += 2) {
		struct xp_symtab *symtab = xp_symtab_new(XP_SYMTAB_KERNEL_LIVE, "/boot/vmlinux");
		char name[16];

		name_function(name, domain);
		symtab->domain = (uint16_t)domain;
		xp_symtab_add(symtab, (uint64_t)domain * FUNCTION_SIZE, FUNCTION_SIZE, XP_GLOBAL, name, NULL);
		xp_symtab_finish(symtab);
		xp_host_add_symtab(&host, symtab);
	}
	resolver = xp_resolver_new(&host, &no_overrides, xp_notices_notifier(&notices));
	return 0;
}

static int free_resolver(void **state)
{
	(void)state;
	xp_resolver_free(resolver);
	resolver = NULL;
	xp_notices_free(&notices);
	notices = (struct xp_notices){0};
	xp_host_free(&host);
	return 0;
}

static struct xp_resolved_frame resolve(unsigned int domain, unsigned int index, uint64_t address)
{
	struct xp_site site = {.domain = (uint16_t)domain, .nr_frames = 2, .nr_kernel = 2};
	struct xp_resolved_frames frames;

	site.frames[index] = address;
	xp_resolve(resolver, &(struct xp_resolve_request){.site = &site, .index = index}, &frames, &XP_ALWAYS);
	return frames.items[frames.count - 1];
}

TEST(a_frame_has_its_address_and_outlives_later_calls)
{
	const struct xp_resolved_frame pc = resolve(3, 0, 0x310);
	const struct xp_resolved_frame caller = resolve(5, 1, 0x600);
	const struct xp_resolved_frame gap = resolve(5, 1, 0);

	assert_string_equal(pc.image, "/boot/vmlinux");
	assert_string_equal(pc.symbol, "of_3");
	assert_int_equal(pc.address, 0x310);
	assert_int_equal(pc.function, 0x300);
	assert_int_equal(pc.inline_depth, 0);
	assert_string_equal(caller.symbol, "of_5");
	assert_int_equal(caller.address, 0x5ff);
	assert_true(gap.is_gap);
}

static void *resolve_every_domain(void *nr_right)
{
	pthread_barrier_wait(&start);
	for (unsigned int domain = 0; domain < NR_DOMAINS; domain++) {
		const char *symbol = resolve(domain, 0, (uint64_t)domain * FUNCTION_SIZE + 1).symbol;
		char name[16];

		name_function(name, domain);
		if (domain % 2 ? symbol && !strcmp(symbol, name) : !symbol)
			++*(unsigned int *)nr_right;
	}
	return NULL;
}

TEST(threads_get_the_same_names_and_each_notice_comes_once)
{
	pthread_t threads[NR_THREADS];
	unsigned int nr_right[NR_THREADS] = {0};

	pthread_barrier_init(&start, NULL, NR_THREADS);
	for (int i = 0; i < NR_THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, resolve_every_domain, &nr_right[i]), 0);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start);

	for (int i = 0; i < NR_THREADS; i++)
		assert_int_equal(nr_right[i], NR_DOMAINS);
	assert_int_equal(xp_notices_count(&notices), NR_DOMAINS / 2);
}

enum { PID = 7, GUEST = 3, CODE = 0x400000, VDSO = 0x800000, NOWHERE = 0xc00000 };

static void apply(struct xp_fact fact)
{
	assert_true(xp_host_apply(&host, &fact));
}

/* For a test that describes the host itself. */
static void start_resolver(void)
{
	resolver = xp_resolver_new(&host, &no_overrides, xp_notices_notifier(&notices));
}

static struct xp_resolved_frame resolve_at(struct xp_site site, unsigned int layer, uint64_t address, uint64_t time)
{
	struct xp_resolved_frames frames;

	xp_site_add(&site, layer, address);
	xp_resolve(resolver, &(struct xp_resolve_request){.site = &site, .time = time}, &frames, &XP_ALWAYS);
	return frames.items[0];
}

static struct xp_resolved_frame in_guest(uint64_t address)
{
	const struct xp_site site = {.domain = GUEST, .flags = XP_HAS_GUEST_TASK};

	return resolve_at(site, XENOPROF_MODE_USER, address, 0);
}

static void keep_program(const char *path, uint64_t base)
{
	struct xp_symtab *kept = xp_symtab_new(XP_SYMTAB_PROGRAM, path);

	apply((struct xp_fact){.kind = XP_FACT_GUEST_MAPPING,
			       .guest = {.domain = GUEST, .start = base, .end = base + 0x1000},
			       .texts = {path, "~4096"}});
	kept->id = base;
	kept->domain = GUEST;
	kept->flags = XP_SYMTAB_PARTIAL | XP_SYMTAB_STRIPPED;
	strcpy(kept->identity, "~4096");
	*xp_push(&kept->code) = (struct xp_code_range){.address = 0x7000, .size = 0x1000};
	xp_symtab_add(kept, 0x7100, 0x10, XP_GLOBAL, "exported", NULL);
	xp_host_add_symtab(&host, kept);
}

TEST(kept_symbols_name_a_guest_and_advice_comes_only_where_they_end)
{
	keep_program("/bin/app", CODE);
	keep_program("[vdso]", VDSO);
	start_resolver();
	assert_string_equal(in_guest(CODE + 0x105).symbol, "exported");
	assert_string_equal(in_guest(VDSO + 0x105).symbol, "exported");
	assert_int_equal(in_guest(VDSO).unnamed, XP_UNNAMED_NO_FUNCTION);
	assert_int_equal(in_guest(NOWHERE).unnamed, XP_UNNAMED_NO_MAPPING);
	assert_int_equal(xp_notices_count(&notices), 0);
	assert_int_equal(in_guest(CODE).unnamed, XP_UNNAMED_NO_GUEST_ROOT);
	assert_int_equal(xp_notices_get(&notices, 0).kind, XP_NOTICE_GUEST_ROOT_MISSING);
}

/* In a recording of a host with those flags, and with nothing else. */
static enum xp_unnamed cause_with(unsigned int flags, uint16_t domain, unsigned int layer)
{
	xp_resolver_free(resolver);
	host.flags = flags;
	start_resolver();
	return resolve_at((struct xp_site){.domain = domain}, layer, CODE, 0).unnamed;
}

TEST(the_cause_of_a_missing_name_is_never_an_option_that_was_given)
{
	const unsigned int hidden = XP_HOST_NO_KALLSYMS;

	assert_int_equal(cause_with(0, GUEST, XENOPROF_MODE_KERNEL), XP_UNNAMED_NOT_INTROSPECTED);
	assert_int_equal(cause_with(0, GUEST, XENOPROF_MODE_USER), XP_UNNAMED_NOT_INTROSPECTED);
	assert_int_equal(cause_with(XP_HOST_INTROSPECTS, GUEST, XENOPROF_MODE_KERNEL), XP_UNNAMED_NO_TABLE);
	assert_int_equal(cause_with(XP_HOST_INTROSPECTS, GUEST, XENOPROF_MODE_USER), XP_UNNAMED_INTROSPECTION_FAILED);
	assert_int_equal(cause_with(hidden, 0, XENOPROF_MODE_KERNEL), XP_UNNAMED_NO_KALLSYMS);
	assert_int_equal(cause_with(hidden | XP_HOST_NOT_ROOT, 0, XENOPROF_MODE_KERNEL), XP_UNNAMED_NOT_ROOT);
	assert_int_equal(cause_with(0, 0, XENOPROF_MODE_USER), XP_UNNAMED_NO_MAPPING);
}

static const char *own_name(unsigned int layer, uint64_t address, uint64_t time)
{
	const char *name = resolve_at((struct xp_site){.pid = PID, .flags = XP_HAS_TASK}, layer, address, time).symbol;

	return name ? name : "(none)";
}

static void list_jit(uint64_t from, const char *name, uint64_t written_after, uint64_t written_by)
{
	static uint64_t order;

	apply((struct xp_fact){.kind = XP_FACT_JIT_SYMBOL,
			       .jit_symbol = {5, PID, from, from + 0x10, ++order, written_after, written_by},
			       .texts = {name}});
}

TEST(generated_code_has_the_name_of_its_time_or_none)
{
	apply((struct xp_fact){.kind = XP_FACT_TASK, .task = {100, PID, XP_TASK_EXECED, 0}});
	for (uint64_t time = 0; time <= 100; time += 100)
		apply((struct xp_fact){.kind = XP_FACT_MAPPING,
				       .mapping = {time, PID, CODE, CODE + 0x1000, 0},
				       .texts = {"[anon]", "?"}});
	list_jit(CODE, "first", 10, 20);
	list_jit(CODE, "second", 40, 50);
	list_jit(CODE + 0x100, "one", 60, 70);
	list_jit(CODE + 0x100, "other", 60, 70);
	xp_host_add_symtab(&host, xp_symtab_new(XP_SYMTAB_KERNEL_LIVE, "vmlinux"));
	apply((struct xp_fact){.kind = XP_FACT_KERNEL_CODE, .kernel_code = {CODE, CODE + 8, 10, 0}, .texts = {"a"}});
	apply((struct xp_fact){.kind = XP_FACT_KERNEL_CODE, .kernel_code = {CODE, CODE + 8, 10, 20}, .texts = {"a"}});
	apply((struct xp_fact){.kind = XP_FACT_KERNEL_CODE, .kernel_code = {CODE, CODE + 8, 30, 0}, .texts = {"b"}});
	start_resolver();

	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE, 5), "first");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE, 40), "first");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE, 45), "(none)");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE, 50), "second");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE, 100), "(none)");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE + 0x10, 50), "(none)");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE + 0x100, 30), "(none)");
	assert_string_equal(own_name(XENOPROF_MODE_USER, CODE + 0x100, 80), "other");
	assert_string_equal(own_name(XENOPROF_MODE_KERNEL, CODE, 5), "(none)");
	assert_string_equal(own_name(XENOPROF_MODE_KERNEL, CODE, 15), "a");
	assert_string_equal(own_name(XENOPROF_MODE_KERNEL, CODE, 25), "(none)");
	assert_string_equal(own_name(XENOPROF_MODE_KERNEL, CODE, 35), "b");
}

/* They come a little out of order. The answers are those of a plain search. */
TEST(a_long_history_of_mappings_gives_the_newest)
{
	enum { COUNT = 5000, SPACE = 20000 };
	static struct xp_span ranges[COUNT];
	unsigned short seed[3] = {1};

	for (uint64_t i = 0; i < COUNT; i++) {
		const uint64_t time = i / 100 * 100 + i * 37 % 100;
		const uint64_t from = nrand48(seed) % SPACE;

		ranges[time] = (struct xp_span){from, from + nrand48(seed) % 16};
		apply((struct xp_fact){.kind = XP_FACT_MAPPING,
				       .mapping = {time, PID, from, ranges[time].last + 1, time}});
	}
	for (int i = 0; i < COUNT; i++) {
		const uint64_t address = nrand48(seed) % SPACE;
		long newest = nrand48(seed) % COUNT;
		const struct xp_mapping *found =
			xp_process_mapping(&host.processes, PID, (uint64_t)newest, address, &XP_ALWAYS, NULL);

		while (newest >= 0 && (address < ranges[newest].from || address > ranges[newest].last))
			newest--;
		assert_int_equal(found ? (long)found->offset : -1, newest);
	}
}

/* No process has so high an id. */
TEST(a_recorder_forgets_processes_that_have_gone_but_not_what_a_child_inherits)
{
	enum { PARENT = 1 << 30, OTHER };

	for (uint64_t pid = PARENT; pid <= OTHER; pid++)
		apply((struct xp_fact){.kind = XP_FACT_TASK, .task = {1, pid, XP_TASK_EXECED, 0}, .texts = {"name"}});
	apply((struct xp_fact){.kind = XP_FACT_TASK, .task = {2, (uint64_t)getpid(), XP_TASK_FORKED, PARENT}});
	xp_processes_forget_gone(&host.processes);
	assert_non_null(xp_process_name(&host.processes, OTHER, 3, &XP_ALWAYS));
	xp_processes_forget_gone(&host.processes);
	assert_null(xp_process_name(&host.processes, OTHER, 3, &XP_ALWAYS));
	assert_string_equal(xp_process_name(&host.processes, (uint32_t)getpid(), 3, &XP_ALWAYS), "name");
}

/* Those before XP_NOTICE_INPUT_SKIPPED, and OProfile's, come with their text. */
TEST(every_notice_of_the_reading_side_has_a_sentence_of_its_own)
{
	struct xp_strings lines = {0};

	for (enum xp_notice_kind kind = XP_NOTICE_INPUT_SKIPPED; kind < XP_NOTICE_OPROFILE_LIMIT; kind++)
		assert_int_not_equal(xp_word_notice((struct xp_raw_notice){.kind = kind}, &lines), 0);
	assert_int_equal(xp_strings_count(&lines) - 1, XP_NOTICE_OPROFILE_LIMIT - XP_NOTICE_INPUT_SKIPPED);
	xp_strings_free(&lines);
}

#define WITH_RESOLVER(test) cmocka_unit_test_setup_teardown(test, make_resolver, free_resolver)
#define WITH_OWN_HOST(test) cmocka_unit_test_teardown(test, free_resolver)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_RESOLVER(a_frame_has_its_address_and_outlives_later_calls),
		WITH_RESOLVER(threads_get_the_same_names_and_each_notice_comes_once),
		WITH_OWN_HOST(kept_symbols_name_a_guest_and_advice_comes_only_where_they_end),
		WITH_OWN_HOST(the_cause_of_a_missing_name_is_never_an_option_that_was_given),
		WITH_OWN_HOST(generated_code_has_the_name_of_its_time_or_none),
		WITH_OWN_HOST(a_long_history_of_mappings_gives_the_newest),
		WITH_OWN_HOST(a_recorder_forgets_processes_that_have_gone_but_not_what_a_child_inherits),
		WITH_RESOLVER(every_notice_of_the_reading_side_has_a_sentence_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
