// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for the driver, /proc and xenstore, so that nothing of this machine gets into a recording. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../client.h"
#include "linux.h"
#include "capture/tasks.h"
#include "source/xen/device.h"

enum { MAX_FILES = 256 };

struct domain *linux_domain;
const char *linux_program;
unsigned int linux_nr_contexts_created;

static struct domain *files[MAX_FILES];
static struct claim {
	int file;
	unsigned int next_frame;
	struct xenoprof_ring_id own; /* an active domain has one vCPU here */
} claims[MODEL_DOMAINS];

static struct domain *domain_of(int fd)
{
	return fd >= 0 && fd < MAX_FILES ? files[fd] : NULL;
}

static int fail(int cause)
{
	errno = cause;
	return -1;
}

static int claim(int fd, struct domain *d, struct xenoprof_ioc_claim *answer_out)
{
	if (claims[d->domain_id].file) {
		*answer_out = (struct xenoprof_ioc_claim){.holder_pid = getpid(), .holder_name = "oprofiled"};
		return fail(EBUSY);
	}
	claims[d->domain_id] = (struct claim){.file = fd};
	ASSERT(!is_control_domain(d) || !command(d, XENOPROF_OP_open));
	return 0;
}

static int add_ring(struct domain *d, struct xenoprof_ioc_ring *ring)
{
	struct claim *held = &claims[d->domain_id];
	struct xenoprof_ring_header *header = memset(model_page(d, held->next_frame), 0, PAGE_SIZE);

	header->tag = (uint64_t)PROGRAM_PID << 32 | PROGRAM_PID;
	held->own = (struct xenoprof_ring_id){.domid = d->domain_id, .nr_pages = ring->id.nr_pages};
	ASSERT(!is_control_domain(d) || !attach(d, ring->id, held->next_frame));
	ring->offset = held->next_frame;
	held->next_frame += 1 + ring->id.nr_pages;
	return 0;
}

static int lend(struct domain *d, bool on)
{
	const struct xenoprof_ring_id own = claims[d->domain_id].own;

	return (on ? attach(d, own, 0) : call(d, XENOPROF_OP_detach, (struct xenoprof_op){.u.ring = own})) ? fail(EPERM)
													   : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
int __real_open(const char *path, int flags, ...);
int __real_close(int fd);
ssize_t __real_read(int fd, void *buffer, size_t size);
void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);

int __wrap_open(const char *path, int flags, mode_t mode)
{
	if (!strncmp(path, "/proc/", 6))
		return fail(ENOENT);
	if (!strcmp(path, "/sys/hypervisor/type")) {
		const int text = memfd_create("type", 0);

		ASSERT(pwrite(text, "xen\n", 4, 0) == 4);
		return text;
	}
	if (strcmp(path, "/dev/xenoprof") != 0)
		return __real_open(path, flags, mode);

	const int fd = eventfd(0, 0);

	ASSERT(fd > 0 && fd < MAX_FILES);
	files[fd] = linux_domain;
	return fd;
}

int __wrap_access(const char *path, int mode)
{
	return strcmp(path, "/dev/xenoprof") != 0 ? faccessat(AT_FDCWD, path, mode, 0) : 0;
}

int __wrap_close(int fd)
{
	struct domain *d = domain_of(fd);

	if (d && claims[d->domain_id].file == fd) {
		claims[d->domain_id].file = 0;
		command(d, XENOPROF_OP_close);
	}
	if (d)
		files[fd] = NULL;
	return __real_close(fd);
}

ssize_t __wrap_read(int fd, void *buffer, size_t size)
{
	return domain_of(fd) ? 0 : __real_read(fd, buffer, size);
}

/* A second mapping of the domain's frames. */
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	return domain_of(fd) ? mremap(model_page(files[fd], (unsigned int)offset), 0, size, MREMAP_MAYMOVE)
			     : __real_mmap(address, size, protection, flags, fd, offset);
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	struct xenoprof_ioc_call *forwarded = argument;
	struct domain *d = domain_of(fd);

	ASSERT(d);
	if (request == XENOPROF_IOC_CLAIM)
		return claim(fd, d, argument);
	if (request == XENOPROF_IOC_ADD_RING)
		return add_ring(d, argument);
	if (request == XENOPROF_IOC_LEND)
		return lend(d, (uintptr_t)argument & 1);

	ASSERT(request == XENOPROF_IOC_CALL);
	forwarded->result = (int32_t)model_hypercall(d, (int)forwarded->cmd, &forwarded->op,
						     sizeof(*forwarded) - offsetof(struct xenoprof_ioc_call, op));
	linux_nr_contexts_created +=
		forwarded->cmd == XENOPROF_OP_arch && forwarded->op.u.perfmon.command == XENOPROF_PFM_CREATE_CONTEXT;
	return 0;
}

struct xs_handle *__wrap_xs_open(unsigned long flags)
{
	return NULL;
}

struct xp_tasks *__wrap_xp_tasks_open(struct xp_sink *sink, int epoll, uint64_t clock_offset, bool children_only)
{
	char identity[XP_IDENTITY_SIZE];
	const int program = __real_open(linux_program, O_RDONLY);

	xp_image_identity(program, identity);
	__real_close(program);
	xp_emit_fact(sink, &(struct xp_fact){.kind = XP_FACT_TASK,
					     .task = {.pid = PROGRAM_PID},
					     .texts = {xp_basename(linux_program)}});
	xp_emit_fact(sink, &(struct xp_fact){.kind = XP_FACT_MAPPING,
					     .mapping = {0, PROGRAM_PID, PROGRAM_BASE, PROGRAM_BASE + 0x10000},
					     .texts = {linux_program, identity}});
	return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */
