// SPDX-License-Identifier: GPL-2.0-or-later
/* The resolver keeps nothing of a call, so that threads can share it; and every notice has its words. */
#include <pthread.h>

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
	xp_notices_free(&notices);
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

/* Those before XP_NOTICE_INPUT_SKIPPED, and OProfile's, come with their text. */
TEST(every_notice_of_the_reading_side_has_a_sentence_of_its_own)
{
	struct xp_strings lines = {0};

	for (enum xp_notice_kind kind = XP_NOTICE_INPUT_SKIPPED; kind < XP_NOTICE_OPROFILE_LIMIT; kind++)
		xp_notices_add(&notices, (struct xp_raw_notice){.kind = kind});
	xp_word_notices(&notices, &lines);
	assert_int_equal(xp_strings_count(&lines) - 1, XP_NOTICE_OPROFILE_LIMIT - XP_NOTICE_INPUT_SKIPPED);
	xp_strings_free(&lines);
}

#define WITH_RESOLVER(test) cmocka_unit_test_setup_teardown(test, make_resolver, free_resolver)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_RESOLVER(a_frame_has_its_address_and_outlives_later_calls),
		WITH_RESOLVER(threads_get_the_same_names_and_each_notice_comes_once),
		WITH_RESOLVER(every_notice_of_the_reading_side_has_a_sentence_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
