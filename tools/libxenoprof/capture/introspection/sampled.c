// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each sample its process and its program's callers, and tells what a report will need to name them. */
#include "capture/introspection/polled.h"
#include "capture/introspection/sampled.h"
#include "recording/facts.h"
#include "unwind/program.h"

/* Beyond these, all processes are forgotten, and get new numbers if they are seen again. */
enum { MAX_PROCESSES = 2048, MAX_MAP_ITEMS = 1 << 19 };

/* A process, and what the recording has been told of it. */
struct xp_sampled_process {
	uint64_t number; /* 0 until it has been told */
	struct xp_code_map map;
	struct xp_interner threads; /* by tid, under that number; the value is 1 + its name among the thread names */
};

/* The program's callers whose names were last asked for, and the mappings that they were looked up in. */
struct named_callers {
	uint64_t number; /* of their process; 0 if there are none */
	size_t nr_mappings;
	unsigned int count;
	uint64_t frames[XP_MAX_FRAMES]; /* the outermost first */
};

/* The job that is being done. */
struct work {
	struct xp_sampled *sampled;
	const struct xp_job *job;
	const struct xenoprof_findings *decoded; /* those that the task is of, or NULL */
	uint32_t index;				 /* of the task's process, or XP_NONE */
	struct xp_guest_task task;
	struct xp_code_clues clues;
	struct xp_sampled_process *process; /* NULL if there is no task */
	struct xp_site site;
	struct named_callers named;
};

static bool is_on_own_table(const struct work *work)
{
	return xp_task_has_table(work->sampled->files.guest, &work->task, work->site.page_table);
}

/* The first list copies only the thread. If its leader has gone since, a sample of that may have the name. */
static void complete_key(const struct xp_sampled *sampled, struct xp_process_key *key)
{
	for (uint32_t i = (uint32_t)sampled->keys.entries.count; i-- && !*key->name;) {
		const struct xp_process_key *known = xp_interned_key(&sampled->keys, i);

		if (*known->name && known->pid == key->pid && known->mm == key->mm && known->exec_id == key->exec_id)
			*key = *known;
	}
}

static bool are_same(const struct xenoprof_findings *a, const struct xenoprof_findings *b)
{
	if (a->id != b->id || a->failed != b->failed || a->nr_words != b->nr_words)
		return false;
	return !memcmp(a + 1, b + 1, a->nr_words * sizeof(uint64_t));
}

/* A task mostly has many samples in a row. */
static void decode_task(struct work *work, const struct xenoprof_findings *findings)
{
	struct xp_sampled *sampled = work->sampled;

	if (work->decoded && are_same(work->decoded, findings))
		return;
	work->decoded = findings;
	work->index = XP_NONE;
	if (!xp_decode_task(sampled->files.guest, &sampled->lists, findings, &work->task))
		return;
	complete_key(sampled, &work->task.process);

	const uint32_t index = xp_intern(&sampled->keys, &work->task.process, sizeof(work->task.process));

	if (xp_resize(&sampled->processes, sampled->keys.entries.count))
		work->index = index;
}

/* NULL if the job has no task that can be believed. */
static struct xp_sampled_process *find_process(struct work *work)
{
	const struct xenoprof_findings *findings = xp_job_findings(work->job);
	const struct xenoprof_findings *earlier = xp_job_earlier(work->job);

	if (earlier && !are_same(earlier, findings))
		findings = xp_choose_findings(work->sampled->files.guest, &work->sampled->lists, work->job);
	if (!findings)
		return NULL;
	decode_task(work, findings);
	if (work->index == XP_NONE)
		return NULL;
	if (work->site.mode == XENOPROF_MODE_USER && (!work->task.process.mm || !is_on_own_table(work)))
		return NULL;
	return &work->sampled->processes.items[work->index];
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

static const struct xp_frame_size *find_frame_size(void *context, uint64_t address)
{
	struct work *work = context;
	const struct xp_guest_code *code = xp_code_map_find(&work->process->map, &work->clues, address);

	return code && code->file ? xp_guest_file_frame_size(code->file, address - code->start + code->offset) : NULL;
}

/* To derive frame sizes takes long, and a polled process must be read before it ends. */
static void walk_program(struct work *work)
{
	const struct xp_windows windows = xp_job_windows(work->job);
	const struct xp_program_walk walk = {
		.arch = work->sampled->files.guest->space.arch,
		.cfi = work->sampled->cfi,
		.depth = work->sampled->depth,
		.find_code = work->process ? find_code : NULL,
		.find_frame_size = work->process && !work->clues.is_polled ? find_frame_size : NULL,
		.context = work,
		.windows = &windows,
		.registers = work->job->registers,
	};

	if (work->process && !is_on_own_table(work))
		xp_site_cut(&work->site, XP_CUT_UNREADABLE);
	else
		xp_unwind_program(&walk, &work->site);
}

/* A process's outer callers are mostly those of its last sample. Returns how many are, and notes the others. */
static unsigned int skip_named_callers(struct work *work, unsigned int nr_callers)
{
	const struct xp_sampled_process *process = work->process;
	const uint64_t *outermost = work->site.frames + work->site.nr_frames - 1;
	struct named_callers *named = &work->named;
	const uint64_t number = process->map.is_replaced ? 0 : process->number;
	unsigned int nr_same = 0;

	if (!number || named->number != number || named->nr_mappings != process->map.items.count)
		named->count = 0;
	while (nr_same < MIN(named->count, nr_callers) && named->frames[nr_same] == *(outermost - nr_same))
		nr_same++;
	for (unsigned int i = nr_same; i < nr_callers; i++)
		named->frames[i] = *(outermost - i);
	named->number = number;
	named->nr_mappings = process->map.items.count;
	named->count = nr_callers;
	return nr_same;
}

static void need_names(struct work *work, struct xp_buffer *facts)
{
	const struct xp_site *site = &work->site;
	const unsigned int call_site_offset = work->sampled->files.guest->space.arch->call_site_offset;
	const unsigned int first = (unsigned int)site->nr_xen + site->nr_kernel;
	const unsigned int end = site->nr_frames - skip_named_callers(work, site->nr_frames - MAX(first, 1));

	for (unsigned int i = first; i < end; i++) {
		const uint64_t address = site->frames[i] - (i ? call_site_offset : 0);
		const struct xp_guest_code *code = xp_code_map_find(&work->process->map, &work->clues, address);

		/* A later sample may show what is mapped there. */
		if (!code)
			work->named.count = 0;
		if (!code || !code->file)
			continue;

		const uint64_t offset = address - code->start + code->offset;

		if (i)
			xp_guest_file_need_name(code->file, offset);
		else
			xp_guest_file_note_sample(code->file, offset, facts);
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

	if (is_new) {
		process->number = ++work->sampled->last_number;
		xp_interner_clear(&process->threads);
	}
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

/* Its first name holds from the start, since an earlier sample may still come from another ring. */
static void tell_thread(const struct work *work, struct xp_buffer *facts)
{
	const struct xp_guest_task *task = &work->task;
	struct xp_interner *threads = &work->process->threads;

	if (task->tid == task->process.pid)
		return;

	const uint32_t name = xp_intern(&work->sampled->thread_names, task->thread_name, sizeof(task->thread_name));
	const uint32_t thread = xp_intern(threads, &task->tid, sizeof(task->tid));

	if (name == XP_NONE || thread == XP_NONE)
		return;

	uint64_t *told = &threads->entries.items[thread].value;
	const struct xp_fact fact = {
		.kind = XP_FACT_GUEST_THREAD,
		.thread = {.process = work->process->number,
			   .tid = task->tid,
			   .time = *told ? work->job->sample.time : 0},
		.texts = {task->thread_name},
	};

	if (*told != name + 1)
		xp_fact_encode(&fact, facts);
	*told = name + 1;
}

/* The kernel still has the registers of a program whose memory it has let go of, in exit or in exec. */
static bool has_left_program(const struct work *work)
{
	const struct xp_guest_task *task = &work->task;

	if (!task->process.mm)
		return true;
	if (task->knows_space)
		return !task->code_start;
	return task->is_in_exec && work->job->has_program && !work->job->windows_size;
}

static void begin_work(struct work *work, const struct xp_job *job)
{
	const struct xenoprof_findings *findings = xp_job_findings(job);

	work->job = job;
	memcpy(&work->site, xp_job_site(job), job->site_size);
	work->process = find_process(work);
	work->clues = (struct xp_code_clues){
		.files = &work->sampled->files,
		.task = &work->task,
		.pages = xp_code_pages(findings),
		.nr_pages = work->process && is_on_own_table(work) ? findings->nr_pages : 0,
		/* Without a page table, no page of code can have been noted. */
		.is_polled = job->earlier_size != 0 || !work->site.page_table,
		.round = work->sampled->round,
	};
}

/* Samples come out of order from several rings, and what one shows of its process may be shown by no other. */
static void learn_from(struct work *work, const struct xp_job *job)
{
	begin_work(work, job);
	if (work->process && !has_left_program(work))
		xp_code_map_learn(&work->process->map, &work->clues);
}

static void do_job(struct work *work, const struct xp_job *job, struct xp_job_results *results)
{
	const struct xp_site *site = &work->site;
	struct xp_job_answer answer = {0};

	begin_work(work, job);

	const unsigned int nr_given = site->nr_frames;

	answer.has_left_program = work->process && job->has_program && has_left_program(work);
	if (job->has_program && !answer.has_left_program)
		walk_program(work);
	if (work->process) {
		if (!answer.has_left_program)
			need_names(work, &results->facts);
		tell_process(work, &results->facts);
		tell_thread(work, &results->facts);
		answer.number = work->process->number;
		answer.pid = (uint32_t)work->task.process.pid;
		answer.tid = (uint32_t)work->task.tid;
	}
	answer.nr_callers = (uint8_t)(site->nr_frames - nr_given);
	answer.flags = site->flags;
	answer.cut = site->cut;
	xp_put(&results->answers, &answer, sizeof(answer));
	xp_put(&results->answers, site->frames + nr_given, answer.nr_callers * sizeof(*site->frames));
}

static bool has_too_many_processes(const struct xp_sampled *sampled)
{
	size_t nr_items = sampled->thread_names.entries.count;

	xp_each (process, &sampled->processes)
		nr_items +=
			process->map.items.count + process->map.pages.entries.count + process->threads.entries.count;
	return sampled->processes.count > MAX_PROCESSES || nr_items > MAX_MAP_ITEMS;
}

static void forget_processes(struct xp_sampled *sampled)
{
	xp_each (process, &sampled->processes) {
		xp_code_map_free(&process->map);
		xp_interner_free(&process->threads);
	}
	xp_interner_free(&sampled->thread_names);
	sampled->processes.count = 0;
	xp_interner_free(&sampled->keys);
}

void xp_do_jobs(struct xp_sampled *sampled, const uint8_t *jobs, size_t size, struct xp_job_results *results)
{
	const bool has_too_many_files = xp_guest_files_are_full(&sampled->files);

	if (!sampled->cfi && sampled->depth)
		sampled->cfi = xp_cfi_new(sampled->files.guest->space.arch);
	if (!size || xp_out_of_memory())
		return;
	if (has_too_many_files || has_too_many_processes(sampled))
		forget_processes(sampled);
	if (has_too_many_files)
		xp_guest_files_forget(&sampled->files, true);

	const struct xp_job *first = (const void *)jobs;
	const struct xp_job *end = (const void *)(jobs + size);
	struct work work = {.sampled = sampled};

	sampled->round++;
	for (const struct xp_job *job = first; job < end; job = xp_next_job(job))
		learn_from(&work, job);
	work.decoded = NULL;
	for (const struct xp_job *job = first; job < end; job = xp_next_job(job))
		do_job(&work, job, results);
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
