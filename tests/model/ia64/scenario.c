// SPDX-License-Identifier: GPL-2.0-only
/*
 * scenario itanium|itanium2|montecito passive|active|rival IMAGES OUT [EVENT]...
 * Runs the real recorder over the real hypervisor code on the PMU model, and leaves OUT/dom0.data and OUT/dom1.data.
 */
#include <err.h>

#include "base/base.h"
#include "oprofile/control.h"
#include "linux.h"

/* As tests/model/ia64/image.s is linked. */
#define XEN_TEXT 0xf000000004000000UL
#define KERNEL_TEXT 0xa000000100000000UL
enum { FUNCTION_SIZE = 0x1000, BUNDLE_SIZE = 16 };
enum { ROUNDS = 1000, ROUNDS_PER_FLUSH = 20, UNIT = 370000 };

static struct xp_error error;

static void check(bool ok)
{
	if (!ok)
		errx(1, "%s", error.message);
}

static char *path_of(const char *directory, const char *name)
{
	static char paths[8][PATH_MAX];
	static size_t used;

	if (used == XP_COUNT(paths))
		errx(1, "too many paths");
	check(xp_join_path(paths[used], directory, name, &error));
	return paths[used++];
}

/*
 * Split the time 60/30/10 between three functions in each of user, kernel and Xen mode. Within a function, a quarter
 * is in slot 0 of its first bundle and the rest in slot 2 of its second.
 */
static void work(unsigned int cpu, struct domain *d)
{
	const uint64_t texts[] = {PROGRAM_BASE + FUNCTION_SIZE, KERNEL_TEXT, XEN_TEXT};
	const uint64_t shares[] = {6, 3, 1};

	for (unsigned int mode = 0; mode < XP_COUNT(texts); mode++)
		for (size_t i = 0; i < XP_COUNT(shares); i++) {
			struct place place = {
				.vcpu = d->vcpu[0], .mode = mode, .bundle = texts[mode] + i * FUNCTION_SIZE};

			hardware_run(cpu, place, shares[i] * UNIT);
			place.bundle += BUNDLE_SIZE;
			place.slot = 2;
			hardware_run(cpu, place, 3 * shares[i] * UNIT);
		}
}

static struct xp_recorder *start_recorder(struct domain *d, const struct xp_record_options *options)
{
	linux_domain = d;

	struct xp_recorder *recorder = xp_recorder_open(options, &error);

	check(recorder != NULL);
	check(xp_recorder_start(recorder, &error));
	return recorder;
}

static void finish_recorder(struct xp_recorder *recorder)
{
	check(xp_recorder_stop(recorder, &error));
	xp_recorder_close(recorder);
}

/* Open a daemon with no word of Xen in its settings, and say how that went. */
static void try_daemon(const char *session_dir)
{
	struct xp_settings *settings = xp_settings_open(false, &error);

	check(settings != NULL);
	check(xp_settings_set(settings, XP_SET_SESSION_DIR, session_dir, &error));

	const uint64_t start_ns = xp_monotonic_ns();
	struct xp_daemon *daemon = xp_daemon_open(settings, NULL, &error);
	const uint64_t elapsed_ms = (xp_monotonic_ns() - start_ns) / XP_NS_PER_MS;

	printf("daemon after %lu ms: %s\n", elapsed_ms, daemon ? "ready" : error.message);
	xp_daemon_close(daemon);
	xp_settings_close(settings);
}

static void choose_processor(const char *name)
{
	if (!strcmp(name, "itanium"))
		hardware_choose(ITANIUM);
	else if (!strcmp(name, "itanium2"))
		hardware_choose(ITANIUM2);
	else
		hardware_choose(MONTECITO);
}

int main(int argc, const char **argv)
{
	if (argc < 5)
		errx(1, "usage: scenario itanium|itanium2|montecito passive|active|rival IMAGES OUT [EVENT]...");

	const bool active = !strcmp(argv[2], "active");
	const bool rival = !strcmp(argv[2], "rival");
	const char *images = argv[3];
	const char *out = argv[4];
	struct xp_record_options options = {.images.xen = path_of(images, "xen-syms"),
					    .own_kernel = path_of(images, "vmlinux")};
	struct xp_record_options host = options;
	char guest_image[PATH_MAX + 2];

	choose_processor(argv[1]);

	struct domain *dom0 = model_boot(2);
	struct domain *guest = model_create_domain(1, 1, false);

	linux_program = path_of(images, "program");
	snprintf(guest_image, sizeof(guest_image), "1=%s", options.own_kernel);
	options.output = path_of(out, "dom1.data");
	host.output = path_of(out, "dom0.data");
	host.events = argv + 5;
	host.active = active ? "0,1" : "0";
	host.passive = active ? NULL : "1";
	host.images.kernels = (const char *const[]){guest_image, NULL};

	struct xp_recorder *host_recorder = start_recorder(dom0, &host);
	struct xp_recorder *guest_recorder = active ? start_recorder(guest, &options) : NULL;

	for (int round = 0; round < ROUNDS; round++) {
		work(0, dom0);
		work(1, guest);
		if (round % ROUNDS_PER_FLUSH == 0) {
			check(xp_recorder_flush(host_recorder, &error));
			if (guest_recorder)
				check(xp_recorder_flush(guest_recorder, &error));
		}
		if (rival && round == ROUNDS / 2)
			try_daemon(out);
	}
	if (guest_recorder)
		finish_recorder(guest_recorder);
	finish_recorder(host_recorder);
	printf("contexts created for 2 CPUs: %u\n", linux_nr_contexts_created);
	if (rival)
		try_daemon(out);
	model_halt();
	return 0;
}
