// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls Xen as our own tools never would, from a guest of the rig; and asks it for figures, from dom0. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/xenctrl.h"
#include "source/xen/device.h"
#include "source/xen/ring.h"

#include <xen/sched.h>
#include <xen/sys/privcmd.h>

#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "line %d: %s is false", __LINE__, #condition))

enum { RING_PAGES = 64, RING_BYTES = (RING_PAGES + 1) * XENOPROF_PAGE_SIZE, POISON = 0x5a, LAST_TRIED_OP = 63 };

static struct {
	struct xenoprof_op op;
	uint64_t frames[2];
} request __attribute__((aligned(XENOPROF_PAGE_SIZE)));

static long hypercall(unsigned int number, unsigned int cmd, void *argument)
{
	static int privcmd = -1;
	privcmd_hypercall_t call = {number, {cmd, (uintptr_t)argument}};

	if (privcmd < 0)
		EXPECT((privcmd = open("/dev/xen/privcmd", O_RDWR)) >= 0 && !mlockall(MCL_CURRENT));
	return ioctl(privcmd, IOCTL_PRIVCMD_HYPERCALL, &call) < 0 ? -errno : 0;
}

/* The answer is left in request.op. */
static long call(unsigned int cmd, struct xenoprof_op op)
{
	request.op = op;
	request.op.version = XENOPROF_ABI_VERSION;
	return hypercall(__HYPERVISOR_xenoprof_op, cmd, &request);
}

static struct xenoprof_info info(void)
{
	EXPECT(!call(XENOPROF_OP_get_info, (struct xenoprof_op){0}));
	return request.op.u.info;
}

static void spin(double seconds)
{
	for (const uint64_t end = xp_monotonic_ns() + (uint64_t)(seconds * 1e9); xp_monotonic_ns() < end;)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

static void expect_refusals(bool active)
{
	const struct xenoprof_info own = info(), least = {.domid = own.domid, .nr_vcpus = own.nr_vcpus};

	EXPECT(active ? own.role == XENOPROF_ROLE_ACTIVE && !own.nr_cpus : !memcmp(&own, &least, sizeof(own)));
	for (unsigned int cmd = 0; cmd <= LAST_TRIED_OP; cmd++) {
		if (cmd == XENOPROF_OP_get_info ||
		    (active && cmd >= XENOPROF_OP_get_domain && cmd <= XENOPROF_OP_detach))
			continue;

		const long result = call(cmd, (struct xenoprof_op){.u.domain = {.domid = own.domid}});

		EXPECT(result == (cmd < XENOPROF_OP_get_info || cmd > XENOPROF_OP_get_vcpu ? -EOPNOTSUPP : -EPERM));
		EXPECT(hypercall(__HYPERVISOR_xenoprof_op, cmd, NULL) < 0);
	}
	for (uint16_t domid = 0; active && domid < 4; domid++) {
		EXPECT(call(XENOPROF_OP_get_domain, (struct xenoprof_op){.u.domain.domid = domid}) ||
		       request.op.u.domain.domid == own.domid);
		for (unsigned int cmd = XENOPROF_OP_attach; domid != own.domid && cmd <= XENOPROF_OP_detach; cmd++)
			EXPECT(call(cmd, (struct xenoprof_op){
						 .u.ring = {.domid = domid ? domid : XENOPROF_DOMID_IDLE}}) == -EPERM);
	}
}

static int lend_ring(struct xp_ring *ring)
{
	struct xenoprof_info own;
	struct xp_error error;
	const int device = xp_device_open(&own, &error);

	if (device < 0 || !xp_device_claim(device, &error) ||
	    !xp_ring_open(ring, device, (struct xenoprof_ring_id){.nr_pages = RING_PAGES}, &error))
		errx(1, "%s", error.message);
	EXPECT(!ioctl(device, XENOPROF_IOC_LEND, 1));
	return device;
}

struct inspection {
	uint16_t domid;
	unsigned int in_xen;
};

static void inspect(void *context, const struct xenoprof_sample *sample)
{
	struct inspection *seen = context;

	EXPECT(sample->record.domid == seen->domid && sample->record.mode != XENOPROF_MODE_IDLE);
	EXPECT(!sample->nr_frames && sample->cpu == sample->record.vcpu);
	seen->in_xen += sample->record.mode == XENOPROF_MODE_XEN;
}

static void watch(double seconds)
{
	struct inspection seen = {info().domid, 0};
	struct xp_ring ring;

	lend_ring(&ring);
	for (const uint64_t end = xp_monotonic_ns() + (uint64_t)(seconds * 1e9); xp_monotonic_ns() < end; info()) {
		xp_ring_mark(&ring);
		EXPECT(xp_ring_drain(&ring, inspect, &seen));
	}
	EXPECT(seen.in_xen > 20);
}

static bool is_poison(const volatile uint8_t *bytes, size_t size)
{
	while (size && bytes[size - 1] == POISON)
		size--;
	return !size;
}

static void expect_no_late_write(void)
{
	struct xp_ring ring;
	const int device = lend_ring(&ring);

	spin(0.5);
	EXPECT(ring.header->stored && ring.header->attached);
	xp_ring_recall(&ring, device);
	EXPECT(!ring.header->attached);
	memset(ring.header, POISON, RING_BYTES);
	spin(1);
	EXPECT(is_poison((uint8_t *)ring.header, RING_BYTES));
}

static void vandalise(double seconds)
{
	struct xp_ring ring;
	const int device = lend_ring(&ring);
	volatile uint32_t *words = (volatile uint32_t *)ring.header;
	unsigned int seed = 1;

	for (const uint64_t end = xp_monotonic_ns() + (uint64_t)(seconds * 1e9); xp_monotonic_ns() < end;) {
		for (int i = 0; i < 100; i++)
			words[(unsigned int)rand_r(&seed) % (sizeof(*ring.header) / sizeof(*words))] =
				(uint32_t)rand_r(&seed) << (i % 3);
		ring.header->tail = ring.header->head - (uint32_t)rand_r(&seed) % RING_BYTES;
		call(XENOPROF_OP_get_info + (unsigned int)rand_r(&seed) % 12,
		     (struct xenoprof_op){.u.ring.domid = (uint16_t)(rand_r(&seed) % 4)});
		if (rand_r(&seed) % 50 == 0)
			EXPECT(!ioctl(device, XENOPROF_IOC_LEND, 0) && !ioctl(device, XENOPROF_IOC_LEND, 1));
	}
}

static void shut_down(unsigned int reason)
{
	hypercall(__HYPERVISOR_sched_op, SCHEDOP_shutdown, &(sched_shutdown_t){reason});
}

/* For PVH, where the kernel's frame numbers are the guest's. Without the driver, nothing lends the pages again. */
static void soft_reset(void)
{
	static volatile union {
		struct xenoprof_ring_header header;
		uint8_t bytes[2 * XENOPROF_PAGE_SIZE];
	} pages __attribute__((aligned(XENOPROF_PAGE_SIZE)));
	const uint16_t domid = info().domid;
	const int map = open("/proc/self/pagemap", O_RDONLY);

	EXPECT(pread(map, request.frames, sizeof(request.frames),
		     (off_t)((uintptr_t)&pages / XENOPROF_PAGE_SIZE * 8)) == sizeof(request.frames));
	for (size_t i = 0; i < XP_COUNT(request.frames); i++)
		request.frames[i] &= (UINT64_C(1) << 55) - 1;
	EXPECT(!call(XENOPROF_OP_attach, (struct xenoprof_op){.u.ring = {.domid = domid, .nr_pages = 1}}));
	while (!pages.header.stored)
		pages.header.tail = pages.header.head;

	shut_down(SHUTDOWN_soft_reset);

	const bool let_go = !pages.header.attached;

	for (size_t i = 0; i < sizeof(pages); i++)
		pages.bytes[i] = POISON;
	for (const uint64_t end = info().now + XP_NS_PER_SECOND; info().now < end;)
		continue;
	shut_down(let_go && is_poison(pages.bytes, sizeof(pages)) ? SHUTDOWN_poweroff : SHUTDOWN_crash);
}

/* The driver passes a perfmon command on for the holder of the claim alone, and x86's Xen has none. */
static void expect_perfmon_forwarded(void)
{
	struct xenoprof_ioc_call call = {.op.u.perfmon = {XENOPROF_PFM_GET_FEATURES, 1}};
	struct xenoprof_info own;
	struct xp_error error;
	const int device = xp_device_open(&own, &error);

	EXPECT(!xp_device_call(device, XENOPROF_OP_arch, &call, NULL) && call.result == -EPERM && !call.op.error);
	EXPECT(xp_device_claim(device, &error));
	EXPECT(!xp_device_call(device, XENOPROF_OP_arch, &call, NULL) && call.op.error == XENOPROF_ERR_UNSUPPORTED);
}

static void await_samples(uint64_t count)
{
	do {
		usleep(1000);
		EXPECT(!call(XENOPROF_OP_get_cpu, (struct xenoprof_op){0}));
	} while (request.op.u.cpu.taken < count);
	EXPECT(!call(XENOPROF_OP_stop, (struct xenoprof_op){0}));
}

static void repin(xc_interface *xen, uint32_t domid, unsigned int times)
{
	xc_cpumap_t cpus = xc_cpumap_alloc(xen);

	for (unsigned int i = 0; i < times; i++, usleep(2000))
		for (unsigned int vcpu = 0; vcpu < 2; vcpu++) {
			cpus[0] = (uint8_t)(1U << ((i + vcpu) % 2));
			EXPECT(!xc_vcpu_setaffinity(xen, domid, (int)vcpu, cpus, cpus, XEN_VCPUAFFINITY_HARD));
		}
	free(cpus);
}

static unsigned int await_shutdown(xc_interface *xen, uint32_t domid)
{
	xc_domaininfo_t domain = {0};

	for (int tries = 0; !(domain.flags & XEN_DOMINF_shutdown); tries++, usleep(100000))
		EXPECT(tries < 600 && xc_domain_getinfolist(xen, domid, 1, &domain) == 1 && domain.domain == domid);
	return domain.flags >> XEN_DOMINF_shutdownshift & XEN_DOMINF_shutdownmask;
}

/* xl cannot soft-reset a PVH guest, so this does the part that is Xen's. */
static void grant_soft_reset(xc_interface *xen, uint32_t domid)
{
	EXPECT(await_shutdown(xen, domid) == SHUTDOWN_soft_reset);
	EXPECT(!xc_domain_pause(xen, domid) && !xc_domain_soft_reset(xen, domid) && !xc_domain_unpause(xen, domid));
	EXPECT(await_shutdown(xen, domid) == SHUTDOWN_poweroff);
}

static void print_trace_mask(const struct xp_xenctrl *xc)
{
	struct xen_sysctl call = {.cmd = XEN_SYSCTL_tbuf_op, .u.tbuf_op.cmd = XEN_SYSCTL_TBUFOP_get_info};

	EXPECT(!xc->sysctl(xc->handle, &call));
	printf("%x\n", call.u.tbuf_op.evt_mask);
}

/* The questions go through the running Xen's own library. The two actions need a Xen of the release that is linked. */
static bool ask_toolstack(const char *what, uint32_t domid, unsigned int times)
{
	struct xp_xenctrl xc;
	xc_domaininfo_t domain;

	EXPECT(xp_xenctrl_open(&xc, NULL));
	if (!strcmp(what, "free-pages"))
		printf("%" PRIu64 "\n", xc.host.free_pages);
	else if (!strcmp(what, "cpu-time") && xc.domain_getinfolist(xc.handle, domid, 1, &domain) == 1 &&
		 domain.domain == domid)
		printf("%" PRIu64 "\n", domain.cpu_time);
	else if (!strcmp(what, "trace-mask"))
		print_trace_mask(&xc);
	else if (!strcmp(what, "repin"))
		repin(xc_interface_open(NULL, NULL, 0), domid, times);
	else if (!strcmp(what, "grant-soft-reset"))
		grant_soft_reset(xc_interface_open(NULL, NULL, 0), domid);
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "", *word = argc > 2 ? argv[2] : "0";
	const unsigned int times = argc > 3 ? (unsigned int)strtoul(argv[3], NULL, 10) : 1;
	const double number = strtod(word, NULL);

	if (!strcmp(what, "refusals"))
		for (unsigned int i = 0; i < times; i++)
			expect_refusals(!strcmp(word, "active"));
	else if (!strcmp(what, "watch"))
		watch(number);
	else if (!strcmp(what, "returned"))
		expect_no_late_write();
	else if (!strcmp(what, "vandalise"))
		vandalise(number);
	else if (!strcmp(what, "soft-reset"))
		soft_reset();
	else if (!strcmp(what, "perfmon"))
		expect_perfmon_forwarded();
	else if (!strcmp(what, "state"))
		printf("state %u\n", info().state);
	else if (!strcmp(what, "await-samples"))
		await_samples((uint64_t)number);
	else if (!ask_toolstack(what, (uint32_t)number, times))
		errx(1, "cannot do '%s %s'", what, word);
	return 0;
}
