// SPDX-License-Identifier: GPL-2.0-or-later
/* as-on-4.19 COMMAND...: run it with every system call that Linux 4.19 lacks failing, as it does there. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	/* rseq was the last to be added before it. */
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYS_rseq, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = {.len = sizeof(rules) / sizeof(*rules), .filter = rules};

	if (argc < 2)
		errx(2, "give a command");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(2, "seccomp");
	if (syscall(SYS_openat2, -1, "", NULL, 0) != -1 || errno != ENOSYS)
		errx(2, "the filter lets openat2 through");
	execvp(argv[1], argv + 1);
	err(2, "%s", argv[1]);
}
