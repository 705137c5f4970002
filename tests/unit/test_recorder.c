// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder through the public API, with the linux source: its defaults, its descriptor and its series.
 * No test counts samples or measures time. A wait ends when its event comes, however loaded the machine is.
 */
#include <dirent.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base.h"
#include "unit.h"

#define HOUR_NS (3600 * XP_NS_PER_SECOND)

/* Only a broken recorder makes a test wait so long, or so often. */
enum { PATIENCE_MS = 60000, MAX_STEPS = 1000 };

static struct xp_error error;
static char directory[PATH_MAX];

static int enter_directory(void **state)
{
	(void)state;
	snprintf(directory, sizeof(directory), "/tmp/xenoprof-test-XXXXXX");
	return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_directory(void **state)
{
	(void)state;
	return xp_remove_tree(directory, &error) ? 0 : -1;
}

static void check(bool ok)
{
	if (!ok)
		fail_msg("%s", error.message);
}

/* This asks the kernel itself, so that a broken recorder is never taken for a refusal. */
static bool may_sample(bool whole_machine)
{
	struct perf_event_attr attr = {.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
	const int fd = (int)syscall(SYS_perf_event_open, &attr, whole_machine ? -1 : 0, 0, -1, 0);

	if (fd < 0)
		return false;
	close(fd);
	return true;
}

static struct xp_recorder *open_recorder(struct xp_record_options options)
{
	if (!may_sample(false))
		skip();
	options.source = XP_SOURCE_LINUX;
	options.children_only = true;

	struct xp_recorder *recorder = xp_recorder_open(&options, &error);

	check(recorder);
	return recorder;
}

static void finish(struct xp_recorder *recorder)
{
	check(xp_recorder_stop(recorder, &error));
	xp_recorder_close(recorder);
}

static int is_file(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The names are in order, each followed by a space. */
static void assert_files(const char *expected)
{
	struct xp_buffer names = {0};
	struct dirent **entries;
	const int count = scandir(".", &entries, is_file, alphasort);

	assert_true(count >= 0);
	for (int i = 0; i < count; i++) {
		xp_put_format(&names, "%s ", entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	assert_string_equal(xp_buffer_text(&names), expected);
	xp_buffer_free(&names);
}

static bool is_readable(const struct xp_recorder *recorder, int timeout_ms)
{
	struct pollfd event = {.fd = xp_recorder_fd(recorder), .events = POLLIN};

	return poll(&event, 1, timeout_ms) == 1;
}

/* One turn of a caller's own event loop. */
static void step_when_due(struct xp_recorder *recorder)
{
	assert_true(is_readable(recorder, PATIENCE_MS));
	check(xp_recorder_step(recorder, -1, 0, &error));
}

static void run_busy_child(void)
{
	char shell[] = "sh";
	char flag[] = "-c";
	char script[] = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done";
	char *const argv[] = {shell, flag, script, NULL};
	pid_t child;

	assert_int_equal(posix_spawnp(&child, shell, NULL, NULL, argv, environ), 0);
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static uint64_t count_samples(const char *path)
{
	struct xp_report *report = xp_report_open(&(struct xp_report_options){.input = path}, &error);

	check(report);

	const struct xp_totals totals = xp_report_totals(report);

	xp_report_close(report);
	assert_int_equal(totals.taken, totals.stored + totals.lost);
	return totals.stored;
}

TEST(no_output_is_the_default_file)
{
	struct xp_recorder *recorder = open_recorder((struct xp_record_options){0});

	assert_string_equal(xp_recorder_path(recorder), XP_DEFAULT_FILE);
	finish(recorder);
	assert_files(XP_DEFAULT_FILE " ");
	assert_true(xp_is_recording(XP_DEFAULT_FILE));
}

/* The default is the whole machine, which takes privilege. */
TEST(no_options_are_all_defaults)
{
	if (!may_sample(false))
		skip();

	struct xp_recorder *recorder = xp_recorder_open(NULL, &error);

	if (!may_sample(true)) {
		assert_null(recorder);
		assert_int_equal(xp_error_code(&error), XP_ERROR_PERMISSION);
		assert_files("");
		return;
	}
	check(recorder);
	finish(recorder);
	assert_files(XP_DEFAULT_FILE " ");
}

TEST(keep_needs_rotation)
{
	assert_null(xp_recorder_open(&(struct xp_record_options){.keep = 2}, &error));
	assert_int_equal(xp_error_code(&error), XP_ERROR_INVALID);
	assert_int_equal(xp_error_option(&error), XP_OPTION_KEEP);
	assert_contains(error.message, xp_option_name(XP_OPTION_KEEP));
	assert_files("");
}

TEST(closing_before_a_step_leaves_no_file)
{
	xp_recorder_close(open_recorder((struct xp_record_options){.output = "run", .rotate_ns = HOUR_NS}));
	assert_files("");
}

/* With no child there are no samples, so only the timer can make the descriptor readable. */
TEST(the_descriptor_is_readable_again_and_again_and_rests_between)
{
	struct xp_recorder *recorder = open_recorder((struct xp_record_options){.output = "run"});
	int rests = 0;

	check(xp_recorder_start(recorder, &error));
	for (int step = 0; rests < 2; step++) {
		assert_true(step < MAX_STEPS);
		step_when_due(recorder);
		if (!is_readable(recorder, 0))
			rests++;
	}
	assert_files("run ");
	finish(recorder);
}

TEST(steps_rotate_and_keep_the_last_files)
{
	struct xp_recorder *recorder =
		open_recorder((struct xp_record_options){.output = "run", .rotate_ns = 50 * XP_NS_PER_MS, .keep = 2});

	assert_string_equal(xp_recorder_path(recorder), "run.000001");
	check(xp_recorder_start(recorder, &error));
	for (int step = 0; strcmp(xp_recorder_path(recorder), "run.000004") != 0; step++) {
		assert_true(step < MAX_STEPS);
		step_when_due(recorder);
	}
	finish(recorder);
	assert_files("run.000003 run.000004 ");
}

TEST(a_stopped_recorder_does_not_rotate)
{
	struct xp_recorder *recorder = open_recorder((struct xp_record_options){.output = "run", .rotate_ns = 1});

	check(xp_recorder_step(recorder, -1, 0, &error));
	check(xp_recorder_start(recorder, &error));
	check(xp_recorder_stop(recorder, &error));
	check(xp_recorder_step(recorder, -1, 0, &error));
	xp_recorder_close(recorder);
	assert_files("run.000001 ");
}

TEST(a_series_goes_on_from_its_last_file_and_removes_only_recordings)
{
	FILE *other = fopen("run.000007", "w");

	assert_non_null(other);
	fclose(other);

	struct xp_recorder *recorder =
		open_recorder((struct xp_record_options){.output = "run", .rotate_ns = HOUR_NS, .keep = 1});

	assert_string_equal(xp_recorder_path(recorder), "run.000008");
	check(xp_recorder_rotate(recorder, NULL, &error));
	assert_string_equal(xp_recorder_path(recorder), "run.000009");
	finish(recorder);
	assert_files("run.000007 run.000009 ");
}

TEST(each_file_has_the_samples_of_its_own_time)
{
	static const char *const timer[] = {"timer", NULL};
	struct xp_recorder *recorder = open_recorder((struct xp_record_options){.output = "run", .events = timer});

	check(xp_recorder_start(recorder, &error));
	run_busy_child();
	check(xp_recorder_rotate(recorder, "quiet", &error));
	assert_string_equal(xp_recorder_path(recorder), "quiet");
	check(xp_recorder_rotate(recorder, NULL, &error));
	run_busy_child();
	check(xp_recorder_stop(recorder, &error));

	const struct xp_totals last = xp_recorder_totals(recorder);

	xp_recorder_close(recorder);
	assert_files("quiet run run.000001 ");
	assert_true(count_samples("run") > 0);
	assert_int_equal(count_samples("quiet"), 0);
	assert_true(last.stored > 0);
	assert_int_equal(count_samples("run.000001"), last.stored);
}

TEST(a_failed_rotation_leaves_the_file_as_it_was)
{
	struct xp_recorder *recorder = open_recorder((struct xp_record_options){.output = "run"});

	assert_false(xp_recorder_rotate(recorder, "nowhere/next", &error));
	assert_contains(error.message, "nowhere/next");
	assert_string_equal(xp_recorder_path(recorder), "run");
	finish(recorder);
	assert_files("run ");
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, enter_directory, remove_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_DIRECTORY(no_output_is_the_default_file),
		IN_DIRECTORY(no_options_are_all_defaults),
		IN_DIRECTORY(keep_needs_rotation),
		IN_DIRECTORY(closing_before_a_step_leaves_no_file),
		IN_DIRECTORY(the_descriptor_is_readable_again_and_again_and_rests_between),
		IN_DIRECTORY(steps_rotate_and_keep_the_last_files),
		IN_DIRECTORY(a_stopped_recorder_does_not_rotate),
		IN_DIRECTORY(a_series_goes_on_from_its_last_file_and_removes_only_recordings),
		IN_DIRECTORY(each_file_has_the_samples_of_its_own_time),
		IN_DIRECTORY(a_failed_rotation_leaves_the_file_as_it_was),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
