// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps samples as jobs, and emits each once its reader has answered. */
#include "capture/introspection/waiting.h"

/* So that a guest cannot fill the disk: the names that it may have at once, and then for each sample. */
enum { FREE_NAMES_SIZE = 8 << 20, NAMES_SIZE_PER_SAMPLE = 2048 };
/* A buffer that a burst has made larger is not kept. A usual one is, since new pages are dear in dom0. */
enum { KEPT_CAPACITY = 8 << 20 };
/* The id of a program's table has its top bit set, then its domain, and then a hash of what the table is of. */
enum { HASH_BITS = 47 };

/* The kernel's windows have been used already. */
static void put_user_windows(struct xp_buffer *out, const struct xp_arch *arch, const struct xp_windows *windows)
{
	for (const uint8_t *at = windows->first; (size_t)(windows->end - at) >= sizeof(struct xenoprof_window);) {
		const struct xenoprof_window *window = (const void *)at;
		const size_t size = sizeof(*window) + window->size;

		if (size > (size_t)(windows->end - at) || size % sizeof(uint64_t))
			return;
		if (window->address < arch->user_end)
			xp_put(out, window, size);
		at += size;
	}
}

void xp_waiting_add(struct xp_waiting *waiting, const struct xp_sample *sample, const struct xp_site *site,
		    const struct xp_sample_clues *clues)
{
	struct xp_buffer *jobs = &waiting->jobs;
	const size_t start = jobs->size;
	const struct xp_job job = {
		.site_size = (uint32_t)xp_site_size(site),
		.findings_size = (uint32_t)xp_findings_size(clues->findings),
		.earlier_size = clues->earlier ? (uint32_t)xp_findings_size(clues->earlier) : 0,
		.marks = clues->marks,
		.sample = *sample,
		.has_program = clues->rest.has_program,
		.registers = clues->rest.registers,
	};

	xp_put(jobs, &job, sizeof(job));
	xp_put(jobs, site, job.site_size);
	xp_put(jobs, clues->findings, job.findings_size);
	if (clues->earlier)
		xp_put(jobs, clues->earlier, job.earlier_size);

	const size_t windows_start = jobs->size;

	if (job.has_program)
		put_user_windows(jobs, xp_host_arch(&waiting->sink->host), &clues->rest.windows);
	if (jobs->failed) {
		jobs->size = start;
		return;
	}
	((struct xp_job *)(jobs->data + start))->windows_size = (uint32_t)(jobs->size - windows_start);
	waiting->debt -= MIN(waiting->debt, NAMES_SIZE_PER_SAMPLE);
}

static const struct xp_job *job_at(const struct xp_waiting *waiting, size_t offset)
{
	return (const void *)(waiting->jobs.data + offset);
}

static size_t offset_after(const struct xp_waiting *waiting, size_t offset)
{
	return (size_t)((const uint8_t *)xp_next_job(job_at(waiting, offset)) - waiting->jobs.data);
}

size_t xp_waiting_send(struct xp_waiting *waiting, uint8_t *out, size_t room)
{
	size_t size = 0;

	while (size < waiting->jobs.size && offset_after(waiting, size) <= room)
		size = offset_after(waiting, size);
	if (size)
		memcpy(out, waiting->jobs.data, size);
	waiting->sent = size;
	waiting->is_abandoned = false;
	return size;
}

static bool may_write(struct xp_waiting *waiting, struct xp_cursor in)
{
	waiting->debt += (size_t)(in.end - in.at);
	return waiting->debt <= FREE_NAMES_SIZE;
}

/* False unless a reader may state such a fact. It can be only of its own guest. */
static bool claim_for(struct xp_fact *fact, uint16_t domain)
{
	switch (fact->kind) {
	case XP_FACT_GUEST_PROCESS:
	case XP_FACT_GUEST_MAPPING:
		fact->guest.domain = domain;
		return true;
	case XP_FACT_GUEST_THREAD:
		fact->thread.domain = domain;
		return true;
	case XP_FACT_CODE:
		fact->code.domain = domain;
		return fact->code.owner == XP_CODE_OF_KERNEL || fact->code.owner == XP_CODE_OF_FILE;
	default:
		return false;
	}
}

bool xp_waiting_take_facts(struct xp_waiting *waiting, struct xp_cursor in)
{
	if (!may_write(waiting, in))
		return false;
	while (in.at < in.end) {
		struct xp_fact fact;

		if (!xp_fact_decode(&in, &fact))
			return false;
		if (!claim_for(&fact, waiting->domain))
			return false;
		xp_emit_fact(waiting->sink, &fact);
	}
	return true;
}

static uint64_t add_to_hash(uint64_t hash, const char *text)
{
	do
		hash = ((hash << 29 | hash >> 35) ^ (uint8_t)*text) * XP_HASH_FACTOR;
	while (*text++);
	return hash;
}

/* The pieces of one build add up, whichever reader has sent them, and never with another domain's. */
static uint64_t table_id(const struct xp_symtab *piece)
{
	const uint64_t hash = add_to_hash(add_to_hash(piece->flags, piece->path), piece->identity);

	return UINT64_C(1) << 63 | (uint64_t)piece->domain << HASH_BITS | hash >> (64 - HASH_BITS);
}

bool xp_waiting_take_pieces(struct xp_waiting *waiting, struct xp_cursor in)
{
	if (!may_write(waiting, in))
		return false;
	while (in.at < in.end) {
		struct xp_symtab *piece = xp_symtab_decode(&in);

		if (!piece)
			return false;
		piece->kind = XP_SYMTAB_PROGRAM;
		piece->domain = waiting->domain;
		piece->flags &= XP_SYMTAB_STRIPPED;
		piece->id = table_id(piece);
		xp_emit_piece(waiting->sink, piece);
		xp_symtab_free(piece);
	}
	return true;
}

static void drop_jobs(struct xp_waiting *waiting, size_t size)
{
	struct xp_buffer *jobs = &waiting->jobs;

	jobs->size -= size;
	waiting->sent -= MIN(waiting->sent, size);
	if (jobs->size)
		memmove(jobs->data, jobs->data + size, jobs->size);
	else if (jobs->capacity > KEPT_CAPACITY)
		xp_buffer_free(jobs);
}

static bool take_answer(const struct xp_waiting *waiting, const struct xp_job *job, struct xp_cursor *in)
{
	const unsigned int of_the_walk = XP_STACK_CUT | XP_STACK_GUESSED;
	struct xp_job_answer answer;
	struct xp_site site;

	if ((size_t)(in->end - in->at) < sizeof(answer))
		return false;
	memcpy(&answer, in->at, sizeof(answer));
	in->at += sizeof(answer);
	memcpy(&site, xp_job_site(job), job->site_size);

	const size_t size = answer.nr_callers * sizeof(*site.frames);

	if ((size_t)(in->end - in->at) < size || site.nr_frames + answer.nr_callers > XP_MAX_FRAMES)
		return false;
	if (answer.cut >= XP_NR_CUTS || (!job->has_program && (size || answer.has_left_program)))
		return false;
	if (answer.has_left_program && site.nr_frames > 1)
		site.nr_frames--;
	memcpy(site.frames + site.nr_frames, in->at, size);
	in->at += size;
	site.nr_frames += answer.nr_callers;
	site.flags |= answer.flags & of_the_walk;
	site.cut = answer.cut;
	if (answer.number) {
		site.flags |= XP_HAS_GUEST_TASK;
		site.page_table = answer.number;
		site.pid = answer.pid;
		site.tid = answer.tid;
	}
	xp_emit_sample(waiting->sink, &job->sample, &site);
	return true;
}

bool xp_waiting_take_answers(struct xp_waiting *waiting, struct xp_cursor in)
{
	size_t done = 0;

	if (waiting->is_abandoned)
		return true;
	while (done < waiting->sent && take_answer(waiting, job_at(waiting, done), &in))
		done = offset_after(waiting, done);
	drop_jobs(waiting, done);
	return !waiting->sent;
}

void xp_emit_without_task(struct xp_sink *sink, struct xp_unwinder *unwinder, const struct xp_sample *sample,
			  struct xp_site *site, const struct xp_stack_rest *rest)
{
	if (rest->has_program)
		xp_unwind_from(unwinder, &rest->registers, &rest->windows, sample->time, site);
	xp_emit_sample(sink, sample, site);
}

void xp_waiting_give_up(struct xp_waiting *waiting)
{
	for (size_t at = 0; at < waiting->jobs.size; at = offset_after(waiting, at)) {
		const struct xp_job *job = job_at(waiting, at);
		const struct xp_stack_rest rest = {
			.has_program = job->has_program,
			.registers = job->registers,
			.windows = xp_job_windows(job),
		};
		struct xp_site site;

		memcpy(&site, xp_job_site(job), job->site_size);
		xp_emit_without_task(waiting->sink, waiting->unwinder, &job->sample, &site, &rest);
	}
	waiting->is_abandoned |= waiting->sent != 0;
	waiting->sent = 0;
	xp_buffer_free(&waiting->jobs);
}
