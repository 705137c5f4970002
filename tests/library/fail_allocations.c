// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes each allocation of a call fail in turn: the library's own, and those of libc and of the libraries it uses.
 *
 *   fail-allocations report|diff|exits|waits|samples|opreport INPUT [FORMAT [KEYS [SYMFS [KERNEL]]]]
 *
 * Each time the call must give XP_ERROR_NO_MEMORY, or else the same output and notices as with no failure. It must not
 * crash, exit, print, or leave a block or a descriptor behind. Each trial is a child, so that a crash can be named.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xenoprof.h>

enum { MAX_OUTPUT = 1 << 20, MAX_FAULTS = 10, MAX_DESCRIPTORS = 64 };

/* A child's exit status. None is 0 or 1, so that a library's own exit() shows. */
enum outcome { REFUSED = 10, UNHARMED, WRONG_OUTPUT, WRONG_ERROR, LEAKED, LEFT_OPEN };

/* glibc's own allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static long nr_calls, nr_blocks;
static long first_failing, last_failing; /* numbers of calls, from 1 */

static const void *failed_caller; /* of the first call that failed, if that was malloc() */

static const char *task;
static struct xp_report_options options;
static char expected[MAX_OUTPUT], output[MAX_OUTPUT];

static bool should_fail(void)
{
	nr_calls++;
	if (nr_calls < first_failing || nr_calls > last_failing)
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	if (block)
		nr_blocks++;
	return block;
}

void *malloc(size_t size)
{
	if (!should_fail())
		return counted(__libc_malloc(size));
	if (nr_calls == first_failing)
		failed_caller = __builtin_return_address(0);
	return NULL;
}

void *calloc(size_t count, size_t size)
{
	return should_fail() ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
	if (!block)
		return malloc(size);
	return should_fail() ? NULL : __libc_realloc(block, size ? size : 1);
}

void free(void *block)
{
	if (block)
		nr_blocks--;
	__libc_free(block);
}

static void print_notice(void *out, const struct xp_notice *notice)
{
	fprintf(out, "%s: %s\n", notice->kind, notice->text);
}

static bool write_report(FILE *out, struct xp_error *error)
{
	struct xp_report *report = xp_report_open(&options, error);

	if (!report)
		return false;

	const bool ok = xp_report_write(report, out, error);

	xp_report_close(report);
	return ok;
}

static bool write_views(FILE *out, struct xp_error *error)
{
	const struct xp_report_options wanted[] = {{.keys = "domain"},
						   {.callers = "shapes::Circle::spin", .domains = "1"}};
	struct xp_views *views = xp_views_open(&options, error);
	bool ok = views;

	for (size_t i = 0; ok && i < sizeof(wanted) / sizeof(*wanted); i++) {
		struct xp_report *report = xp_views_report(views, &wanted[i], error);

		ok = report && xp_report_write(report, out, error);
	}
	xp_views_close(views);
	return ok;
}

static bool write_frames(struct xp_samples *samples, FILE *out, struct xp_error *error)
{
	const struct xp_frame_info *frame;

	while (xp_samples_next_frame(samples, &frame, error)) {
		if (!frame)
			return true;
		fprintf(out, "  %s %s:%u\n", frame->symbol ? frame->symbol : "?", frame->file ? frame->file : "?",
			frame->line);
	}
	return false;
}

static bool write_each_sample(struct xp_samples *samples, FILE *out, struct xp_error *error)
{
	const struct xp_sample_info *sample;

	while (xp_samples_next(samples, &sample, error)) {
		if (!sample)
			return true;
		fprintf(out, "%s %s\n", sample->event, sample->process ? sample->process : "?");
		if (!write_frames(samples, out, error))
			return false;
	}
	return false;
}

static bool write_samples(FILE *out, struct xp_error *error)
{
	struct xp_samples *samples = xp_samples_open(&options, error);

	if (!samples)
		return false;

	const bool ok = write_each_sample(samples, out, error);

	xp_samples_close(samples);
	return ok;
}

/* For opreport and opannotate, KEYS has the letters of the flags. */
static bool write_opreport(FILE *out, struct xp_error *error)
{
	const char *flags = options.keys ? options.keys : "";
	const struct xp_opreport_options opreport = {
		.session_dir = options.input,
		.root = options.images.symfs,
		.symbols = strchr(flags, 'l'),
		.details = strchr(flags, 'd'),
		.callgraph = strchr(flags, 'c'),
		.debug_info = strchr(flags, 'g'),
		.xml = strchr(flags, 'X'),
		.source = strchr(flags, 's') != NULL,
		.assembly = strchr(flags, 'a') != NULL,
		.notices = options.notices,
	};

	if (opreport.source || opreport.assembly)
		return xp_write_opannotate(&opreport, out, error);
	return xp_write_opreport(&opreport, out, error);
}

static bool run_task(FILE *out, struct xp_error *error)
{
	if (!strcmp(task, "report") || options.callers || options.children)
		return write_report(out, error);
	if (!strcmp(task, "views"))
		return write_views(out, error);
	if (!strcmp(task, "annotate"))
		return xp_write_annotation(&options, options.keys, out, error);
	if (!strcmp(task, "names"))
		return xp_write_named_samples(&options, out, error);
	if (!strcmp(task, "diff"))
		return xp_write_diff(&options, options.input, out, error);
	if (!strcmp(task, "exits"))
		return xp_write_exits(&(struct xp_exits_options){.report = options}, out, error);
	if (!strcmp(task, "waits"))
		return xp_write_waits(&(struct xp_waits_options){.report = options}, out, error);
	if (!strcmp(task, "samples"))
		return write_samples(out, error);
	return write_opreport(out, error);
}

/* Run the task with those calls failing. Afterwards nr_calls and nr_blocks are of the task alone. */
static bool run(long first, long last, char text[MAX_OUTPUT], size_t *size, struct xp_error *error)
{
	static char buffer[BUFSIZ];
	FILE *out = fmemopen(text, MAX_OUTPUT, "w");

	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	options.notices = (struct xp_notice_listener){.notice = print_notice, .context = out};
	nr_calls = 0;
	nr_blocks = 0;
	first_failing = first;
	last_failing = last;

	const bool ok = run_task(out, error);
	const long left_behind = nr_blocks;

	last_failing = 0;
	*size = (size_t)ftell(out);
	fclose(out);
	nr_blocks = left_behind;
	return ok;
}

static int count_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			count++;
	return count;
}

/* libdw then drops the unit that it was adding, with its table of abbreviations. No caller can free that. */
static bool failed_in_tsearch(void)
{
	Dl_info caller;

	return dladdr(failed_caller, &caller) && caller.dli_sname && strstr(caller.dli_sname, "tsearch");
}

static enum outcome trial(long first, long last, size_t expected_size)
{
	const int nr_descriptors = count_descriptors();
	struct xp_error error;
	size_t size;
	const bool ok = run(first, last, output, &size, &error);

	if (ok && (size != expected_size || memcmp(output, expected, size) != 0))
		return WRONG_OUTPUT;
	if (!ok && (xp_error_code(&error) != XP_ERROR_NO_MEMORY || strcmp(error.message, "out of memory") != 0))
		return WRONG_ERROR;
	if (nr_blocks > 0 && !failed_in_tsearch())
		return LEAKED;
	if (count_descriptors() != nr_descriptors)
		return LEFT_OPEN;
	return ok ? UNHARMED : REFUSED;
}

/* NULL if all was well. */
static const char *fault_of_trial(long first, long last, size_t expected_size, long *nr_refused)
{
	const int messages = memfd_create("messages", 0);
	const pid_t child = fork();
	int status;

	if (!child) {
		dup2(messages, STDOUT_FILENO);
		dup2(messages, STDERR_FILENO);
		_exit(trial(first, last, expected_size));
	}
	waitpid(child, &status, 0);

	const bool has_printed = lseek(messages, 0, SEEK_END) > 0;

	close(messages);
	if (!WIFEXITED(status))
		return "a crash";
	if (has_printed)
		return "it printed";
	switch (WEXITSTATUS(status)) {
	case REFUSED:
		++*nr_refused;
		return NULL;
	case UNHARMED:
		return NULL;
	case WRONG_OUTPUT:
		return "success, with other output";
	case WRONG_ERROR:
		return "another error";
	case LEAKED:
		return "a leak";
	case LEFT_OPEN:
		return "a descriptor left open";
	default:
		return "it exited";
	}
}

/* NULL for one that is absent or empty. */
static const char *argument(int argc, char **argv, int index)
{
	return index < argc && *argv[index] ? argv[index] : NULL;
}

static enum xp_format format_named(const char *name)
{
	static const char *const names[] = {"table", "json",  "folded", "csv",	  "html",
					    "pprof", "trace", "brief",	"firefox"};

	for (size_t format = 0; name && format < sizeof(names) / sizeof(*names); format++)
		if (!strcmp(name, names[format]))
			return (enum xp_format)format;
	return XP_FORMAT_TABLE;
}

int main(int argc, char **argv)
{
	const char *const kernels[] = {argument(argc, argv, 6), NULL};
	struct xp_error error;
	size_t size;
	long nr_refused = 0;
	int nr_faults = 0;

	if (argc < 3)
		return 2;
	task = argv[1];
	options.input = argv[2];
	options.format = format_named(argument(argc, argv, 3));
	options.keys = argument(argc, argv, 4);
	options.images = (struct xp_images){.symfs = argument(argc, argv, 5), .kernels = kernels};
	options.children = !strcmp(task, "children");
	options.callers = strcmp(task, "callers") != 0 ? NULL : "shapes::Circle::spin";

	/* Twice, since the first time libraries allocate what they keep for good. */
	for (int i = 0; i < 2; i++)
		if (!run(0, 0, expected, &size, &error)) {
			printf("with no failure: %s\n", error.message);
			return 1;
		}

	const long total = nr_calls;

	for (long call = 1; call <= total && nr_faults < MAX_FAULTS; call++) {
		/* Memory may come back at once, or never. */
		const char *once = fault_of_trial(call, call, size, &nr_refused);
		const char *for_good = call % 8 == 1 ? fault_of_trial(call, total * 2, size, &nr_refused) : NULL;

		if (once || for_good) {
			printf("allocation %ld%s: %s\n", call, once ? "" : " and all after it", once ? once : for_good);
			nr_faults++;
		}
	}
	printf("%ld allocations, %ld refusals, %d faults\n", total, nr_refused, nr_faults);
	return nr_faults || !nr_refused;
}
