// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives up root, bounds memory, and lets seccomp refuse all but a few system calls. */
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

#include "base/proc.h"
#include "capture/sandbox.h"

enum { NOBODY = 65534, SHARE_OF_MEMORY = 4 };
/* Of the fields of /proc/PID/statm, from 0. It counts the pages that RLIMIT_DATA bounds, and the stack's. */
enum { DATA_FIELD = 5 };
enum { FIXED_RULES = 5, RULES_PER_CALL = 2, RULES_PER_OPEN = 5 };

/* qsort() calls sysinfo. */
static const uint32_t basic_calls[] = {
	SYS_read, SYS_write, SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_mprotect, SYS_sysinfo, SYS_exit_group,
};

/* What libbfd and libelf need. None of these can change a file that is open only for reading. */
static const uint32_t file_calls[] = {
	SYS_pread64, SYS_lseek,	     SYS_recvmsg,    SYS_close,	       SYS_fcntl,     SYS_dup,
	SYS_fstat,   SYS_newfstatat, SYS_readlinkat, SYS_getdents64,   SYS_madvise,   SYS_futex,
	SYS_getpid,  SYS_gettid,     SYS_sendfile,   SYS_memfd_create, SYS_ftruncate, SYS_getrandom,
#ifdef SYS_stat /* Arm has only the calls that take a directory. */
	SYS_stat,
#endif
};

static rlim_t data_pages(const char *statm)
{
	rlim_t pages = 0;

	for (unsigned int field = 0; field <= DATA_FIELD; field++) {
		char *end;

		pages = strtoull(statm, &end, 10);
		statm = end;
	}
	return pages;
}

static void limit_memory(void)
{
	struct xp_buffer statm = {0};

	if (xp_proc_read(&(struct xp_proc_entry){"/proc/self"}, "statm", &statm)) {
		const rlim_t more = (rlim_t)sysconf(_SC_PHYS_PAGES) / SHARE_OF_MEMORY;
		const rlim_t most = (data_pages(xp_buffer_text(&statm)) + more) * (rlim_t)getpagesize();

		setrlimit(RLIMIT_DATA, &(struct rlimit){.rlim_cur = most, .rlim_max = most});
	}
	xp_buffer_free(&statm);
}

/* By system calls, since glibc's wrappers would try to reach threads that the fork has left behind. */
static bool become_nobody(void)
{
	const bool has_no_groups = !syscall(SYS_setgroups, 0, NULL);
	const bool has_gid = !syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY);
	const bool has_uid = !syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);

	return has_no_groups && has_gid && has_uid;
}

static bool drop_capabilities(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	return !syscall(SYS_capset, &header, none);
}

static struct sock_filter load(size_t offset)
{
	return (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

static struct sock_filter skip_if(uint16_t test, uint32_t value, uint8_t count)
{
	return (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, count, 0);
}

static struct sock_filter skip_unless(uint16_t test, uint32_t value, uint8_t count)
{
	return (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, count);
}

static struct sock_filter answer(uint32_t verdict)
{
	return (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
}

/* These two return the place after their rules. */
static struct sock_filter *allow_calls(struct sock_filter *next, const uint32_t *calls, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		*next++ = skip_unless(BPF_JEQ, calls[i], 1);
		*next++ = answer(SECCOMP_RET_ALLOW);
	}
	return next;
}

/* A call that opens a file, with its flags in that argument. */
static struct sock_filter *allow_open(struct sock_filter *next, uint32_t call, size_t argument)
{
	*next++ = skip_unless(BPF_JEQ, call, RULES_PER_OPEN - 1);
	*next++ = load(offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
	*next++ = skip_unless(BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, 1);
	*next++ = answer(SECCOMP_RET_ERRNO | EACCES);
	*next++ = answer(SECCOMP_RET_ALLOW);
	return next;
}

static bool install_filter(const struct xp_arch *arch, enum xp_sandbox_rights rights)
{
	enum { NR_CALLS = XP_COUNT(basic_calls) + XP_COUNT(file_calls) };
	struct sock_filter rules[FIXED_RULES + NR_CALLS * RULES_PER_CALL + 2 * RULES_PER_OPEN];
	struct sock_filter *next = rules;

	/* Another architecture's calls have other numbers. */
	*next++ = load(offsetof(struct seccomp_data, arch));
	*next++ = skip_if(BPF_JEQ, arch->audit_arch, 1);
	*next++ = answer(SECCOMP_RET_KILL_PROCESS);
	*next++ = load(offsetof(struct seccomp_data, nr));
	next = allow_calls(next, basic_calls, XP_COUNT(basic_calls));
	if (rights == XP_MAY_READ_FILES) {
		next = allow_calls(next, file_calls, XP_COUNT(file_calls));
#ifdef SYS_open
		next = allow_open(next, SYS_open, 1);
#endif
		next = allow_open(next, SYS_openat, 2);
	}
	*next++ = answer(SECCOMP_RET_ERRNO | EPERM);

	const struct sock_fprog filter = {.len = (uint16_t)(next - rules), .filter = rules};

	return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

bool xp_enter_sandbox(const struct xp_arch *arch, enum xp_sandbox_rights rights)
{
	limit_memory();
	if (chdir("/"))
		return false;
	/* Files are read in user namespaces too, which may have no nobody. Their root is then left with no capability.
	 */
	if (geteuid() == 0 && !become_nobody() && rights != XP_MAY_READ_FILES)
		return false;
	if (!drop_capabilities())
		return false;
	if (prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return false;
	/* A file that sends a library into a loop must not keep it alive after the recorder. */
	if (rights == XP_MAY_READ_FILES)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return install_filter(arch, rights);
}
