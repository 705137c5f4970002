// SPDX-License-Identifier: GPL-2.0-or-later
/* What is written is read back; and of a cut or corrupt file, all that is sound and nothing else. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "host/host.h"
#include "recording/format.h"
#include "output/formats.h"
#include "unit.h"

enum { CHUNKS = 4, PER_CHUNK = 25, SAMPLES = CHUNKS * PER_CHUNK };

static char path[] = "/tmp/xenoprof-test-XXXXXX";
static struct xp_buffer whole;
static struct xp_site sites[SAMPLES];
static struct xp_error error;

static void make_site(struct xp_site *site, unsigned int *seed)
{
	*site = (struct xp_site){
		.domain = (uint16_t)(rand_r(seed) % 3), .mode = (uint8_t)(rand_r(seed) % 3), .flags = XP_HAS_TASK};
	site->pid = site->tid = (uint32_t)rand_r(seed) % 4;
	for (int frames = 1 + rand_r(seed) % 5; frames; frames--)
		xp_site_add(site, site->mode, (uint64_t)rand_r(seed) << rand_r(seed) % 64);
}

static int write_recording(__attribute__((unused)) void **state)
{
	unsigned int seed = 1;

	close(mkstemp(path));
	unlink(path);

	struct xp_writer *writer = xp_writer_open(path, &error);

	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_HOST, .texts = {"test"}});
	for (uint64_t i = 0; i < SAMPLES; i++) {
		make_site(&sites[i], &seed);
		xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_TASK,
							.task = {i, sites[i].pid, i % 4, i % 3},
							.texts = {"name"}});
		xp_write_sample(writer, &(struct xp_sample){.time = i, .cpu = (uint16_t)(i % 7)}, &sites[i]);
		if ((i + 1) % PER_CHUNK == 0)
			xp_writer_flush(writer, &error);
	}
	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_COMPLETE});

	const bool ok = xp_writer_publish(writer, &error) && xp_put_path(&whole, path, SIZE_MAX / 2);

	xp_writer_close(writer);
	return !ok;
}

static int remove_recording(__attribute__((unused)) void **state)
{
	xp_buffer_free(&whole);
	return unlink(path);
}

static void replace_file(const void *bytes, size_t size)
{
	const int fd = open(path, O_WRONLY | O_TRUNC);

	assert_int_equal(write(fd, bytes, size), size);
	close(fd);
}

/* Every sample that comes out must be one that went in. */
static struct xp_reader_summary read_back(const void *bytes, size_t size)
{
	struct xp_host host = {0};
	const struct xp_reader_visitor visitor = xp_host_visitor(&host);
	const struct xp_batch *batch;

	replace_file(bytes, size);

	struct xp_reader *reader = xp_reader_open(path, &visitor, &(struct xp_notifier){0}, &error);

	assert_non_null(reader);
	while (xp_reader_next(reader, XP_EVERY_CHUNK, &batch, &error) && batch)
		xp_each (sample, &batch->samples) {
			const struct xp_site *written = &sites[sample->time];

			assert_int_equal(sample->cpu, sample->time % 7);
			assert_memory_equal(xp_batch_site(batch, sample->site), written,
					    XP_SITE_HEAD + written->nr_frames * sizeof(uint64_t));
		}

	const struct xp_reader_summary summary = *xp_reader_summary(reader);

	xp_reader_close(reader);
	xp_host_free(&host);
	return summary;
}

TEST(a_whole_file_comes_back_whole)
{
	const struct xp_reader_summary summary = read_back(whole.data, whole.size);

	assert_true(summary.stored == SAMPLES && summary.is_complete && !summary.damaged);
}

TEST(any_prefix_is_a_recording)
{
	uint64_t stored = 0;

	for (size_t size = sizeof(struct xp_file_header); size < whole.size; size++) {
		const struct xp_reader_summary summary = read_back(whole.data, size);

		assert_true(summary.stored >= stored && summary.stored % PER_CHUNK == 0 && !summary.is_complete);
		stored = summary.stored;
	}
	assert_int_equal(stored, SAMPLES);
}

TEST(a_flipped_bit_costs_one_chunk_at_most_and_is_noticed)
{
	for (size_t at = sizeof(struct xp_file_header); at < whole.size; at++) {
		whole.data[at] ^= 1U << at % 8;

		const struct xp_reader_summary summary = read_back(whole.data, whole.size);

		assert_true(summary.damaged && summary.stored >= SAMPLES - PER_CHUNK);
		whole.data[at] ^= 1U << at % 8;
	}
}

TEST(a_chunk_of_an_unknown_kind_is_passed_over)
{
	struct xp_chunk_header header = {.magic = XP_CHUNK_MAGIC, .kind = 99, .stored_size = 4};
	struct xp_buffer longer = {0};

	header.header_crc = xp_header_crc(&header);
	xp_put(&longer, whole.data, sizeof(struct xp_file_header));
	xp_put(&longer, &header, sizeof(header));
	xp_put(&longer, "news", 4);
	xp_put(&longer, whole.data + sizeof(struct xp_file_header), whole.size - sizeof(struct xp_file_header));

	const struct xp_reader_summary summary = read_back(longer.data, longer.size);

	assert_true(summary.stored == SAMPLES && !summary.damaged);
	xp_buffer_free(&longer);
}

/* The payload is changed before it is packed, so that every checksum is right. */
static void forge(struct xp_buffer *out, unsigned int *seed)
{
	struct xp_chunk_header header;
	uint8_t raw[8192], packed[8192];

	xp_put(out, whole.data, sizeof(struct xp_file_header));
	for (size_t at = sizeof(struct xp_file_header); at < whole.size;) {
		memcpy(&header, whole.data + at, sizeof(header));
		assert_int_equal(
			ZSTD_decompress(raw, sizeof(raw), whole.data + at + sizeof(header), header.stored_size),
			header.raw_size);
		at += sizeof(header) + header.stored_size;
		for (int changes = rand_r(seed) % 3; changes; changes--)
			raw[(size_t)rand_r(seed) % header.raw_size] =
				(uint8_t)(rand_r(seed) % 2 ? rand_r(seed) : rand_r(seed) % 11);
		header.kind = rand_r(seed) % 20 ? header.kind : XP_CHUNK_SYMBOLS;
		header.stored_size = (uint32_t)ZSTD_compress(packed, sizeof(packed), raw, header.raw_size, 1);
		header.payload_crc = xp_crc(packed, header.stored_size);
		header.header_crc = xp_header_crc(&header);
		xp_put(out, &header, sizeof(header));
		xp_put(out, packed, header.stored_size);
	}
}

TEST(forged_contents_are_reported_without_harm)
{
	FILE *out = tmpfile();
	unsigned int seed = 2;

	for (int round = 0; round < 900; round++) {
		struct xp_buffer forged = {0};

		forge(&forged, &seed);
		replace_file(forged.data, forged.size);

		struct xp_report *report = xp_report_open(
			&(struct xp_report_options){
				.input = path, .format = round % 3, .keys = "domain,process,mode,symbol"},
			&error);

		assert_true(report && xp_report_write(report, out, &error) &&
			    xp_report_totals(report).stored <= SAMPLES);
		xp_report_close(report);
		xp_buffer_free(&forged);
	}
	fclose(out);
}

/* Write the facts as a recording of their own, and read it into the host. */
static void pass_through_file(const struct xp_fact *facts, size_t count, struct xp_host *host)
{
	const struct xp_reader_visitor visitor = xp_host_visitor(host);

	unlink(path);

	struct xp_writer *writer = xp_writer_open(path, &error);

	assert_non_null(writer);
	for (size_t i = 0; i < count; i++)
		xp_write_fact(writer, &facts[i]);
	assert_true(xp_writer_publish(writer, &error));
	xp_writer_close(writer);

	struct xp_reader *reader = xp_reader_open(path, &visitor, NULL, &error);

	assert_non_null(reader);
	assert_false(xp_reader_summary(reader)->damaged);
	xp_reader_close(reader);
}

TEST(a_note_keeps_its_kind_subject_domain_and_count)
{
	const struct xp_raw_notice full = XP_NOTICE(SYMBOLS_UNREADABLE, .subject = "/boot/vmlinuz", XP_OF_DOMAIN(7),
						    .count = 300, .text = "Full.");
	const struct xp_raw_notice of_dom0 = XP_NOTICE(TASKS_LOST, XP_OF_DOMAIN(0), .text = "Of dom0.");
	const struct xp_raw_notice bare = XP_NOTICE(TASKS_LOST, .text = "Bare.");
	const struct xp_fact facts[] = {xp_notice_fact(&full), xp_notice_fact(&of_dom0), xp_notice_fact(&bare),
					xp_notice_fact(&full)};
	struct xp_host host = {0};

	pass_through_file(facts, XP_COUNT(facts), &host);
	assert_int_equal(host.notes.entries.count, 3);

	const struct xp_raw_notice first = xp_host_notice(&host, 0);
	const struct xp_raw_notice second = xp_host_notice(&host, 1);
	const struct xp_raw_notice third = xp_host_notice(&host, 2);

	assert_int_equal(first.kind, XP_NOTICE_SYMBOLS_UNREADABLE);
	assert_string_equal(first.text, "Full.");
	assert_string_equal(first.subject, "/boot/vmlinuz");
	assert_true(first.has_domain && first.domain == 7 && first.count == 300);
	assert_true(second.has_domain && second.domain == 0);
	assert_true(third.kind == XP_NOTICE_TASKS_LOST && !third.subject && !third.has_domain && !third.count);
	xp_host_free(&host);
}

TEST(of_the_notes_with_no_kind_only_that_of_shared_trace_buffers_gets_one)
{
	static const char shared[] =
		"Another program read Xen's trace buffers meanwhile, so exits may be missing or wrongly timed.";
	const struct xp_fact facts[] = {
		{.kind = XP_FACT_NOTE, .texts = {shared}},
		{.kind = XP_FACT_NOTE, .texts = {"Something else about trace buffers."}},
		{.kind = XP_FACT_NOTE, .texts = {shared, "a-kind-of-a-later-release"}},
	};
	struct xp_host host = {0};

	pass_through_file(facts, XP_COUNT(facts), &host);
	assert_int_equal(host.notes.entries.count, 3);
	assert_int_equal(xp_host_notice(&host, 0).kind, XP_NOTICE_TRACE_SHARED);
	assert_string_equal(xp_host_notice(&host, 0).text, shared);
	assert_int_equal(xp_host_notice(&host, 1).kind, XP_NOTICE_OTHER);
	assert_int_equal(xp_host_notice(&host, 2).kind, XP_NOTICE_OTHER);
	xp_host_free(&host);
}

TEST(nothing_is_published_after_a_failed_allocation)
{
	struct xp_buffer after = {0};

	replace_file("earlier", strlen("earlier"));

	struct xp_writer *writer = xp_writer_open(path, &error);

	xp_write_sample(writer, &(struct xp_sample){0}, &sites[0]);
	xp_mark_out_of_memory();
	assert_false(xp_writer_publish(writer, &error));
	assert_int_equal(xp_error_code(&error), XP_ERROR_NO_MEMORY);
	assert_true(xp_take_out_of_memory());

	/* The fact that may be missing stays missing when the mark is cleared. */
	assert_false(xp_writer_publish(writer, &error));
	xp_take_out_of_memory();
	xp_writer_close(writer);
	assert_true(xp_put_path(&after, path, SIZE_MAX / 2));
	assert_string_equal(xp_buffer_text(&after), "earlier");
	xp_buffer_free(&after);
}

TEST(a_published_file_grows_no_more_after_a_failed_allocation)
{
	struct stat status;

	unlink(path);

	struct xp_writer *writer = xp_writer_open(path, &error);

	assert_true(xp_writer_publish(writer, &error));
	xp_mark_out_of_memory();
	xp_writer_check_memory(writer);
	xp_take_out_of_memory();

	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_STARTED});
	xp_write_sample(writer, &(struct xp_sample){0}, &sites[0]);
	xp_write_chunk(writer, XP_CHUNK_TRACE, &whole);
	assert_false(xp_writer_flush(writer, &error));
	xp_take_out_of_memory();
	xp_writer_close(writer);
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_size, sizeof(struct xp_file_header));
}

TEST(a_script_with_no_file_named_uses_the_default)
{
	static const char line[] = "5 1 2 3 kernel ffffffff81000010\n";
	char directory[] = "/tmp/xenoprof-test-XXXXXX";
	char printed[256] = "";
	FILE *text = tmpfile();
	FILE *out = fmemopen(printed, sizeof(printed), "w");

	assert_non_null(mkdtemp(directory));
	assert_int_equal(chdir(directory), 0);
	assert_false(xp_is_recording(NULL));
	assert_false(xp_write_script(NULL, out, NULL, &error));
	assert_int_equal(xp_error_code(&error), XP_ERROR_NOT_FOUND);

	fputs(line, text);
	assert_int_equal(fseek(text, 0, SEEK_SET), 0);
	assert_true(xp_import_script(text, "text", NULL, &error));
	assert_true(xp_is_recording(NULL) && xp_is_recording(XP_DEFAULT_FILE));
	assert_true(xp_write_script(NULL, out, NULL, &error));
	fclose(out);
	fclose(text);
	assert_contains(printed, line);
	assert_int_equal(chdir("/"), 0);
	assert_true(xp_remove_tree(directory, &error));
}

static void a_share_of_any_size_is_written_as_its_number(void **state)
{
	char text[32];

	(void)state;
	assert_string_equal(xp_format_real(text, -12.34567), "-12.3457");
	assert_string_equal(xp_format_real(text, xp_percent(UINT64_MAX, 1)), "1844674407370955161600");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_file_comes_back_whole),
		cmocka_unit_test(any_prefix_is_a_recording),
		cmocka_unit_test(a_flipped_bit_costs_one_chunk_at_most_and_is_noticed),
		cmocka_unit_test(a_chunk_of_an_unknown_kind_is_passed_over),
		cmocka_unit_test(forged_contents_are_reported_without_harm),
		cmocka_unit_test(a_note_keeps_its_kind_subject_domain_and_count),
		cmocka_unit_test(of_the_notes_with_no_kind_only_that_of_shared_trace_buffers_gets_one),
		cmocka_unit_test(nothing_is_published_after_a_failed_allocation),
		cmocka_unit_test(a_published_file_grows_no_more_after_a_failed_allocation),
		cmocka_unit_test(a_script_with_no_file_named_uses_the_default),
		cmocka_unit_test(a_share_of_any_size_is_written_as_its_number),
	};

	return cmocka_run_group_tests(tests, write_recording, remove_recording);
}
