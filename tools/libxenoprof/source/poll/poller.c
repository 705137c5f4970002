// SPDX-License-Identifier: GPL-2.0-or-later
/* No call here pauses a whole domain, or anything beyond its own end, so kill -9 leaves no guest stopped. */
#include <sched.h>

#include "source/poll/poller.h"

#define USER_END (UINT64_C(1) << 47)

enum {
	STACK_PAGES = 64,
	BUSY_TICKS = 8,	 /* awake at so many ticks in a row, a vCPU is busy */
	SLACK_TICKS = 2, /* how far a busy one's samples may stray from its run time */
};

static bool timed_read(struct xp_poller *poller, uint16_t domain, uint32_t vcpu, struct xp_vcpu_state *state)
{
	struct xp_polled_domain *polled = &poller->domains.items[domain];
	const uint64_t began = xp_monotonic_ns();
	const bool ok = xp_read_vcpu(&poller->xc, domain, vcpu, polled->width, state);

	poller->held_ns += xp_monotonic_ns() - began;
	if (ok && state->syscall_entry && !vcpu)
		polled->syscall_entry = state->syscall_entry;
	return ok;
}

static bool next_domain(void *context, struct xenoprof_domain *domain)
{
	struct xp_poller *poller = context;
	const struct xp_xenctrl *xc = &poller->xc;
	struct xp_vcpu_state state = {0};
	xc_domaininfo_t info;

	for (uint32_t id = domain->domid;; id = info.domain + 1U) {
		if (xc->domain_getinfolist(xc->handle, id, 1, &info) != 1)
			return false;
		if (!(info.flags & XEN_DOMINF_dying))
			break;
	}
	if (info.domain >= poller->domains.count && !xp_resize(&poller->domains, info.domain + 1U))
		return false;

	const struct xp_member *member = xp_roster_member(&poller->roster, info.domain);
	struct xp_polled_domain *polled = &poller->domains.items[info.domain];
	const bool hvm = info.flags & XEN_DOMINF_hvm_guest;
	const uint8_t role = member ? member->state.role : XENOPROF_ROLE_UNLISTED;

	if (!hvm && !polled->syscall_entry)
		xc->domain_get_guest_width(xc->handle, info.domain, &polled->width);
	if (role == XENOPROF_ROLE_PASSIVE && (!polled->syscall_entry || poller->roster.introspector))
		timed_read(poller, info.domain, 0, &state);
	*domain = (struct xenoprof_domain){
		.domid = info.domain,
		.role = role,
		.type = hvm ? XENOPROF_TYPE_HVM : XENOPROF_TYPE_PV,
		.nr_vcpus = info.max_vcpu_id + 1,
		.syscall_entry = polled->syscall_entry,
		.root = state.root,
	};
	return true;
}

/* The roster's own note of a role is all that there is. */
static bool grant_role(void *context, const struct xenoprof_domain *domain, struct xp_error *error)
{
	(void)context, (void)domain, (void)error;
	return true;
}

struct xp_domain_access xp_poller_access(struct xp_poller *poller)
{
	return (struct xp_domain_access){next_domain, grant_role, poller};
}

struct stack {
	struct xp_space *space;
	const struct xp_vcpu_state *state;
};

static bool read_stack_word(void *context, uint64_t address, uint64_t *word)
{
	const struct stack *stack = context;

	return xp_space_read(stack->space,
			     address < USER_END && stack->state->user_root ? stack->state->user_root
									   : stack->state->root,
			     address, word, sizeof(*word));
}

static void add_callers(struct xp_poller *poller, const struct xp_vcpu_state *state, uint64_t time,
			struct xp_site *site)
{
	struct xp_domain_frames frames = {poller->memory, site->domain};

	if (!poller->unwinder || !state->is_64bit) {
		site->flags |= XP_STACK_CUT;
		return;
	}
	poller->space.source = (struct xp_frame_source){xp_read_mapped_frames, &frames};
	xp_space_forget(&poller->space, STACK_PAGES);
	site->flags |= XP_STACK_APPROXIMATE;
	xp_unwind_from(poller->unwinder, &(struct xp_registers){state->pc, state->sp, state->fp, true},
		       &(struct xp_windows){.read = read_stack_word, .context = &(struct stack){&poller->space, state}},
		       time, site);
}

static void take_sample(struct xp_poller *poller, struct xp_member *member, const xc_vcpuinfo_t *info)
{
	const struct xp_xenctrl *xc = &poller->xc;
	const struct xp_sample sample = {xp_monotonic_ns(), (uint16_t)info->cpu, (uint16_t)info->vcpu, 0};
	struct xp_vcpu_state state;
	xc_vcpuinfo_t after;
	struct xp_site site;

	memset(&site, 0, XP_SITE_HEAD);
	site.domain = member->state.domid;
	if (!timed_read(poller, site.domain, info->vcpu, &state))
		return;
	site.mode = state.in_kernel ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;
	site.page_table = state.root;
	xp_site_add(&site, site.mode, state.pc);
	if (poller->roster.output->host.depth)
		add_callers(poller, &state, sample.time, &site);

	/* It may have gone to sleep just before it was read. */
	if (state.in_kernel && (xc->vcpu_getinfo(xc->handle, site.domain, info->vcpu, &after) || after.blocked))
		return;
	xp_emit_sample(poller->roster.output, &sample, &site);
	member->samples++;
}

/*
 * A vCPU is sampled when it is found running. That misjudges two kinds, so their run time has the last word.
 * One that shares our CPU is never found running, since we have just displaced it.
 * A busy one that shares another CPU gains time whenever its rival is read, and no tick falls just then.
 */
static bool is_due(struct xp_polled_vcpu *vcpu, const xc_vcpuinfo_t *info, uint32_t own_cpu, int64_t elapsed)
{
	const bool displaced = info->cpu == own_cpu, awake = elapsed && info->online && !info->blocked;

	vcpu->awake_ticks = awake ? MIN(vcpu->awake_ticks + 1, BUSY_TICKS) : 0;

	const bool metered = displaced || vcpu->awake_ticks == BUSY_TICKS;
	const int64_t ran = metered && vcpu->cpu_time ? (int64_t)(info->cpu_time - vcpu->cpu_time) : 0;
	const int64_t slack = displaced ? 0 : SLACK_TICKS * elapsed;

	vcpu->cpu_time = info->cpu_time;
	vcpu->owed = metered ? MAX(MIN(vcpu->owed + ran, 2 * (elapsed + slack)), -2 * slack) : 0;

	const bool due = awake && (info->running ? vcpu->owed >= -slack : ran > 0 && vcpu->owed >= elapsed + slack);

	vcpu->owed -= due ? elapsed : 0;
	return due;
}

/* All are chosen before any is read: reading one hands its CPU to another, which would then be found running too. */
void xp_poller_tick(struct xp_poller *poller, uint64_t elapsed)
{
	const struct xp_xenctrl *xc = &poller->xc;
	xc_vcpuinfo_t info;
	const uint32_t own_cpu = xc->vcpu_getinfo(xc->handle, 0, (uint32_t)sched_getcpu(), &info) ? XP_NONE : info.cpu;

	poller->due.count = 0;
	xp_each (member, &poller->roster.members) {
		const uint16_t id = member->state.domid;
		struct xp_polled_domain *polled = &poller->domains.items[id];

		if (!member->present || member->state.role != XENOPROF_ROLE_PASSIVE ||
		    !xp_resize(&polled->vcpus, member->state.nr_vcpus))
			continue;
		for (uint32_t vcpu = 0; vcpu < polled->vcpus.count; vcpu++)
			if (!xc->vcpu_getinfo(xc->handle, id, vcpu, &info) &&
			    is_due(&polled->vcpus.items[vcpu], &info, own_cpu, (int64_t)elapsed) &&
			    xp_push(&poller->due))
				poller->due.items[poller->due.count - 1] = (struct xp_due_vcpu){member, info};
	}
	xp_each (due, &poller->due)
		take_sample(poller, due->member, &due->info);
}

void xp_poller_close(struct xp_poller *poller)
{
	xp_roster_close(&poller->roster);
	xp_each (domain, &poller->domains)
		free(domain->vcpus.items);
	free(poller->domains.items);
	free(poller->due.items);
	xp_space_free(&poller->space);
	xp_guest_memory_close(poller->memory);
	xp_xenctrl_close(&poller->xc);
}
