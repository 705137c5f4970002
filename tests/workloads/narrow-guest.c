// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A 32-bit guest, PV or PVH, that profiles itself: by plain hypercalls, and then by multicalls.
 * It powers off if all went well, and otherwise says that it has crashed.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "xenoprof_abi.h"

#define NOTE(type, value) ".long 4, 2f - 1f, " #type "\n.asciz \"Xen\"\n1: " value "\n2: .balign 4\n"

/* The notes: loader, Xen's version, PAE, and PVH's entry. A PV guest gets its start_info in esi. */
__asm__(".pushsection .note.Xen, \"a\", @note\n.balign 4\n" NOTE(8, ".asciz \"generic\"") NOTE(5, ".asciz \"xen-3.0\"")
		NOTE(9, ".asciz \"yes\"")
			NOTE(18, ".long pvh_start") ".popsection\n"
						    ".lcomm stack, 8192\n"
						    ".globl _start\n"
						    "pvh_start: xor %esi, %esi\n"
						    "_start: mov $stack + 8192, %esp; push %esi; call guest_main");

enum { MULTICALL = 13, SCHED_OP = 29, XENOPROF_OP = 31, SCHEDOP_SHUTDOWN = 2, POWER_OFF = 0, CRASH = 3 };
enum { XEN_EPERM = 1, XEN_EOPNOTSUPP = 95, WANTED_SAMPLES = 20 };

/* Xen's, as a 32-bit guest has them. */
struct start_info {
	uint32_t before[17];
	const uint32_t *machine_frames;
};

struct multicall_entry {
	uint32_t op;
	int32_t result;
	uint32_t args[6];
};

static const struct start_info *pv;
static bool by_multicall;

static struct {
	struct xenoprof_op op;
	uint64_t frames[2];
} request;

static volatile union {
	struct xenoprof_ring_header header;
	uint8_t pages[2][XENOPROF_PAGE_SIZE];
} ring __attribute__((aligned(XENOPROF_PAGE_SIZE)));

static int32_t hypercall(uint32_t number, uintptr_t first, uintptr_t second)
{
	if (pv)
		__asm__ volatile("int $0x82" : "+a"(number), "+b"(first), "+c"(second)::"memory");
	else
		__asm__ volatile("vmmcall" : "+a"(number), "+b"(first), "+c"(second)::"memory");
	return (int32_t)number;
}

static void shut_down(uint32_t reason)
{
	hypercall(SCHED_OP, SCHEDOP_SHUTDOWN, (uintptr_t)&reason);
}

static void expect(bool condition)
{
	if (!condition)
		shut_down(CRASH);
}

static int32_t call(uint32_t cmd)
{
	struct multicall_entry entry = {XENOPROF_OP, 1, {cmd, (uintptr_t)&request}};

	request.op.version = XENOPROF_ABI_VERSION;
	if (!by_multicall)
		return hypercall(XENOPROF_OP, cmd, (uintptr_t)&request);
	expect(!hypercall(MULTICALL, (uintptr_t)&entry, 1));
	return entry.result;
}

static uint64_t frame_of(const volatile void *page)
{
	const uintptr_t number = (uintptr_t)page / XENOPROF_PAGE_SIZE;

	return pv ? pv->machine_frames[number] : number;
}

static void profile_self(void)
{
	const volatile struct xenoprof_sample *first = (const volatile void *)ring.pages[1];

	expect(!call(XENOPROF_OP_get_info) && request.op.u.info.role == XENOPROF_ROLE_ACTIVE);

	const struct xenoprof_ring_id id = {.domid = request.op.u.info.domid, .nr_pages = 1};

	expect(call(XENOPROF_OP_stop) == -XEN_EPERM && call(0) == -XEN_EOPNOTSUPP);
	ring.header.head = ring.header.tail = 0;
	ring.header.stored = 0;
	request.op.u.ring = id;
	request.frames[0] = frame_of(ring.pages[0]);
	request.frames[1] = frame_of(ring.pages[1]);
	expect(!call(XENOPROF_OP_attach));
	while (ring.header.stored < WANTED_SAMPLES)
		continue;
	expect(first->record.domid == id.domid);

	request.op.u.ring = (struct xenoprof_ring_id){.domid = id.domid};
	expect(!call(XENOPROF_OP_detach) && !ring.header.attached);
}

__attribute__((used)) static void guest_main(const struct start_info *start)
{
	pv = start;
	profile_self();
	by_multicall = true;
	profile_self();
	shut_down(POWER_OFF);
}
