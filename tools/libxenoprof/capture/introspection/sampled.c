// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each sample its process and its program's callers, and tells what a report will need to name them. */
#include "capture/introspection/sampled.h"
#include "recording/facts.h"
#include "unwind/program.h"

/* Beyond these, all processes are forgotten, and get new numbers if they are seen again. */
enum { MAX_PROCESSES = 16384, MAX_PAGES = 1 << 20 };

/* A process, and what the recording has been told of it. */
struct xp_sampled_process {
	uint64_t number; /* 0 until it has been told */
	struct xp_code_map map;
};

/* One job that is being done. */
struct work {
	struct xp_sampled *sampled;
	const struct xp_job *job;
	struct xp_guest_task task;
	struct xp_code_clues clues;
	struct xp_sampled_process *process; /* NULL if there is no task */
	struct xp_site site;
};

/* The kernel moves to the next task's page table before it moves to that task. */
static bool is_on_own_table(const struct work *work)
{
	const struct xp_guest *guest = work->sampled->files.guest;
	const uint64_t user_bit = guest->is_pv ? 0 : guest->space.arch->kpti_user_bit;
	const uint64_t table = work->task.page_table;

	return !work->task.knows_space || work->site.page_table == table || work->site.page_table == (table | user_bit);
}

/* dom0 reads while the vCPU runs on. It is the sample's task only if it was there before, and never left the CPU. */
static bool has_stayed(const struct work *work)
{
	struct xp_sampled *sampled = work->sampled;
	struct xp_guest_task earlier;

	if (!xp_decode_task(sampled->files.guest, &sampled->lists, xp_job_earlier(work->job), &earlier))
		return false;
	return earlier.address == work->task.address && earlier.nr_switches == work->task.nr_switches &&
	       !memcmp(&earlier.process, &work->task.process, sizeof(earlier.process));
}

static bool find_task(struct work *work)
{
	struct xp_sampled *sampled = work->sampled;

	if (!xp_decode_task(sampled->files.guest, &sampled->lists, xp_job_findings(work->job), &work->task))
		return false;
	if (xp_job_earlier(work->job) && !has_stayed(work))
		return false;
	return work->site.mode != XENOPROF_MODE_USER || (work->task.process.mm && is_on_own_table(work));
}

static struct xp_sampled_process *find_process(struct xp_sampled *sampled, const struct xp_process_key *key)
{
	const uint32_t index = xp_intern(&sampled->keys, key, sizeof(*key));

	if (index == XP_NONE || !xp_resize(&sampled->processes, sampled->keys.entries.count))
		return NULL;
	return &sampled->processes.items[index];
}

static bool find_code(void *context, uint64_t address, struct xp_code *code)
{
	struct work *work = context;
	const struct xp_guest_code *found = xp_code_map_find(&work->process->map, &work->clues, address);

	if (!found)
		return false;
	*code = (struct xp_code){
		.from = found->start,
		.last = found->end - 1,
		.bias = found->start - found->offset,
		.tables = found->file ? xp_guest_file_tables(found->file) : NULL,
	};
	return true;
}

static void walk_program(struct work *work)
{
	const struct xp_windows windows = xp_job_windows(work->job);
	const struct xp_program_walk walk = {
		.arch = work->sampled->files.guest->space.arch,
		.cfi = work->sampled->cfi,
		.depth = work->sampled->depth,
		.find_code = work->process ? find_code : NULL,
		.context = work,
		.windows = &windows,
		.registers = work->job->registers,
	};

	if (work->process && !is_on_own_table(work))
		xp_site_cut(&work->site, XP_CUT_UNREADABLE);
	else
		xp_unwind_program(&walk, &work->site);
}

static void need_names(struct work *work)
{
	const struct xp_site *site = &work->site;
	const unsigned int call_site_offset = work->sampled->files.guest->space.arch->call_site_offset;

	for (unsigned int i = (unsigned int)site->nr_xen + site->nr_kernel; i < site->nr_frames; i++) {
		const uint64_t address = site->frames[i] - (i ? call_site_offset : 0);
		const struct xp_guest_code *code = xp_code_map_find(&work->process->map, &work->clues, address);

		if (code && code->file)
			xp_guest_file_need_name(code->file, address - code->start + code->offset);
	}
}

static void tell_code(const struct xp_sampled_process *process, const struct xp_guest_code *code,
		      struct xp_buffer *facts)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_GUEST_MAPPING,
		.guest = {.number = process->number, .start = code->start, .end = code->end, .offset = code->offset},
		.texts = {code->file ? code->file->path : "[anon]", code->file ? code->file->identity : "?"},
	};

	xp_fact_encode(&fact, facts);
}

/* Earlier samples keep the old number, and with it the code that was there for them. */
static void tell_process(const struct work *work, struct xp_buffer *facts)
{
	struct xp_sampled_process *process = work->process;
	const char *name = work->task.process.name;
	const bool is_new = !process->number || process->map.is_replaced;

	if (is_new)
		process->number = ++work->sampled->last_number;
	if (is_new && *name)
		xp_fact_encode(&(struct xp_fact){.kind = XP_FACT_GUEST_PROCESS,
						 .guest.number = process->number,
						 .texts = {name}},
			       facts);
	process->map.is_replaced = false;
	xp_each (code, &process->map.items) {
		if (is_new || !code->is_told)
			tell_code(process, code, facts);
		code->is_told = true;
	}
}

/* The kernel still has the registers of a program whose memory it has let go of, in exit or in exec. */
static bool has_left_program(const struct xp_guest_task *task)
{
	return !task->process.mm || (task->knows_space && !task->code_start);
}

static void begin_work(struct work *work)
{
	const struct xp_job *job = work->job;
	const struct xenoprof_findings *findings = xp_job_findings(job);

	memcpy(&work->site, xp_job_site(job), job->site_size);
	work->process = find_task(work) ? find_process(work->sampled, &work->task.process) : NULL;
	work->clues = (struct xp_code_clues){
		.files = &work->sampled->files,
		.task = &work->task,
		.pages = xp_code_pages(findings),
		.nr_pages = work->process && is_on_own_table(work) ? findings->nr_pages : 0,
		.is_polled = job->earlier_size != 0,
		.round = work->sampled->round,
	};
}

static void do_job(struct xp_sampled *sampled, const struct xp_job *job, struct xp_job_results *results)
{
	struct xp_job_answer answer = {0};
	struct work work;

	work.sampled = sampled;
	work.job = job;
	begin_work(&work);

	const unsigned int nr_given = work.site.nr_frames;
	const size_t nr_pages = work.process ? work.process->map.pages.entries.count : 0;

	if (work.process && !has_left_program(&work.task))
		xp_code_map_learn(&work.process->map, &work.clues);
	answer.has_left_program = work.process && job->has_program && has_left_program(&work.task);
	if (job->has_program && !answer.has_left_program)
		walk_program(&work);
	if (work.process) {
		if (!answer.has_left_program)
			need_names(&work);
		tell_process(&work, &results->facts);
		sampled->nr_pages += work.process->map.pages.entries.count - nr_pages;
		answer.number = work.process->number;
		answer.pid = (uint32_t)work.task.process.pid;
		answer.tid = (uint32_t)work.task.tid;
	}
	answer.nr_callers = (uint8_t)(work.site.nr_frames - nr_given);
	answer.flags = work.site.flags;
	answer.cut = work.site.cut;
	xp_put(&results->answers, &answer, sizeof(answer));
	xp_put(&results->answers, work.site.frames + nr_given, answer.nr_callers * sizeof(*work.site.frames));
}

static void forget_processes(struct xp_sampled *sampled)
{
	xp_each (process, &sampled->processes)
		xp_code_map_free(&process->map);
	sampled->processes.count = 0;
	sampled->nr_pages = 0;
	xp_interner_free(&sampled->keys);
}

void xp_do_jobs(struct xp_sampled *sampled, const uint8_t *jobs, size_t size, struct xp_job_results *results)
{
	const bool has_too_many_files = xp_guest_files_are_full(&sampled->files);

	if (!sampled->cfi && sampled->depth)
		sampled->cfi = xp_cfi_new(sampled->files.guest->space.arch);
	if (!size || xp_out_of_memory())
		return;
	if (has_too_many_files || sampled->processes.count > MAX_PROCESSES || sampled->nr_pages > MAX_PAGES)
		forget_processes(sampled);
	if (has_too_many_files)
		xp_guest_files_forget(&sampled->files, true);

	sampled->round++;
	for (const struct xp_job *job = (const void *)jobs; (const uint8_t *)job < jobs + size; job = xp_next_job(job))
		do_job(sampled, job, results);
	xp_guest_files_tell(&sampled->files, &results->pieces);
}

void xp_sampled_forget(struct xp_sampled *sampled)
{
	forget_processes(sampled);
	xp_guest_files_forget(&sampled->files, false);
	if (sampled->cfi)
		xp_cfi_forget(sampled->cfi);
}

void xp_sampled_free(struct xp_sampled *sampled)
{
	forget_processes(sampled);
	free(sampled->processes.items);
	xp_guest_files_forget(&sampled->files, true);
	xp_cfi_free(sampled->cfi);
}
