// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * synthetic FILE SAMPLES DOMAINS SYMBOLS: plays Xen on a host of 256 CPUs, and has the recorder's own code take its
 * rings to a file. Prints the recorder's CPU seconds, and the KiB of the rings.
 *
 * Each domain has one vCPU and a kernel of that many functions, of which a few are hot. In each round every CPU runs
 * one domain, until its ring is half full, which is when Xen wakes the reader.
 */
#include <err.h>
#include <time.h>

#include "source/xen/intake.h"

#define KERNEL UINT64_C(0xffffffff81000000)

enum { CPUS = 256, PAGES = 16, FUNCTION_SIZE = 256, PCS_PER_FUNCTION = 4, PERIOD_NS = 1000000 };
enum { RING_SIZE = PAGES * XENOPROF_PAGE_SIZE, BURST = RING_SIZE / 2 / sizeof(struct xenoprof_sample) };

static unsigned short seed[3] = {1};

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Zipf's law: each doubling of the rank gets an equal share. */
static uint64_t choose_pc(uint64_t symbols)
{
	const uint64_t bits = (uint64_t)nrand48(seed), least = UINT64_C(1)
							       << nrand48(seed) % (64 - __builtin_clzll(symbols));

	return KERNEL + (least + bits % least) % symbols * FUNCTION_SIZE + (bits >> 24) % PCS_PER_FUNCTION * 5;
}

static void produce(struct xp_ring *ring, struct xenoprof_sample sample)
{
	uint8_t *data = (uint8_t *)ring->header + XENOPROF_PAGE_SIZE;
	const uint32_t room = RING_SIZE - ring->header->head % RING_SIZE;

	if (room < sizeof(sample)) {
		memcpy(data + RING_SIZE - room, &(struct xenoprof_record){.size = (uint16_t)room},
		       sizeof(sample.record));
		ring->header->head += room;
	}
	memcpy(data + ring->header->head % RING_SIZE, &sample, sizeof(sample));
	ring->header->head += sizeof(sample);
}

static void describe(struct xp_sink *output, struct xp_domain_list *list, uint16_t domains, uint64_t symbols)
{
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_FILE, "vmlinux");
	char name[32];

	for (uint64_t i = 0; table && i < symbols; i++) {
		snprintf(name, sizeof(name), "function_%lu", i);
		xp_symtab_add(table, KERNEL + i * FUNCTION_SIZE, FUNCTION_SIZE, XP_LOCAL, name, NULL);
	}
	if (!table)
		errx(1, "out of memory");
	table->entry_hvm = KERNEL;

	const uint64_t id = xp_emit_symtab(output, table);

	for (uint16_t domid = 1; domid <= domains; domid++) {
		xp_emit_domain(output,
			       &(struct xenoprof_domain){.domid = domid,
							 .role = XENOPROF_ROLE_PASSIVE,
							 .type = XENOPROF_TYPE_HVM,
							 .nr_vcpus = 1,
							 .syscall_entry = KERNEL},
			       "", id);
		if (xp_intern(&list->ids, &domid, sizeof(domid)) == XP_NONE || !xp_push(&list->domains))
			errx(1, "out of memory");
	}
}

int main(int argc, char **argv)
{
	static struct xp_ring rings[UINT16_MAX];
	static const uint8_t events[XENOPROF_MAX_EVENTS];
	struct xp_error error = {"usage: synthetic FILE SAMPLES DOMAINS SYMBOLS"};
	struct xp_sink output = {.writer = argc == 5 ? xp_writer_open(argv[1], &error) : NULL};
	struct xp_domain_list list = {0};

	if (!output.writer)
		errx(1, "%s", error.message);

	const uint16_t domains = (uint16_t)strtoul(argv[3], NULL, 10), cpus = MIN(CPUS, domains);
	const uint64_t symbols = strtoull(argv[4], NULL, 10);
	double spent = 0;

	for (uint16_t i = 0; i < domains; i++) {
		if (!(rings[i].header = calloc(PAGES + 1, XENOPROF_PAGE_SIZE)))
			errx(1, "out of memory");
		rings[i].id.nr_pages = PAGES;
	}
	describe(&output, &list, domains, symbols);

	for (uint64_t left = strtoull(argv[2], NULL, 10), round = 0; left; round++) {
		for (uint16_t cpu = 0; cpu < cpus; cpu++)
			for (uint64_t tick = 0, index = (round * cpus + cpu) % domains; left && tick < BURST;
			     tick++, left--)
				produce(&rings[index],
					(struct xenoprof_sample){
						.record = {sizeof(struct xenoprof_sample), XENOPROF_RECORD_SAMPLE,
							   XENOPROF_MODE_KERNEL, (uint16_t)(index + 1), 0},
						.cpu = cpu,
						.time = (round * BURST + tick) * PERIOD_NS +
							(uint64_t)nrand48(seed) % PERIOD_NS,
						.pc = choose_pc(symbols),
						.root = (index + 1) << 28,
					});
		spent -= cpu_seconds();
		for (uint16_t i = 0; i < domains; i++) {
			xp_ring_mark(&rings[i]);
			xp_take_records(&rings[i], &(struct xp_intake){&output, &list, 0, events, NULL});
		}
		if (!xp_writer_flush(output.writer, &error) || !xp_writer_publish(output.writer, &error))
			errx(1, "%s", error.message);
		spent += cpu_seconds();
	}
	return printf("%f %d\n", spent, domains * (PAGES + 1) * XENOPROF_PAGE_SIZE / 1024) < 0;
}
