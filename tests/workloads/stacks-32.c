// SPDX-License-Identifier: GPL-2.0-or-later
/* A 32-bit program that needs no libc. It works by itself, in system calls through the vDSO, and in signal handlers. */
#include <stdint.h>

enum { TURNS = 60000000, CALLS = 300000 };
/* The numbers of i386 Linux. */
enum { EXIT = 1, GETPID = 20, KILL = 37, RT_SIGACTION = 174, SIGUSR1 = 10, SA_SIGINFO = 4, AT_SYSINFO = 32 };

#define APART __attribute__((noinline, used))
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static uintptr_t vsyscall;

static APART long call(long number, long first, long second)
{
	__asm__ volatile("call *%5" : "+a"(number) : "b"(first), "c"(second), "d"(0), "S"(8), "m"(vsyscall) : "memory");
	return number;
}

static APART void work(void)
{
	for (int turn = TURNS; turn; turn--)
		KEEP_FRAME();
}

static APART void in_kernel(void)
{
	for (int i = 0; i < CALLS; i++)
		call(GETPID, 0, 0);
}

static APART void handler(void)
{
	work();
	KEEP_FRAME();
}

/* Linux builds one frame for a handler that wants SA_SIGINFO, and another for one that does not. */
static inline __attribute__((always_inline)) void signal_self(uintptr_t flags)
{
	const uintptr_t action[5] = {(uintptr_t)handler, flags};

	call(RT_SIGACTION, SIGUSR1, (long)action);
	call(KILL, call(GETPID, 0, 0), SIGUSR1);
	KEEP_FRAME();
}

static APART void old_signal(void)
{
	signal_self(0);
}

static APART void new_signal(void)
{
	signal_self(SA_SIGINFO);
}

static APART void huge(void)
{
	char room[100000];

	work();
	__asm__ volatile("" : : "r"(room) : "memory");
}

static APART void run(void)
{
	work();
	huge();
	in_kernel();
	old_signal();
	new_signal();
	KEEP_FRAME();
}

/* Its "return address" is argc. Behind argv and the environment comes the auxiliary vector. */
void _start(uintptr_t first_argument);
void _start(uintptr_t first_argument)
{
	const uintptr_t *next = &first_argument;

	__asm__("" : "+r"(next));
	for (int list = 0; list < 2; list++)
		while (*next++)
			continue;
	while (next[0] != AT_SYSINFO)
		next += 2;
	vsyscall = next[1];
	run();
	call(EXIT, 0, 0);
	KEEP_FRAME();
}
