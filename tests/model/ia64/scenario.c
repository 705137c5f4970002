// SPDX-License-Identifier: GPL-2.0-only
/*
 * scenario itanium|itanium2|montecito passive|active|rival IMAGES OUT [EVENT]...
 * Runs the real recorder over the real hypervisor code on the PMU model, and leaves OUT/dom0.data and OUT/dom1.data.
 */
#include <err.h>

#include "oprofile/daemon/daemon.h"
#include "linux.h"

/* As tests/model/ia64/image.s is linked. */
#define XEN_TEXT 0xf000000004000000UL
#define KERNEL_TEXT 0xa000000100000000UL
enum { ROUNDS = 1000, UNIT = 370000 };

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

	check(used < XP_COUNT(paths) && xp_join_path(paths[used], directory, name, &error));
	return paths[used++];
}

/* 60/30/10 in each layer; within a function, a quarter in slot 0 of its first bundle and the rest in slot 2 of its
 * second. */
static void work(unsigned int cpu, struct domain *d)
{
	const uint64_t texts[] = {PROGRAM_BASE + 0x1000, KERNEL_TEXT, XEN_TEXT}, shares[] = {6, 3, 1};

	for (unsigned int mode = 0; mode < XP_COUNT(texts); mode++)
		for (size_t i = 0; i < XP_COUNT(shares); i++) {
			hardware_run(cpu, (struct place){d->vcpu[0], mode, texts[mode] + i * 0x1000, 0},
				     shares[i] * UNIT);
			hardware_run(cpu, (struct place){d->vcpu[0], mode, texts[mode] + i * 0x1000 + 16, 2},
				     3 * shares[i] * UNIT);
		}
}

static struct xp_recorder *begin(struct domain *d, const struct xp_record_options *options)
{
	linux_domain = d;

	struct xp_recorder *recorder = xp_recorder_open(options, &error);

	check(recorder && xp_recorder_start(recorder, &error));
	return recorder;
}

/* With no word of Xen in its settings. */
static void try_daemon(const char *out)
{
	struct xp_settings settings = {.values[XP_SET_SESSION_DIR] = (char *)out};
	const uint64_t began = xp_monotonic_ns();
	struct xp_daemon *daemon = xp_daemon_open(&settings, &(struct xp_notifier){0}, &error);

	printf("daemon after %lu ms: %s\n", (xp_monotonic_ns() - began) / 1000000, daemon ? "ready" : error.message);
	xp_daemon_close(daemon);
}

int main(int argc, const char **argv)
{
	if (argc < 5)
		errx(1, "usage: scenario itanium|itanium2|montecito passive|active|rival IMAGES OUT [EVENT]...");

	const bool active = !strcmp(argv[2], "active"), rival = !strcmp(argv[2], "rival");
	const char *images = argv[3], *out = argv[4];
	struct xp_record_options options = {.images.xen = path_of(images, "xen-syms"),
					    .own_kernel = path_of(images, "vmlinux")};
	struct xp_record_options host = options;
	char guest_image[PATH_MAX + 2];

	hardware_choose(!strcmp(argv[1], "itanium") ? ITANIUM : !strcmp(argv[1], "itanium2") ? ITANIUM2 : MONTECITO);

	struct domain *dom0 = model_boot(2), *guest = model_create_domain(1, 1, false);

	linux_program = path_of(images, "program");
	snprintf(guest_image, sizeof(guest_image), "1=%s", options.own_kernel);
	options.output = path_of(out, "dom1.data");
	host.output = path_of(out, "dom0.data");
	host.events = argv + 5;
	host.active = active ? "0,1" : "0";
	host.passive = active ? NULL : "1";
	host.images.kernels = (const char *const[]){guest_image, NULL};

	struct xp_recorder *recorders[] = {begin(dom0, &host), NULL};

	recorders[1] = active ? begin(guest, &options) : NULL;
	for (int round = 0; round < ROUNDS; round++) {
		work(0, dom0);
		work(1, guest);
		for (size_t i = 0; i <= active && round % 20 == 0; i++)
			check(xp_recorder_flush(recorders[i], &error));
		if (rival && round == ROUNDS / 2)
			try_daemon(out);
	}
	for (size_t i = 1 + active; i--;) {
		check(xp_recorder_stop(recorders[i], &error));
		xp_recorder_close(recorders[i]);
	}
	printf("contexts created for 2 CPUs: %u\n", linux_nr_contexts_created);
	if (rival)
		try_daemon(out);
	model_halt();
	return 0;
}
