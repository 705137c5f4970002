// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Programs whose code is hard to name. Each spends MS of CPU time in one function.
 *
 *     odd-programs plain MS | orphan MS | memfd MS | clock MS | wait MS
 *     odd-programs jit|late-jit|reused-jit|unlisted-jit MS | bpf MS
 */
#include <fcntl.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef HOT
#define HOT hot
#endif
#define APART __attribute__((noinline))

enum { NR_INSTRUCTIONS = 3000 };

static clock_t ticks;

APART static void HOT(void)
{
	for (const clock_t end = clock() + ticks; clock() < end;)
		for (volatile int i = 0; i < 300000; i++)
			continue;
}

/* Say that it is there, and work when a line comes. */
APART static void *work_when_told(void *unused)
{
	puts("ready");
	fflush(stdout);
	getchar();
	HOT();
	exit(unused != NULL);
}

static void run_from_memory(char *ms)
{
	const int copy = memfd_create("in-memory", MFD_CLOEXEC);
	const int self = open("/proc/self/exe", O_RDONLY);

	while (sendfile(copy, self, NULL, 1 << 20) > 0)
		continue;
	fexecve(copy, (char *[]){"odd-programs", "plain", ms, NULL}, environ);
	exit(1);
}

static void read_the_clock(void)
{
	for (const clock_t end = clock() + ticks; clock() < end;)
		for (int i = 0; i < 10000; i++)
			time(NULL);
}

static void list_code(const void *code, size_t size, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "a");

	fprintf(map, "%lx %zx %s\n", (unsigned long)code, size, name);
	fclose(map);
}

/* Each name may be NULL. */
static void run_generated(const char *name_before, const char *name_after)
{
	/* mov $1000000, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const unsigned char loop[] = {0xb9, 0x40, 0x42, 0x0f, 0x00, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
	void *code = mmap((void *)0x10000000, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	memcpy(code, loop, sizeof(loop));
	if (name_before)
		list_code(code, sizeof(loop), name_before);
	for (const clock_t end = clock() + ticks; clock() < end;)
		((void (*)(void))code)();
	if (name_after)
		list_code(code, sizeof(loop), name_after);
}

/* It is attached to nothing. */
static void run_bpf(const char *name)
{
	static struct bpf_insn code[NR_INSTRUCTIONS] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1}};
	static char packet[64];
	union bpf_attr attr;

	for (int i = 1; i < NR_INSTRUCTIONS - 1; i++)
		code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3};
	code[NR_INSTRUCTIONS - 1].code = BPF_JMP | BPF_EXIT;
	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insn_cnt = NR_INSTRUCTIONS;
	attr.insns = (unsigned long)code;
	attr.license = (unsigned long)"GPL";
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);

	const int program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));

	if (program < 0)
		exit(1);
	puts("ready");
	fflush(stdout);
	getchar();
	for (const clock_t end = clock() + ticks; clock() < end;) {
		memset(&attr, 0, sizeof(attr));
		attr.test.prog_fd = (unsigned int)program;
		attr.test.data_in = (unsigned long)packet;
		attr.test.data_size_in = sizeof(packet);
		attr.test.repeat = 1000;
		syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr));
	}
	close(program);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		return 2;
	ticks = strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	if (!strcmp(argv[1], "plain")) {
		HOT();
	} else if (!strcmp(argv[1], "wait")) {
		work_when_told(NULL);
	} else if (!strcmp(argv[1], "orphan")) {
		pthread_create(&thread, NULL, work_when_told, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(argv[1], "memfd")) {
		run_from_memory(argv[2]);
	} else if (!strcmp(argv[1], "clock")) {
		read_the_clock();
	} else if (!strcmp(argv[1], "jit")) {
		run_generated("JS:*made up.js:1", NULL);
	} else if (!strcmp(argv[1], "late-jit")) {
		run_generated(NULL, "listed_late");
	} else if (!strcmp(argv[1], "unlisted-jit")) {
		run_generated(NULL, NULL);
	} else if (!strcmp(argv[1], "reused-jit")) {
		run_generated("first", NULL);
		run_generated("second", NULL);
	} else if (!strcmp(argv[1], "bpf")) {
		run_bpf("first");
		run_bpf("second");
	}
	return 0;
}
