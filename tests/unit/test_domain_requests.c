// SPDX-License-Identifier: GPL-2.0-or-later
/* Which domains get a kernel's file while recording. */
#include <unistd.h>

#include "capture/domains.h"
#include "unit.h"

enum { NR_MAPS = 2 };

static struct xp_sink sink;
static struct xp_domain_list list;
static uint16_t nr_domains;
static char maps[NR_MAPS][32];
static struct xp_error error;

static bool next_domain(void *context, struct xenoprof_domain *domain)
{
	(void)context;
	*domain = (struct xenoprof_domain){.domid = domain->domid};
	return domain->domid < nr_domains;
}

static int set_up(void **state)
{
	static const struct xp_domain_ops ops = {.next = next_domain};
	static const char map[] = "1000 T main\n";

	(void)state;
	for (size_t i = 0; i < NR_MAPS; i++) {
		const int fd = mkstemp(strcpy(maps[i], "/tmp/map-XXXXXX"));

		assert_int_equal(write(fd, map, strlen(map)), strlen(map));
		close(fd);
	}
	sink = (struct xp_sink){.writer = xp_writer_open("/dev/null", NULL)};
	list = (struct xp_domain_list){.ops = &ops, .sink = &sink};
	nr_domains = 4;
	xp_domain_list_update(&list, false);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	xp_domain_list_close(&list);
	xp_sink_close(&sink);
	for (size_t i = 0; i < NR_MAPS; i++)
		unlink(maps[i]);
	return 0;
}

static void name(uint16_t id, const char *text)
{
	snprintf(xp_domain_list_find(&list, id)->name, XP_DOMAIN_NAME_SIZE, "%s", text);
}

static bool give(const char *domains, size_t map)
{
	char option[XP_DOMAIN_NAME_SIZE];

	snprintf(option, sizeof(option), "%s=%s", domains, maps[map]);
	return xp_domain_list_add(&list, &(struct xp_domain_config){.kernels = (const char *[]){option, NULL}}, &error);
}

/* For each domain, the number of the map that the recording gives it, or "-". */
static const char *kernels(void)
{
	static char text[8];

	memset(text, 0, sizeof(text));
	for (uint16_t id = 0; id < nr_domains; id++) {
		const struct xp_symtab *table = xp_host_kernel(&sink.host, id);

		text[id] = "-01"[table ? 1 + !strcmp(table->path, maps[1]) : 0];
		assert_int_equal(xp_host_domain(&sink.host, id)->role, XENOPROF_ROLE_UNLISTED);
	}
	return text;
}

TEST(all_is_every_guest_now_and_later_but_for_those_that_are_named)
{
	name(2, "db");
	assert_true(give("db", 1));
	assert_true(give("all", 0));
	assert_string_equal(kernels(), "-010");
	nr_domains++;
	xp_domain_list_update(&list, false);
	assert_string_equal(kernels(), "-0100");
}

TEST(a_list_is_taken_whole_or_not_at_all)
{
	name(3, "web");
	assert_false(give("2,ftp", 1));
	assert_contains(error.message, "no domain 'ftp'");
	assert_false(give(",", 1));
	assert_true(give("1,web", 0));
	assert_string_equal(kernels(), "-0-0");
}

TEST(a_domain_of_that_very_name_is_meant_alone)
{
	name(1, "all");
	name(2, "1,3");
	assert_true(give("all", 0));
	assert_true(give("1,3", 1));
	assert_string_equal(kernels(), "-01-");
}

TEST(all_is_not_the_recorders_own_kernel)
{
	struct xp_capture_config config = {.domains.kernels = (const char *[]){"5=own", "all=guests", NULL}};
	const char *path;

	assert_true(xp_find_own_image(&config, 5, false, &path, &error));
	assert_string_equal(path, "own");
	config.domains.kernels = (const char *[]){"5,6=both", NULL};
	assert_false(xp_find_own_image(&config, 5, false, &path, &error));
	assert_contains(error.message, "nothing of domain 6");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(all_is_every_guest_now_and_later_but_for_those_that_are_named, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_list_is_taken_whole_or_not_at_all, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_domain_of_that_very_name_is_meant_alone, set_up, tear_down),
		cmocka_unit_test(all_is_not_the_recorders_own_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
