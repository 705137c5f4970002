// SPDX-License-Identifier: GPL-2.0-or-later
/* stacks PART...: works for a fixed CPU time below each kind of frame that is hard to unwind. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

enum { WORK_US = 60000, TURNS = 200000, STACK_SIZE = 1 << 16 };

#define APART __attribute__((noinline, used))
/* Code behind a call keeps the compiler from making that a jump. */
#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

static APART void work(void)
{
	for (const clock_t end = clock() + WORK_US; clock() < end;)
		for (volatile int turn = TURNS; turn; turn--)
			continue;
}

/* Linux's copy of a stack ends at a page that was never touched. */
#define WITH_FRAME(name, size, callee) \
	static APART void name(void) \
	{ \
		char room[size]; \
		memset(room, 1, size); \
		KEEP(room); \
		callee(); \
		KEEP(room); \
	}

WITH_FRAME(large, 12000, work)
WITH_FRAME(huge_inner, 100000, work)
WITH_FRAME(huge, 1000000, huge_inner)
WITH_FRAME(small, 16, work)

/* With a frame of no fixed size as well, GCC finds the CFA by an expression. */
static APART void realigned(void)
{
	static volatile size_t size = 100;
	char aligned[64] __attribute__((aligned(64)));
	char *room = __builtin_alloca(size);

	KEEP(aligned);
	KEEP(room);
	work();
	KEEP(room);
}

/* As OpenSSL's assembly, which keeps the old stack pointer in its frame. And as ld.so's, which keeps it in rbx. */
void cfa_in_frame(void (*callee)(void));
void cfa_in_rbx(void (*callee)(void));
void spoil_rbx(void);
__asm__(".pushsection .text\n"
	".type cfa_in_frame, @function\n"
	"cfa_in_frame: .cfi_startproc\n"
	"	mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
	"	sub $200, %rsp; and $-64, %rsp; mov %rax, 40(%rsp)\n"
	"	.cfi_escape 0x0f, 5, 0x77, 40, 0x06, 0x23, 8\n"
	"	call *%rdi\n"
	"	mov 40(%rsp), %rsp; .cfi_def_cfa %rsp, 8\n"
	"	ret; .cfi_endproc; .size cfa_in_frame, . - cfa_in_frame\n"
	".type cfa_in_rbx, @function\n"
	"cfa_in_rbx: .cfi_startproc\n"
	"	push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
	"	mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
	"	sub $200, %rsp; and $-64, %rsp\n"
	"	call *%rdi\n"
	"	mov %rbx, %rsp; .cfi_def_cfa_register %rsp\n"
	"	pop %rbx; .cfi_adjust_cfa_offset -8\n"
	"	ret; .cfi_endproc; .size cfa_in_rbx, . - cfa_in_rbx\n"
	".type spoil_rbx, @function\n"
	"spoil_rbx: .cfi_startproc\n"
	"	push %r12; .cfi_adjust_cfa_offset 8; .cfi_offset %r12, -16\n"
	"	mov %rbx, %r12; .cfi_register %rbx, %r12\n"
	"	xor %ebx, %ebx; call work\n"
	"	mov %r12, %rbx; .cfi_restore %rbx\n"
	"	pop %r12; .cfi_adjust_cfa_offset -8\n"
	"	ret; .cfi_endproc; .size spoil_rbx, . - spoil_rbx\n"
	".popsection");

static APART void assembly(void)
{
	cfa_in_frame(work);
	cfa_in_rbx(spoil_rbx);
	KEEP(0);
}

/* The signal comes at its very first byte, so the byte before would name another function. */
void trap_at_start(void);
__asm__(".pushsection .text\n"
	".type before_trap, @function\n"
	"before_trap: .cfi_startproc; ret; .cfi_endproc; .size before_trap, 1\n"
	".type trap_at_start, @function\n"
	"trap_at_start: .cfi_startproc; ud2; ret; .cfi_endproc; .size trap_at_start, 3\n"
	".popsection");

static APART void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	work();
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

static APART void on_signal(int number)
{
	(void)number;
	trap_at_start();
	KEEP(0);
}

static APART void nested(void)
{
	sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
	raise(SIGUSR1);
	KEEP(0);
}

static APART void alternate(void)
{
	static char stack[STACK_SIZE];

	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
	sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
	trap_at_start();
	KEEP(0);
}

WITH_FRAME(in_coroutine, 16, work)

static APART void coroutine(void)
{
	static char stack[STACK_SIZE];
	ucontext_t outer, inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	inner.uc_link = &outer;
	makecontext(&inner, in_coroutine, 0);
	swapcontext(&outer, &inner);
}

static APART void *in_thread(void *argument)
{
	work();
	return argument;
}

static APART void thread(void)
{
	pthread_t id;

	if (!pthread_create(&id, NULL, in_thread, NULL))
		pthread_join(id, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = {
		{"small", small},	  {"large", large},	    {"huge", huge},
		{"realigned", realigned}, {"assembly", assembly},   {"nested", nested},
		{"alternate", alternate}, {"coroutine", coroutine}, {"thread", thread},
	};

	for (int i = 1; i < argc; i++)
		for (size_t part = 0; part < sizeof(parts) / sizeof(*parts); part++)
			if (!strcmp(argv[i], parts[part].name))
				parts[part].run();
	return 0;
}
