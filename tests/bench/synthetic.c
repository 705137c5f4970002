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

enum { CPUS = 256, PAGES = 16, FUNCTION_SIZE = 256, PCS_PER_FUNCTION = 4, INSTRUCTION_SIZE = 5, PERIOD_NS = 1000000 };
enum { RING_SIZE = PAGES * XENOPROF_PAGE_SIZE, BURST = RING_SIZE / 2 / sizeof(struct xenoprof_sample) };

/* The host that is played, and the recorder's view of it. */
struct simulation {
	uint16_t nr_domains;
	uint64_t nr_symbols;
	uint64_t samples_left;
	struct xp_ring rings[UINT16_MAX]; /* that of domain 1 comes first */
	struct xp_sink sink;
	struct xp_domain_list list;
};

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
	const uint64_t bits = (uint64_t)nrand48(seed);
	const int nr_doublings = 64 - __builtin_clzll(symbols);
	const uint64_t lowest_rank = UINT64_C(1) << nrand48(seed) % nr_doublings;
	const uint64_t function = (lowest_rank + bits % lowest_rank) % symbols;
	const uint64_t instruction = (bits >> 24) % PCS_PER_FUNCTION;

	return KERNEL + function * FUNCTION_SIZE + instruction * INSTRUCTION_SIZE;
}

/* Append a sample as Xen does: one that would wrap goes to the start, behind a record of padding. */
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

/* Returns the id of the table that every domain's kernel has. */
static uint64_t emit_kernel(struct simulation *simulation)
{
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_FILE, "vmlinux");
	char name[32];

	if (!table)
		errx(1, "out of memory");
	for (uint64_t i = 0; i < simulation->nr_symbols; i++) {
		snprintf(name, sizeof(name), "function_%lu", i);
		xp_symtab_add(table, KERNEL + i * FUNCTION_SIZE, FUNCTION_SIZE, XP_LOCAL, name, NULL);
	}
	table->entry_hvm = KERNEL;
	return xp_emit_symtab(&simulation->sink, table);
}

static void add_domain(struct simulation *simulation, uint16_t domid, uint64_t table)
{
	const struct xenoprof_domain state = {
		.domid = domid,
		.role = XENOPROF_ROLE_PASSIVE,
		.type = XENOPROF_TYPE_HVM,
		.nr_vcpus = 1,
		.syscall_entry = KERNEL,
	};
	struct xp_ring *ring = &simulation->rings[domid - 1];

	ring->header = xp_alloc_array(PAGES + 1, XENOPROF_PAGE_SIZE);
	ring->id.nr_pages = PAGES;
	xp_emit_domain(&simulation->sink, &state, "", table);
	xp_intern(&simulation->list.ids, &domid, sizeof(domid));
	xp_push(&simulation->list.domains);
	if (xp_out_of_memory())
		errx(1, "out of memory");
}

/* One CPU runs one domain, until that domain's ring is half full. */
static void run_domain(struct simulation *simulation, uint16_t cpu, uint16_t domid, uint64_t round)
{
	const uint64_t nr_ticks = MIN(BURST, simulation->samples_left);

	for (uint64_t tick = 0; tick < nr_ticks; tick++) {
		struct xenoprof_sample sample = {
			.record = {.size = sizeof(sample),
				   .type = XENOPROF_RECORD_SAMPLE,
				   .mode = XENOPROF_MODE_KERNEL,
				   .domid = domid},
			.cpu = cpu,
			.root = (uint64_t)domid << 28,
		};

		sample.time = (round * BURST + tick) * PERIOD_NS + (uint64_t)nrand48(seed) % PERIOD_NS;
		sample.pc = choose_pc(simulation->nr_symbols);
		produce(&simulation->rings[domid - 1], sample);
	}
	simulation->samples_left -= nr_ticks;
}

/* The recorder's part. Returns the CPU seconds that it took. */
static double drain_rings(struct simulation *simulation)
{
	static const uint8_t event_ids[XENOPROF_MAX_EVENTS];
	struct xp_patch_names no_patches = {0};
	const struct xp_intake intake = {.sink = &simulation->sink,
					 .domains = &simulation->list,
					 .event_ids = event_ids,
					 .patch_names = &no_patches};
	const double start = cpu_seconds();
	struct xp_error error;

	for (uint16_t i = 0; i < simulation->nr_domains; i++) {
		xp_ring_mark(&simulation->rings[i]);
		xp_take_records(&simulation->rings[i], &intake);
	}
	if (!xp_writer_flush(simulation->sink.writer, &error) || !xp_writer_publish(simulation->sink.writer, &error))
		errx(1, "%s", error.message);
	return cpu_seconds() - start;
}

int main(int argc, char **argv)
{
	static struct simulation simulation;
	struct xp_error error;
	double seconds = 0;

	if (argc != 5)
		errx(1, "usage: synthetic FILE SAMPLES DOMAINS SYMBOLS");
	simulation.samples_left = strtoull(argv[2], NULL, 10);
	simulation.nr_domains = (uint16_t)strtoul(argv[3], NULL, 10);
	simulation.nr_symbols = strtoull(argv[4], NULL, 10);
	simulation.sink.writer = xp_writer_open(argv[1], &error);
	if (!simulation.sink.writer)
		errx(1, "%s", error.message);

	const uint64_t table = emit_kernel(&simulation);
	const uint16_t nr_cpus = MIN(CPUS, simulation.nr_domains);

	for (uint16_t i = 0; i < simulation.nr_domains; i++)
		add_domain(&simulation, i + 1, table);
	for (uint64_t round = 0; simulation.samples_left; round++) {
		for (uint16_t cpu = 0; cpu < nr_cpus; cpu++)
			run_domain(&simulation, cpu, (uint16_t)((round * nr_cpus + cpu) % simulation.nr_domains + 1),
				   round);
		seconds += drain_rings(&simulation);
	}
	if (printf("%f %d\n", seconds, simulation.nr_domains * (PAGES + 1) * XENOPROF_PAGE_SIZE / 1024) < 0)
		return 1;
	return 0;
}
