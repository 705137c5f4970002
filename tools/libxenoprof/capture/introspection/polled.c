// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells which of two tasks a polled sample belongs to. */
#include "capture/introspection/polled.h"

/* The least THREAD_SIZE of a 64-bit Linux. */
enum { KERNEL_STACK_SIZE = 16 << 10 };

static bool is_same_thread(const struct xp_guest_task *a, const struct xp_guest_task *b)
{
	return a->address == b->address && a->tid == b->tid;
}

static bool has_stayed(const struct xp_guest_task *earlier, const struct xp_guest_task *later)
{
	if (!is_same_thread(earlier, later) || earlier->nr_switches != later->nr_switches)
		return false;
	return earlier->process.mm == later->process.mm && earlier->process.exec_id == later->process.exec_id;
}

/*
 * Whether no third task can have had the same marks. A stack is free only once its task has left the CPU, so the next
 * task has another. A thread pointer is shared with a child of vfork().
 */
static bool are_marks_unique(const struct xp_guest_task *earlier, const struct xp_guest_task *later,
			     const struct xp_thread_marks *marks)
{
	const uint64_t nr_switches = later->nr_cpu_switches - earlier->nr_cpu_switches;

	if (!earlier->nr_cpu_switches)
		return false;
	if (marks->kernel_stack)
		return nr_switches <= 2 || is_same_thread(earlier, later);
	return nr_switches <= 1 && earlier->was_read_whole && later->was_read_whole;
}

static bool has_registers(const struct xp_guest *guest, const struct xp_guest_task *task, const struct xp_job *job)
{
	const struct xp_site *site = xp_job_site(job);

	if (!task->was_read_whole || (task->process.mm && !task->knows_space))
		return false;
	if (site->mode == XENOPROF_MODE_USER && !task->process.mm)
		return false;
	if (!xp_task_has_table(guest, task, site->page_table))
		return false;
	if (job->marks.kernel_stack)
		return job->marks.kernel_stack - task->kernel_stack < KERNEL_STACK_SIZE;
	return job->marks.thread_pointer == task->thread_pointer;
}

const struct xenoprof_findings *xp_choose_findings(struct xp_guest *guest, const struct xp_task_lists *lists,
						   const struct xp_job *job)
{
	struct xp_guest_task earlier, later;

	if (!xp_decode_task(guest, lists, xp_job_earlier(job), &earlier))
		return NULL;
	if (!xp_decode_task(guest, lists, xp_job_findings(job), &later))
		return NULL;
	if (has_stayed(&earlier, &later))
		return xp_job_findings(job);
	if (!are_marks_unique(&earlier, &later, &job->marks))
		return NULL;

	const bool fits_earlier = has_registers(guest, &earlier, job);
	const bool fits_later = has_registers(guest, &later, job);

	if (fits_earlier && fits_later && !is_same_thread(&earlier, &later))
		return NULL;
	if (fits_later)
		return xp_job_findings(job);
	return fits_earlier ? xp_job_earlier(job) : NULL;
}
