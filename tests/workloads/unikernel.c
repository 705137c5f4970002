// SPDX-License-Identifier: GPL-2.0-or-later
/* A PV guest that is no Linux: it spins in a function two calls deep. Built with frame pointers. */
#define NOTE(type, text) ".long 4, 2f - 1f, " #type "\n.asciz \"Xen\"\n1: .asciz \"" text "\"\n2: .balign 4\n"

/* The notes say which loader and which Xen it is for. */
__asm__(".pushsection .note.Xen, \"a\", @note\n.balign 4\n" NOTE(8, "generic")
		NOTE(5, "xen-3.0") ".popsection\n"
				   ".lcomm stack, 8192\n"
				   ".globl _start\n"
				   "_start: lea stack + 8192(%rip), %rsp; xor %ebp, %ebp; call unikernel_main");

__attribute__((noinline)) static void spin(void)
{
	for (volatile int left = 20000000; left; left--)
		continue;
	/* A leaf would keep no frame. */
	__asm__ volatile("" ::"r"(__builtin_frame_address(0)));
}

__attribute__((noinline)) static void serve(void)
{
	spin();
}

__attribute__((used)) static void unikernel_main(void)
{
	for (;;)
		serve();
}
