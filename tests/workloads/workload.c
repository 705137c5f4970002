// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * workload KIND SECONDS: programs whose profile is known beforehand. Built without frame pointers.
 * The seconds are of CPU time, so that a busy machine changes no count of samples.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <xen/xen.h>

#include <xen/sys/privcmd.h>
#include <xen/version.h>

/* Its own copy of the code, and placed alike, so that a turn of the loop costs the same in each. */
#define SEPARATE __attribute__((noinline, aligned(ALIGNMENT)))
#define BURN(turns) \
	for (unsigned long left = (turns); left; left--) \
	__asm__ volatile("" ::: "memory")

enum { ALIGNMENT = 256, UNIT = 50000, PAGE = 4096, NS_PER_MS = 1000000 };
enum { WALL = CLOCK_MONOTONIC_RAW, CPU = CLOCK_THREAD_CPUTIME_ID };

static uint64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

static uint64_t end_after(clockid_t clock, const char *seconds)
{
	return now_ns(clock) + (uint64_t)(strtod(seconds, NULL) * 1e9);
}

SEPARATE static void sixty(void)
{
	BURN(6UL * UNIT);
}

SEPARATE static void thirty(void)
{
	BURN(3UL * UNIT);
}

SEPARATE static void ten(void)
{
	BURN(UNIT);
}

static void split(void)
{
	for (int i = 0; i < 2; i++) {
		sixty();
		thirty();
		ten();
	}
}

SEPARATE static void callee(void)
{
	BURN(UNIT);
}

SEPARATE static void often(void)
{
	for (int i = 0; i < 3; i++)
		callee();
}

SEPARATE static void seldom(void)
{
	callee();
}

static void callers(void)
{
	for (int i = 0; i < 5; i++) {
		often();
		seldom();
	}
}

SEPARATE static void early(void)
{
	BURN(UNIT / 10);
}

SEPARATE static void late(void)
{
	BURN(UNIT / 10);
}

/* Half of each millisecond in each: a sampler in step with the clock would see only one. */
static void periodic(void)
{
	for (int i = 0; i < 100; i++)
		(now_ns(WALL) % NS_PER_MS < NS_PER_MS / 2 ? early : late)();
}

static int privcmd(void)
{
	static int device = -1;

	if (device < 0 && (device = open("/dev/xen/privcmd", O_RDWR | O_CLOEXEC)) < 0)
		err(1, "/dev/xen/privcmd");
	return device;
}

SEPARATE static void hypercalls(void)
{
	static xen_capabilities_info_t answer;
	privcmd_hypercall_t call = {__HYPERVISOR_xen_version, {XENVER_capabilities, (uintptr_t)answer}};
	static bool locked;
	const int device = privcmd();

	if (!locked && mlock(answer, sizeof(answer)))
		err(1, "mlock");
	locked = true;
	for (int i = 0; i < 100; i++)
		if (ioctl(device, IOCTL_PRIVCMD_HYPERCALL, &call) < 0)
			err(1, "hypercall");
}

/* Calls that the driver refuses at once, so that the short functions on the way to it get their samples. */
SEPARATE static void ioctls(void)
{
	const int device = privcmd();

	for (int i = 0; i < 1000; i++)
		if (ioctl(device, _IO('P', 0xff)) >= 0)
			errx(1, "privcmd took an unknown request");
}

static void kernel(void)
{
	static char bytes[1 << 16];

	/* Where it can, glibc's function does the work in the vDSO. */
	if (syscall(SYS_getrandom, bytes, sizeof(bytes), 0) < 0)
		err(1, "getrandom");
}

/* spin_with(fp, sp) burns time with those registers. It has no unwind table, so the frame pointer is all there is. */
void spin_with(const void *fp, const void *sp);
#ifdef __aarch64__
#define MAP_32BIT 0
__asm__(".pushsection .text\n"
	".type spin_with, %function\n"
	"spin_with:\n"
	"	mov x8, x29; mov x9, sp; mov x10, x30; mov x29, x0; mov sp, x1; mov x30, xzr; mov x2, 0x80000\n"
	"1:	subs x2, x2, 1; b.ne 1b\n"
	"	mov x29, x8; mov sp, x9; ret x10\n"
	".size spin_with, . - spin_with\n"
	".popsection");
#else
__asm__(".pushsection .text\n"
	".type spin_with, @function\n"
	"spin_with:\n"
	"	mov %rbp, %r8; mov %rsp, %r9; mov %rdi, %rbp; mov %rsi, %rsp; mov $500000, %ecx\n"
	"1:	dec %ecx; jnz 1b\n"
	"	mov %r8, %rbp; mov %r9, %rsp; ret\n"
	".size spin_with, . - spin_with\n"
	".popsection");
#endif

/* Frames that are unmapped, circular, across the end of a mapping, in Xen's own range, and below 4 GiB. */
static void bad_frames(void)
{
	static uintptr_t *page, *low;
	const size_t words = PAGE / sizeof(*page);

	if (!page) {
		page = mmap(NULL, 2UL * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		low = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT | MAP_POPULATE,
			   -1, 0);
		if (page == MAP_FAILED || low == MAP_FAILED || mprotect(page + words, PAGE, PROT_NONE))
			err(1, "mmap");
		page[8] = (uintptr_t)&page[8];
		page[9] = (uintptr_t)spin_with + 4;
	}
	spin_with(page + words + 8, page);
	spin_with(&page[8], page);
	spin_with(page + words - 1, page);
	spin_with((const void *)0xffff82d040200000, page);
	spin_with(page + words, page + words);
	spin_with(low + 1, low);
}

static void *spin_in_second_thread(void *seconds)
{
	pthread_setname_np(pthread_self(), "second");
	printf("%ld\n", syscall(SYS_gettid));
	for (const uint64_t end = end_after(CPU, seconds); now_ns(CPU) < end;)
		callers();
	return NULL;
}

/* Prints the ids of its two threads: of the one that is in split(), which is the process's, and then the other's. */
static int two_threads(char *seconds)
{
	pthread_t second;

	printf("%d ", getpid());
	if (pthread_create(&second, NULL, spin_in_second_thread, seconds))
		errx(1, "no second thread");
	for (const uint64_t end = end_after(CPU, seconds); now_ns(CPU) < end;)
		split();
	return pthread_join(second, NULL);
}

/* A million instructions, which an emulator gets through quickly. */
SEPARATE static void million(void)
{
	for (unsigned int left = 4000; left; left--)
		__asm__ volatile(".rept 248; nop; .endr");
}

/* Prints the nanoseconds that so many millions take. */
static int time_millions(const char *count)
{
	const uint64_t began = now_ns(WALL);

	for (unsigned long left = strtoul(count, NULL, 10); left; left--)
		million();
	return printf("%" PRIu64 "\n", now_ns(WALL) - began) < 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*turn)(void);
	} kinds[] = {{"split", split},	 {"callers", callers},	     {"periodic", periodic}, {"hypercalls", hypercalls},
		     {"kernel", kernel}, {"bad-frames", bad_frames}, {"ioctls", ioctls}};

	if (argc == 2 && !strcmp(argv[1], "where"))
		return printf("%lx %lx\n", (unsigned long)early / ALIGNMENT, (unsigned long)late / ALIGNMENT) < 0;
	if (argc == 3 && !strcmp(argv[1], "threads"))
		return two_threads(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "elapsed"))
		return time_millions(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "speed")) {
		unsigned long turns = 0;

		for (const uint64_t end = end_after(WALL, argv[2]); now_ns(WALL) < end; turns++)
			sixty();
		return printf("%lu\n", turns) < 0;
	}
	for (size_t i = 0; argc == 3 && i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		for (const uint64_t end = end_after(CPU, argv[2]); now_ns(CPU) < end;)
			kinds[i].turn();
		return 0;
	}
	errx(1, "usage: workload split|callers|periodic|hypercalls|ioctls|kernel|bad-frames|threads|speed SECONDS, "
		"workload elapsed MILLIONS, or workload where");
}
