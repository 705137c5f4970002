// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program of release 0.1, which is compiled against that release's header and run on today's library.
 *
 *   released layout            print where each field lies
 *   released read FILE TEXT    call every function that reads
 *   released record FILE       call every function that records
 *
 * Each struct ends where an unmapped page begins, so a library that takes it to be longer crashes.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xenoprof.h>

#define GUARDED(type, ...) ((type *)guarded(&(type){__VA_ARGS__}, sizeof(type)))
#define FIELD(type, name) \
	printf("%s.%s %zu %zu\n", #type, #name, offsetof(struct type, name), \
	       sizeof(__typeof__(((struct type *)0)->name)))
#define CONSTANT(name) printf("%s %d\n", #name, name)

static struct xp_error *error;

static void *guarded(const void *value, size_t size)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE))
		abort();
	return memcpy(pages + page - size, value, size);
}

static void must(bool ok)
{
	if (ok)
		return;
	fprintf(stderr, "%s\n", error->message);
	exit(1);
}

static void print_notice(void *context, const char *text)
{
	printf("%s: %s\n", (const char *)context, text);
}

static void print_layout(void)
{
	FIELD(xp_error, message);
	FIELD(xp_listener, notice);
	FIELD(xp_listener, context);
	FIELD(xp_images, xen);
	FIELD(xp_images, kernels);
	FIELD(xp_images, guest_roots);
	FIELD(xp_images, symfs);
	FIELD(xp_record_options, output);
	FIELD(xp_record_options, hz);
	FIELD(xp_record_options, events);
	FIELD(xp_record_options, depth);
	FIELD(xp_record_options, guest_stacks);
	FIELD(xp_record_options, active);
	FIELD(xp_record_options, passive);
	FIELD(xp_record_options, omit_self);
	FIELD(xp_record_options, hide_xen);
	FIELD(xp_record_options, images);
	FIELD(xp_record_options, own_kernel);
	FIELD(xp_record_options, separate);
	FIELD(xp_record_options, cpu_ring_samples);
	FIELD(xp_record_options, vcpu_ring_samples);
	FIELD(xp_record_options, listener);
	FIELD(xp_record_options, source);
	FIELD(xp_record_options, children_only);
	FIELD(xp_record_options, introspect);
	FIELD(xp_record_options, exits);
	FIELD(xp_record_options, image_filter);
	FIELD(xp_totals, taken);
	FIELD(xp_totals, stored);
	FIELD(xp_totals, lost);
	FIELD(xp_totals, missed);
	FIELD(xp_report_options, input);
	FIELD(xp_report_options, format);
	FIELD(xp_report_options, keys);
	FIELD(xp_report_options, domains);
	FIELD(xp_report_options, time);
	FIELD(xp_report_options, max_rows);
	FIELD(xp_report_options, images);
	FIELD(xp_report_options, listener);
	FIELD(xp_report_options, colour);
	FIELD(xp_report_options, progress);
	FIELD(xp_opreport_options, session_dir);
	FIELD(xp_opreport_options, specs);
	FIELD(xp_opreport_options, separate);
	FIELD(xp_opreport_options, merge);
	FIELD(xp_opreport_options, symbols);
	FIELD(xp_opreport_options, details);
	FIELD(xp_opreport_options, callgraph);
	FIELD(xp_opreport_options, long_filenames);
	FIELD(xp_opreport_options, no_header);
	FIELD(xp_opreport_options, threshold);
	FIELD(xp_opreport_options, listener);
	FIELD(xp_opreport_options, addresses);
	FIELD(xp_opreport_options, debug_info);
	FIELD(xp_opreport_options, accumulated);
	FIELD(xp_opreport_options, reverse);
	FIELD(xp_opreport_options, global_percent);
	FIELD(xp_opreport_options, exclude_dependent);
	FIELD(xp_opreport_options, mangled);
	FIELD(xp_opreport_options, xml);
	FIELD(xp_opreport_options, sort);
	FIELD(xp_opreport_options, include_symbols);
	FIELD(xp_opreport_options, exclude_symbols);
	FIELD(xp_opreport_options, image_paths);
	FIELD(xp_opreport_options, root);
	CONSTANT(XP_SEPARATE_LIB);
	CONSTANT(XP_SEPARATE_KERNEL);
	CONSTANT(XP_SEPARATE_THREAD);
	CONSTANT(XP_SEPARATE_CPU);
	CONSTANT(XP_SEPARATE_DOMAIN);
	CONSTANT(XP_SOURCE_AUTO);
	CONSTANT(XP_SOURCE_XEN);
	CONSTANT(XP_SOURCE_POLL);
	CONSTANT(XP_SOURCE_LINUX);
	CONSTANT(XP_FORMAT_TABLE);
	CONSTANT(XP_FORMAT_JSON);
	CONSTANT(XP_FORMAT_FOLDED);
	CONSTANT(XP_FORMAT_CSV);
	CONSTANT(XP_FORMAT_HTML);
	CONSTANT(XP_FORMAT_PPROF);
	CONSTANT(XP_FORMAT_TRACE);
}

static void read_all(const char *input, const char *text_path)
{
	const struct xp_listener listener = {print_notice, "told"};
	const struct xp_report_options *options =
		GUARDED(struct xp_report_options, .input = input, .format = XP_FORMAT_CSV, .keys = "domain",
			.domains = "guest", .listener = listener);
	const struct xp_opreport_options *opreport =
		GUARDED(struct xp_opreport_options, .session_dir = input, .symbols = true,
			.include_symbols = "chacha_permute", .no_header = true, .root = "/");
	struct xp_report *report = xp_report_open(options, error);
	FILE *text = fopen(text_path, "r");

	must(report);
	must(xp_report_write(report, stdout, error));
	xp_report_close(report);
	must(xp_write_diff(options, input, stdout, error));
	must(xp_write_exits(GUARDED(struct xp_exits_options, {.input = input, .max_rows = 1}, "intel", 1000000000),
			    stdout, error));
	must(xp_write_opreport(opreport, stdout, error));
	must(xp_write_archive(options, "archive", error));
	must(xp_write_oparchive(opreport, "oparchive", error));
	must(xp_import_script(text, "the text", "imported.data", error));
	must(xp_is_recording("imported.data"));
	must(xp_write_script("imported.data", stdout, &listener, error));
	fclose(text);

	if (!xp_report_open(GUARDED(struct xp_report_options, .input = "missing.data"), error))
		printf("refused: %s\n", error->message);
}

static void record_all(const char *output)
{
	const struct xp_record_options *options =
		GUARDED(struct xp_record_options, .output = output, .source = XP_SOURCE_LINUX, .children_only = true);
	struct xp_recorder *recorder = xp_recorder_open(options, error);

	must(recorder);
	must(xp_recorder_start(recorder, error));
	must(xp_recorder_is_sampling(recorder));
	must(xp_recorder_step(recorder, -1, 0, error));
	must(xp_recorder_flush(recorder, error));
	must(xp_recorder_rotate(recorder, "second.data", error));
	/* The linux source has no other domains, so either answer will do. */
	xp_recorder_add_domains(recorder, options, error);
	/* NOLINTNEXTLINE(cert-env33-c): a fixed amount of work for it to sample. */
	must(system("i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done") == 0);
	must(xp_recorder_stop(recorder, error));
	xp_recorder_write_status(recorder, stdout);
	printf("stored %" PRIu64 "\n", xp_recorder_totals(recorder).stored);
	xp_recorder_close(recorder);
	xp_write_event_list(stdout);
	must(xp_write_diagnosis(stdout, false, error));
}

int main(int argc, char **argv)
{
	error = GUARDED(struct xp_error, "no error");
	if (argc == 2 && !strcmp(argv[1], "layout"))
		print_layout();
	else if (argc == 4 && !strcmp(argv[1], "read"))
		read_all(argv[2], argv[3]);
	else if (argc == 3 && !strcmp(argv[1], "record"))
		record_all(argv[2]);
	else
		return 2;
	return 0;
}
