// SPDX-License-Identifier: GPL-2.0-or-later
/* The sandbox of the symbol reader. Unlike a guest's reader it opens files, since it looks for debug files. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/kept/protocol.h"
#include "capture/memory_limit.h"

enum { NOBODY = 65534, NICENESS = 5, RULES_PER_OPEN = 5 };

/* None of these can change a file that is open only for reading. */
static const uint32_t allowed_calls[] = {
	SYS_read,   SYS_pread64,  SYS_lseek,	    SYS_write,	    SYS_recvmsg,    SYS_close,	 SYS_fcntl,
	SYS_dup,    SYS_fstat,	  SYS_newfstatat,   SYS_readlinkat, SYS_getdents64, SYS_brk,	 SYS_mmap,
	SYS_mremap, SYS_munmap,	  SYS_mprotect,	    SYS_madvise,    SYS_futex,	    SYS_sysinfo, SYS_getpid,
	SYS_gettid, SYS_sendfile, SYS_memfd_create, SYS_ftruncate,  SYS_getrandom,  SYS_stat,	 SYS_exit_group,
};

/* A user namespace may have no nobody. Its root is then left with no capability. */
static bool leave_root(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	if (geteuid() == 0) {
		syscall(SYS_setgroups, 0, NULL);
		syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY);
		syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);
	}
	return !syscall(SYS_capset, &header, none);
}

static struct sock_filter load(size_t offset)
{
	return (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

static struct sock_filter skip_unless(uint16_t test, uint32_t value, uint8_t count)
{
	return (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, count);
}

static struct sock_filter answer(uint32_t verdict)
{
	return (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
}

/* A call that opens a file, with its flags in that argument. Returns the place after its rules. */
static struct sock_filter *allow_open(struct sock_filter *next, uint32_t call, size_t argument)
{
	*next++ = skip_unless(BPF_JEQ, call, RULES_PER_OPEN - 1);
	*next++ = load(offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
	*next++ = skip_unless(BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, 1);
	*next++ = answer(SECCOMP_RET_ERRNO | EACCES);
	*next++ = answer(SECCOMP_RET_ALLOW);
	return next;
}

static bool allow_only_reading(const struct xp_arch *arch)
{
	struct sock_filter rules[2 * (XP_COUNT(allowed_calls) + RULES_PER_OPEN) + 4];
	struct sock_filter *next = rules;

	/* Another architecture's calls have other numbers, so they go straight to the last rule. */
	*next++ = load(offsetof(struct seccomp_data, arch));
	*next++ = skip_unless(BPF_JEQ, arch->audit_arch, XP_COUNT(rules) - 3);
	*next++ = load(offsetof(struct seccomp_data, nr));
	for (size_t i = 0; i < XP_COUNT(allowed_calls); i++) {
		*next++ = skip_unless(BPF_JEQ, allowed_calls[i], 1);
		*next++ = answer(SECCOMP_RET_ALLOW);
	}
	next = allow_open(next, SYS_open, 1);
	next = allow_open(next, SYS_openat, 2);
	*next = answer(SECCOMP_RET_ERRNO | EPERM);
	return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){XP_COUNT(rules), rules});
}

bool xp_confine_symbol_reader(const struct xp_arch *arch)
{
	setpriority(PRIO_PROCESS, 0, MAX(NICENESS, getpriority(PRIO_PROCESS, 0)));
	xp_limit_own_memory();
	if (chdir("/") || !leave_root())
		return false;
	if (prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return false;
	/* A file that sends it into a loop must not keep it alive after the recorder. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return allow_only_reading(arch);
}
