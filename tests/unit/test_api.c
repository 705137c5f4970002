// SPDX-License-Identifier: GPL-2.0-or-later
/* The public interface for reading, as a program uses it: iterators, error codes, notices and options that grow. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "unit.h"
#include "xenoprof.h"

#define MAP "1000 T leaf\n2000 T _ZN3net4sendEv\n3000 T bad\033name\n4000 T end\n"
/* The second caller's call is the last instruction of net::send(), so its return address is in the next function. */
#define SAMPLES \
	"5000000000 0 1 0 kernel 1010 2010\n" \
	"5100000000 1 1 3 kernel 1020 3000\n" \
	"5200000000 1 32767 1 idle 0\n" \
	"6000000000 0 2 0 user 401000\n" \
	"7000000000 0 1 0 kernel 3010\n"

static const char *const kernels[] = {"1=System.map", NULL};
static struct xp_error error;
static char directory[] = "/tmp/xenoprof-test-XXXXXX";

/* The recording has the default name. */
static int make_files(void **state)
{
	if (!mkdtemp(directory) || chdir(directory))
		return 1;

	FILE *map = fopen("System.map", "w");
	FILE *text = fmemopen((void *)SAMPLES, strlen(SAMPLES), "r");
	const bool ok = xp_import_script(text, "text", NULL, &error);

	(void)state;
	fputs(MAP, map);
	fclose(map);
	fclose(text);
	return !ok;
}

static int remove_files(void **state)
{
	(void)state;
	return unlink("System.map") || unlink(XP_DEFAULT_FILE) || rmdir(directory);
}

static const struct xp_sample_info *next_sample(struct xp_samples *samples)
{
	const struct xp_sample_info *sample;

	assert_true(xp_samples_next(samples, &sample, &error));
	return sample;
}

static const struct xp_frame_info *next_frame(struct xp_samples *samples)
{
	const struct xp_frame_info *frame;

	assert_true(xp_samples_next_frame(samples, &frame, &error));
	return frame;
}

TEST(samples_come_in_order_with_their_frames)
{
	struct xp_samples *samples = xp_samples_open(&(struct xp_report_options){.images.kernels = kernels}, &error);

	assert_null(next_frame(samples));

	const struct xp_sample_info *sample = next_sample(samples);
	const struct xp_frame_info *frame = next_frame(samples);

	assert_int_equal(sample->time_ns, 0);
	assert_int_equal(sample->domain, 1);
	assert_int_equal(sample->mode, XP_MODE_KERNEL);
	assert_null(sample->process);
	assert_string_equal(frame->image, "System.map");
	assert_string_equal(frame->symbol, "leaf");
	assert_int_equal(frame->address, 0x1010);
	assert_string_equal(next_frame(samples)->symbol, "net::send()");
	assert_null(next_frame(samples));
	assert_null(next_frame(samples));

	sample = next_sample(samples);
	assert_int_equal(sample->time_ns, 100000000);
	assert_int_equal(sample->cpu, 1);
	assert_int_equal(sample->vcpu, 3);
	next_frame(samples);
	frame = next_frame(samples);
	assert_string_equal(frame->symbol, "net::send()");
	assert_int_equal(frame->address, 0x3000);
	assert_int_equal(frame->linked_address, 0x2fff);

	assert_int_equal(next_sample(samples)->mode, XP_MODE_IDLE);
	assert_null(next_frame(samples));

	assert_int_equal(next_sample(samples)->domain, 2);
	frame = next_frame(samples);
	assert_int_equal(frame->mode, XP_MODE_USER);
	assert_null(frame->image);
	assert_null(frame->symbol);

	assert_non_null(next_sample(samples));
	assert_string_equal(next_frame(samples)->symbol, "bad\\x1bname");
	assert_null(next_sample(samples));
	assert_null(next_sample(samples));
	assert_null(next_frame(samples));
	xp_samples_close(samples);
}

static unsigned int count_samples(const struct xp_report_options *options)
{
	struct xp_samples *samples = xp_samples_open(options, &error);
	unsigned int count = 0;

	assert_non_null(samples);
	while (next_sample(samples))
		count++;
	xp_samples_close(samples);
	return count;
}

TEST(samples_are_filtered_by_domain_and_time)
{
	assert_int_equal(count_samples(NULL), 5);
	assert_int_equal(count_samples(&(struct xp_report_options){.domains = "all"}), 5);
	assert_int_equal(count_samples(&(struct xp_report_options){.domains = "1"}), 3);
	assert_int_equal(count_samples(&(struct xp_report_options){.time = "0.1,1"}), 2);
	assert_int_equal(count_samples(&(struct xp_report_options){.domains = "2,1", .time = "1,"}), 2);
	assert_null(xp_samples_open(&(struct xp_report_options){.domains = "web"}, &error));
	assert_int_equal(xp_error_code(&error), XP_ERROR_NOT_FOUND);
}

TEST(rows_come_with_the_most_samples_first)
{
	const struct xp_report_options options = {.keys = "domain,symbol", .images.kernels = kernels};
	struct xp_report *report = xp_report_open(&options, &error);
	const struct xp_row_info *row = xp_report_next_row(report);

	assert_int_equal(xp_report_totals(report).stored, 5);
	assert_int_equal(row->samples, 2);
	assert_float_equal(row->percent, 50, 1e-9);
	assert_int_equal(row->domain, 1);
	assert_string_equal(row->symbol, "leaf");
	assert_null(row->image);
	assert_string_equal(xp_report_next_row(report)->symbol, "bad\\x1bname");

	row = xp_report_next_row(report);
	assert_int_equal(row->domain, 2);
	assert_null(row->symbol);
	assert_null(xp_report_next_row(report));
	assert_string_equal(xp_report_next_row(report)->symbol, "leaf");
	xp_report_close(report);
}

static void assert_refused(struct xp_report_options options, enum xp_error_code code, enum xp_option option)
{
	assert_null(xp_report_open(&options, &error));
	assert_int_equal(xp_error_code(&error), code);
	assert_int_equal(xp_error_option(&error), option);
	assert_null(xp_report_open(&options, NULL));
}

/* The caller frees it. */
static char *text_of(struct xp_report *report)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_non_null(report);
	assert_true(xp_report_write(report, out, &error));
	fclose(out);
	return text;
}

TEST(each_view_is_the_report_that_a_new_reading_gives)
{
	static const struct xp_report_options wanted[] = {
		{.keys = "domain"},
		{.callers = "leaf", .domains = "1"},
		{.keys = "vcpu,image", .domains = "2"},
		{.keys = "mode,symbol", .children = true},
		{.keys = "domain,process", .max_rows = 1},
		{.callees = "net::send"},
		{0},
	};
	struct xp_views *views = xp_views_open(&(struct xp_report_options){.images.kernels = kernels}, &error);

	for (size_t i = 0; i < sizeof(wanted) / sizeof(*wanted); i++) {
		struct xp_report_options options = wanted[i];

		options.format = XP_FORMAT_BRIEF;
		options.images.kernels = kernels;

		struct xp_report *report = xp_report_open(&options, &error);
		char *expected = text_of(report);
		char *found = text_of(xp_views_report(views, &wanted[i], &error));

		assert_string_equal(found, expected);
		free(found);
		free(expected);
		xp_report_close(report);

		/* A refusal leaves the views as they were. */
		assert_null(xp_views_report(views, &(struct xp_report_options){.callers = "none"}, &error));
		assert_null(xp_views_report(views, &(struct xp_report_options){.domains = "9"}, &error));
		assert_contains(error.message, "no domain '9'");
		assert_null(xp_views_report(views, &(struct xp_report_options){.keys = "line"}, &error));
		assert_contains(error.message, "the keys of a view are");
	}
	xp_views_close(views);
}

TEST(an_error_has_a_code_and_names_the_option_and_no_flag)
{
	assert_refused((struct xp_report_options){.input = "missing"}, XP_ERROR_NOT_FOUND, XP_OPTION_NONE);
	assert_refused((struct xp_report_options){.input = "System.map"}, XP_ERROR_BAD_DATA, XP_OPTION_NONE);
	assert_refused((struct xp_report_options){.domains = "9"}, XP_ERROR_NOT_FOUND, XP_OPTION_NONE);
	assert_refused((struct xp_report_options){.format = 99}, XP_ERROR_UNSUPPORTED, XP_OPTION_NONE);
	assert_refused((struct xp_report_options){.time = "3"}, XP_ERROR_INVALID, XP_OPTION_TIME);
	assert_refused((struct xp_report_options){.keys = ","}, XP_ERROR_INVALID, XP_OPTION_KEYS);
	assert_string_equal(error.message, "`keys` needs at least one key, such as domain or symbol");
}

TEST(a_long_message_leaves_its_code_whole)
{
	char name[3000];

	memset(name, '\033', sizeof(name) - 1);
	name[sizeof(name) - 1] = 0;
	assert_refused((struct xp_report_options){.keys = name}, XP_ERROR_INVALID, XP_OPTION_KEYS);
	assert_in_range(strlen(error.message), 1000, sizeof(error.message) - 3);
	assert_null(strchr(error.message, '\033'));
}

static void print_notice(void *out, const struct xp_notice *notice)
{
	fprintf(out, "%s %d %s;", notice->kind, notice->severity, notice->subject);
	assert_true(strlen(notice->text) > strlen(notice->kind));
}

TEST(a_notice_has_a_kind_a_severity_and_a_subject)
{
	char told[200] = "";
	FILE *out = fmemopen(told, sizeof(told), "w");
	const struct xp_report_options options = {.notices = {.notice = print_notice, .context = out}};

	xp_report_close(xp_report_open(&options, &error));
	fclose(out);
	assert_string_equal(told, "kernel-unnamed 1 1;guest-programs-unnamed 1 2;");
}

TEST(options_of_a_later_release_work_until_a_new_field_is_set)
{
	struct {
		struct xp_report_options known;
		uint64_t added;
	} later = {0};
	struct xp_report *report = xp_report_open_sized(&later.known, &error, sizeof(later));

	assert_non_null(report);
	xp_report_close(report);
	later.added = 1;
	assert_null(xp_report_open_sized(&later.known, &error, sizeof(later)));
	assert_int_equal(xp_error_code(&error), XP_ERROR_UNSUPPORTED);
}

TEST(the_options_of_exits_are_found_behind_a_longer_report)
{
	const struct {
		struct xp_report_options known;
		uint64_t added;
		const char *vendor;
		uint64_t cpu_hz;
	} later = {.known.input = "trace", .vendor = "zilog"};
	/* A window of one CPU, with one record of a run state. */
	const uint32_t words[] = {0x2001f003, 0, 16, 0x90021011, 1, 0, 0x10000};
	FILE *trace = fopen("trace", "w");

	fwrite(words, sizeof(words), 1, trace);
	fclose(trace);
	assert_false(xp_write_exits_sized((const struct xp_exits_options *)&later, stdout, &error, sizeof(later),
					  sizeof(later.known) + sizeof(later.added)));
	unlink("trace");
	assert_contains(error.message, "no vendor 'zilog'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_in_order_with_their_frames),
		cmocka_unit_test(samples_are_filtered_by_domain_and_time),
		cmocka_unit_test(rows_come_with_the_most_samples_first),
		cmocka_unit_test(each_view_is_the_report_that_a_new_reading_gives),
		cmocka_unit_test(an_error_has_a_code_and_names_the_option_and_no_flag),
		cmocka_unit_test(a_long_message_leaves_its_code_whole),
		cmocka_unit_test(a_notice_has_a_kind_a_severity_and_a_subject),
		cmocka_unit_test(options_of_a_later_release_work_until_a_new_field_is_set),
		cmocka_unit_test(the_options_of_exits_are_found_behind_a_longer_report),
	};

	return cmocka_run_group_tests(tests, make_files, remove_files);
}
