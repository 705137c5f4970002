// SPDX-License-Identifier: GPL-2.0-or-later
/* Most records name no vCPU, so each CPU's current one is followed. Nothing is timed across a gap. */
#include "analysis/exits/exits.h"

enum { HYPERCALL_BITS = 0xfffff, FIRST_AMD_ONLY_CODE = 0x60, LOWEST_AMD_CODE = -16 };

/* Half a day or more, in cycles. Only a damaged time stamp makes Xen's handling of an exit so long. */
#define IMPOSSIBLE_HANDLING (UINT64_C(1) << 48)

struct follower {
	struct xp_merge *merge;
	const struct xp_exit_visitor *visitor;
	struct xp_trace_totals *totals;
	struct xp_interner ids;
	uint32_t *current; /* by CPU: an index + 1 */
	uint32_t last_cpu;
	struct xp_traced_vcpu *last_vcpu; /* the current one there, or NULL if that may have changed */
	uint64_t gaps_until;
};

/* A word of the scheduler's: the vCPU, and above it the domain. Returns an index + 1, or 0. */
static uint32_t find_vcpu(struct follower *follower, uint32_t word)
{
	const uint32_t index = xp_intern(&follower->ids, &word, sizeof(word));

	if (index == follower->totals->vcpus.count) {
		struct xp_traced_vcpu *vcpu = xp_push(&follower->totals->vcpus);

		if (!vcpu)
			return 0;
		*vcpu = (struct xp_traced_vcpu){.domain = (uint16_t)(word >> 16),
						.id = (uint16_t)word,
						.state = XP_STATE_UNKNOWN,
						.since = follower->totals->first_time};
	}
	return index + 1;
}

static struct xp_traced_vcpu *vcpu_at(const struct follower *follower, uint32_t number)
{
	return number ? &follower->totals->vcpus.items[number - 1] : NULL;
}

static void drop_exit(struct follower *follower, struct xp_traced_vcpu *vcpu)
{
	if (vcpu->in_exit)
		follower->totals->unmatched++;
	vcpu->in_exit = false;
}

static struct xp_traced_vcpu *find_current(struct follower *follower, uint32_t cpu)
{
	uint32_t word;

	if (!follower->current[cpu])
		follower->current[cpu] = find_vcpu(follower, xp_merge_foresee(follower->merge, &word)
								     ? word
								     : (uint32_t)XP_UNKNOWN_DOMAIN << 16 | cpu);
	follower->last_cpu = cpu;
	follower->last_vcpu = vcpu_at(follower, follower->current[cpu]);
	if (follower->last_vcpu)
		follower->last_vcpu->has_run = true;
	return follower->last_vcpu;
}

static inline struct xp_traced_vcpu *current_vcpu(struct follower *follower, uint32_t cpu)
{
	return follower->last_vcpu && follower->last_cpu == cpu ? follower->last_vcpu : find_current(follower, cpu);
}

/* A gap on any CPU may hide a waking, but only its own can hide the end of a run. */
static void end_state(const struct follower *follower, struct xp_traced_vcpu *vcpu, enum xp_runstate state,
		      uint64_t time)
{
	const bool seen_whole = vcpu->since >= follower->gaps_until || vcpu->state == XP_RUNNING;
	/* A trace can begin with records that carry no time. */
	const uint64_t since = MAX(vcpu->since, follower->totals->first_time);

	if (state < XP_OFFLINE && (vcpu->state == state || vcpu->state == XP_STATE_UNKNOWN) && seen_whole &&
	    time > since)
		vcpu->times[state] += time - since;
}

static bool change_state(struct follower *follower, const struct xp_trace_record *record)
{
	_Static_assert(!XP_RUNNING && !(XP_TRC_STILL_RUNNING & 0xff0), "still running is from running to running");

	const enum xp_runstate old = xp_old_state(record->header), new = xp_new_state(record->header);
	const uint32_t number = find_vcpu(follower, xp_trace_word(record, 0));
	struct xp_traced_vcpu *vcpu = vcpu_at(follower, number);
	uint32_t *current = &follower->current[record->cpu];

	follower->last_vcpu = NULL;
	if (!vcpu)
		return false;
	if (vcpu->state != old && vcpu->state != XP_STATE_UNKNOWN)
		drop_exit(follower, vcpu);
	if (vcpu->in_exit && old != XP_RUNNING)
		vcpu->exit.descheduled += record->time - MIN(record->time, vcpu->since);
	end_state(follower, vcpu, old, record->time);
	vcpu->has_run |= old == XP_RUNNING || new == XP_RUNNING;
	vcpu->has_left_cpu |= new != XP_RUNNING;
	vcpu->state = new;
	vcpu->since = record->time;

	if (new == XP_RUNNING) {
		if (*current && *current != number)
			drop_exit(follower, vcpu_at(follower, *current));
		*current = number;
		vcpu->cpu = record->cpu;
	} else if (*current == number) {
		*current = 0;
	}
	return true;
}

static bool lose_records(struct follower *follower, const struct xp_trace_record *record)
{
	struct xp_traced_vcpu *vcpu = vcpu_at(follower, follower->current[record->cpu]);
	const uint32_t named = xp_trace_word(record, 1);

	if (vcpu) {
		drop_exit(follower, vcpu);
		vcpu->state = XP_STATE_UNKNOWN;
	}
	follower->totals->gaps++;
	follower->totals->lost_records += xp_trace_word(record, 0);
	follower->gaps_until = MAX(follower->gaps_until, record->time);
	follower->current[record->cpu] = 0;
	follower->last_vcpu = NULL;

	/* The mark has the two halves of the scheduler's word the other way round. */
	return xp_trace_words(record->header) < 2 ||
	       (follower->current[record->cpu] = find_vcpu(follower, named << 16 | named >> 16));
}

static uint64_t address_at(const struct xp_trace_record *record, unsigned int index, bool wide)
{
	return xp_trace_word(record, index) | (wide ? (uint64_t)xp_trace_word(record, index + 1) << 32 : 0);
}

static inline void add_detail(struct xp_traced_vcpu *vcpu, const struct xp_trace_record *record, enum xp_detail detail,
			      bool is_write)
{
	struct xp_exit *exit = &vcpu->exit;

	exit->details[detail] = address_at(record, 0, record->header & XP_TRC_WIDE);
	exit->has_detail |= 1U << detail;
	exit->is_write = (exit->is_write & ~(1U << detail)) | (unsigned int)is_write << detail;
}

static void leave(struct follower *follower, struct xp_traced_vcpu *vcpu, const struct xp_trace_record *record)
{
	const uint32_t code = xp_trace_word(record, 0);

	drop_exit(follower, vcpu);
	/* Intel has flags above the low 16 bits, and AMD has a few negative codes. */
	vcpu->exit.reason = code >= (uint32_t)LOWEST_AMD_CODE ? code : code & UINT16_MAX;
	vcpu->exit.pc = address_at(record, 1, record->header & XP_TRC_WIDE);
	vcpu->exit.has_detail = vcpu->exit.is_write = 0;
	vcpu->exit.descheduled = 0;
	vcpu->exited_at = record->time;
	vcpu->cpu = record->cpu;
	vcpu->in_exit = true;
	vcpu->has_left_cpu = false;

	follower->totals->has_exits = true;
	if (record->kind == XP_TRC_SVM_EXIT)
		follower->totals->has_svm_records = true;
	if (vcpu->exit.reason >= FIRST_AMD_ONLY_CODE)
		follower->totals->has_amd_codes = true;
}

static inline bool enter(struct follower *follower, struct xp_traced_vcpu *vcpu, const struct xp_trace_record *record)
{
	const uint64_t whole = record->time - vcpu->exited_at;

	if (!vcpu->exited_at || record->time < vcpu->exited_at || vcpu->exit.descheduled > whole ||
	    whole - vcpu->exit.descheduled >= IMPOSSIBLE_HANDLING || vcpu->cpu != record->cpu ||
	    (vcpu->has_left_cpu && vcpu->exited_at < follower->gaps_until))
		drop_exit(follower, vcpu);
	if (!vcpu->in_exit)
		return true;
	vcpu->in_exit = false;
	vcpu->exit.handling = whole - vcpu->exit.descheduled;
	return follower->visitor->exit(follower->visitor->context, vcpu, &vcpu->exit);
}

static bool follow_detail(struct follower *follower, const struct xp_trace_record *record)
{
	struct xp_traced_vcpu *vcpu = current_vcpu(follower, record->cpu);

	if (!vcpu)
		return false;
	switch (record->kind) {
	case XP_TRC_MSR_READ:
	case XP_TRC_MSR_WRITE:
		add_detail(vcpu, record, XP_DETAIL_MSR, record->kind == XP_TRC_MSR_WRITE);
		break;
	case XP_TRC_PORT_READ:
	case XP_TRC_PORT_WRITE:
		add_detail(vcpu, record, XP_DETAIL_PORT, record->kind == XP_TRC_PORT_WRITE);
		break;
	case XP_TRC_MMIO_READ:
	case XP_TRC_MMIO_WRITE:
		add_detail(vcpu, record, XP_DETAIL_MMIO, record->kind == XP_TRC_MMIO_WRITE);
		break;
	case XP_TRC_HVM_HYPERCALL:
		add_detail(vcpu, record, XP_DETAIL_HYPERCALL, false);
		break;
	default:
		return follower->visitor->pv_hypercall(follower->visitor->context, vcpu,
						       xp_trace_word(record, 0) & HYPERCALL_BITS,
						       record->kind == XP_TRC_PV_SUBCALL);
	}
	return true;
}

static bool follow(struct follower *follower, const struct xp_trace_record *record)
{
	if (record->kind == XP_TRC_LOST)
		return lose_records(follower, record);
	if (!follower->totals->first_time)
		follower->totals->first_time = record->time;
	follower->totals->last_time = MAX(follower->totals->last_time, record->time);

	/* Most records, so they take the shortest way. */
	if (record->kind >= XP_TRC_ENTRY && record->kind <= XP_TRC_SVM_EXIT) {
		struct xp_traced_vcpu *vcpu = current_vcpu(follower, record->cpu);

		if (vcpu && record->kind != XP_TRC_ENTRY)
			leave(follower, vcpu, record);
		return vcpu && (record->kind != XP_TRC_ENTRY || enter(follower, vcpu, record));
	}
	if (record->kind == XP_TRC_RUNSTATE || record->kind == XP_TRC_STILL_RUNNING)
		return change_state(follower, record);
	return !xp_trace_is_useful(record->kind) || follow_detail(follower, record);
}

bool xp_follow_trace(struct xp_merge *merge, const struct xp_exit_visitor *visitor, struct xp_trace_totals *totals)
{
	struct follower follower = {merge, visitor, totals,
				    .current = calloc(merge->streams.count + 1, sizeof(uint32_t))};
	struct xp_trace_record record;
	bool ok = follower.current;

	while (ok && xp_merge_next(merge, &record))
		ok = follow(&follower, &record);
	xp_each (vcpu, &totals->vcpus) {
		drop_exit(&follower, vcpu);
		end_state(&follower, vcpu, vcpu->state,
			  vcpu->state == XP_RUNNING ? merge->streams.items[vcpu->cpu].time : totals->last_time);
	}
	xp_interner_free(&follower.ids);
	free(follower.current);
	return ok;
}
