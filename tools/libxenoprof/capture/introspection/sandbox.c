// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives up root, and lets seccomp refuse all but a few system calls. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/introspection/sandbox.h"
#include "capture/memory_limit.h"

enum { NOBODY = 65534 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* By system calls, since glibc's wrappers would try to reach threads that the fork has left behind. */
static bool become_nobody(void)
{
	if (syscall(SYS_setgroups, 0, NULL))
		return false;
	if (syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY))
		return false;
	return !syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);
}

static bool install_filter(const struct xp_arch *arch)
{
	struct sock_filter rules[] = {
		/* Another architecture's calls have other numbers. */
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, arch->audit_arch, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		LOAD(nr),
		ALLOW(read),
		ALLOW(write),
		ALLOW(brk),
		ALLOW(mmap),
		ALLOW(mremap),
		ALLOW(munmap),
		ALLOW(mprotect),
		ALLOW(sysinfo), /* qsort() asks how much memory there is */
		ALLOW(exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};
	const struct sock_fprog filter = {.len = XP_COUNT(rules), .filter = rules};

	return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

bool xp_drop_privileges(const struct xp_arch *arch)
{
	xp_limit_own_memory();
	if (geteuid() == 0 && !become_nobody())
		return false;
	if (prctl(PR_SET_DUMPABLE, 0))
		return false;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return false;
	return install_filter(arch);
}
