// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer drives the hypercall from several domains, with deaths, failed allocations, CPUs that come
 * and go, and guests that rewrite their rings and page tables, while samples arrive on every CPU.
 */
#include "../client.h"
#include "tables.h"

enum { NR_DOMAINS = 4, CPUS = 3, RING_SLOTS = 4, SLOT_FRAMES = 9, MOST_STEPS = 400 };

static const uint8_t *input, *input_end;
static bool interleaving;

static unsigned int pick(unsigned int choices)
{
	return input < input_end ? *input++ % choices : 0;
}

static uint64_t any_word(void)
{
	uint64_t word = 0;

	for (int i = 0; i < 8; i++)
		word = word << 8 | pick(256);
	return word;
}

/* Mostly a small number, so that operations get past their checks. */
static uint64_t usually_below(unsigned int bound)
{
	const unsigned int choice = pick(256);

	return choice < 250 ? choice % bound : any_word();
}

static struct domain *any_domain(void)
{
	struct domain *d = model_domain((domid_t)pick(NR_DOMAINS));

	return d && d->max_vcpus && !d->is_dying ? d : NULL;
}

static uint16_t any_domid(void)
{
	const uint64_t choice = usually_below(NR_DOMAINS + 2);

	return choice == NR_DOMAINS ? DOMID_IDLE : choice == NR_DOMAINS + 1 ? DOMID_INVALID : (uint16_t)choice;
}

static bool is_online(unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &cpu_online_map);
}

static void try_configure(struct domain *d)
{
	static const uint64_t codes[] = {0, INSTRUCTIONS, AMD_CYCLES, INTEL_CYCLES, 0x0300};
	struct xenoprof_event events[XENOPROF_MAX_EVENTS] = {0};
	struct xenoprof_config config;

	config.source = 1 + usually_below(2);
	config.nr_events = 1 + (pick(2) ? usually_below(8) : 0);
	config.depth = usually_below(3) * 60;
	config.stack_bytes = usually_below(33) * 512;
	for (size_t i = 0; i < min(config.nr_events, XENOPROF_MAX_EVENTS); i++) {
		const uint64_t code = usually_below(ARRAY_SIZE(codes));

		events[i].code = code < ARRAY_SIZE(codes) ? codes[code] : code;
		events[i].period = XENOPROF_MIN_TIMER_NS - usually_below(200) * 499;
		events[i].modes = ALL_MODES - usually_below(7);
	}
	configure(d, config, events);
}

static struct xenoprof_ring_id any_ring(void)
{
	struct xenoprof_ring_id id = {.domid = any_domid()};

	id.vcpu = usually_below(3);
	id.nr_pages = 1 + usually_below(SLOT_FRAMES - 1);
	return id;
}

static void try_reads(struct domain *d)
{
	struct xenoprof_read reads[XENOPROF_MAX_READS] = {0};
	const uint16_t count = (uint16_t)usually_below(8);

	for (size_t i = 0; i < min(count, (size_t)XENOPROF_MAX_READS); i++) {
		reads[i].base = i && pick(2) ? usually_below(i) : XENOPROF_BASE_CPU;
		reads[i].offset = usually_below(250) * 36;
		reads[i].size = pick(2) ? 8 : 1 + usually_below(250) * 17;
		reads[i].flags = reads[i].size == 8 ? usually_below(2) : 0;
	}
	set_reads(d, any_domid(), reads, count);
}

static void try_raw(struct domain *d)
{
	uint64_t words[sizeof(struct xenoprof_op) / 8 + 12] = {XENOPROF_ABI_VERSION};
	const int cmd = (int)usually_below(49);

	for (unsigned int changes = pick(8); changes; changes--) {
		const unsigned int at = pick(ARRAY_SIZE(words));

		words[at] = usually_below(250);
	}
	model_hypercall(d, cmd, words, pick(4) ? sizeof(words) : pick(256));
}

static void operate(struct domain *d)
{
	const int cmd = XENOPROF_OP_get_info + (int)pick(17);
	struct xenoprof_op op = {0};

	if (cmd == XENOPROF_OP_configure) {
		try_configure(d);
	} else if (cmd == XENOPROF_OP_attach) {
		op.u.ring = any_ring();
		attach(d, op.u.ring, pick(RING_SLOTS) * SLOT_FRAMES);
	} else if (cmd == XENOPROF_OP_detach) {
		call(d, cmd, (struct xenoprof_op){.u.ring = any_ring()});
	} else if (cmd == XENOPROF_OP_set_reads) {
		try_reads(d);
	} else if (cmd == XENOPROF_OP_get_vcpu) {
		op.u.vcpu.domid = any_domid();
		op.u.vcpu.vcpu = (uint16_t)usually_below(4);
		call(d, cmd, op);
	} else if (cmd > XENOPROF_OP_detach) {
		try_raw(d);
	} else {
		op.u.domain.domid = any_domid();
		op.u.domain.role = cmd == XENOPROF_OP_set_domain ? usually_below(3) : 0;
		op.u.domain.flags = cmd == XENOPROF_OP_set_domain ? usually_below(16) : 0;
		if (!call(d, cmd, op) && cmd == XENOPROF_OP_get_domain)
			ASSERT(is_control_domain(d) || answer.u.domain.domid == d->domain_id);
	}
}

/* Whatever a guest does, it changes neither the session nor a role; and one that is not active reaches no lock. */
static void hypercall(struct domain *d)
{
	const bool active = xenoprof_policy(d->domain_id).role == XENOPROF_ROLE_ACTIVE,
		   running = xenoprof_cpus_running();
	const struct xenoprof_session session = xenoprof_session;
	const union xenoprof_policy policy = xenoprof_policy(d->domain_id);
	const struct model before = model;

	operate(d);
	if (is_control_domain(d))
		return;
	ASSERT(!memcmp((const char *)&session, (const char *)&xenoprof_session, sizeof(session)) &&
	       running == xenoprof_cpus_running());
	ASSERT(policy.raw == xenoprof_policy(d->domain_id).raw);
	ASSERT(active || (model.allocations == before.allocations && !model_holds_pages_of(d)));
	ASSERT(active || interleaving || model.nr_locks_taken == before.nr_locks_taken);
}

static void scribble(const struct domain *d)
{
	struct xenoprof_ring_header *header = model_page(d, pick(RING_SLOTS) * SLOT_FRAMES);
	uint64_t *tables = model_page(d, FIRST_TABLE);
	const unsigned int what = pick(6), where = pick(256);

	if (what == 0)
		header->tail = header->head - (uint32_t)usually_below(250) * 40;
	else if (what == 1)
		((uint32_t *)header)[where % (sizeof(*header) / 4)] = (uint32_t)any_word();
	else if (what == 2)
		tables[where % 4 * 512 + where / 4 % 2] ^= 1UL << pick(64);
	else if (what == 3)
		tables[4 * 512 + where] = USER_STACK + usually_below(250) * 32;
	else if (what == 4)
		tables[6 * 512 - 1 - where % 24] = (where & 32 ? KERNEL_STACK : USER_STACK) + usually_below(250);
	else if (!frame_table[d->first_frame + FIRST_TABLE + where % 6].references)
		frame_table[d->first_frame + FIRST_TABLE + where % 6].type = pick(p2m_map_foreign + 1);
}

static const struct cpu_user_regs *any_frame(unsigned int cpu, struct cpu_user_regs *in_xen)
{
	struct cpu_user_regs *guest = hardware_guest_frame(cpu);
	struct vcpu *v = model.cpus[cpu].running;
	uint64_t *stack = (uint64_t *)guest - 32;
	const unsigned int kind = pick(3);

	if (kind && !is_idle_vcpu(v) && cpu != model.cpu) {
		const uint64_t base = kind == 1 ? USER_STACK : KERNEL_STACK;

		v->arch.in_pv_kernel = kind == 2;
		v->arch.hvm.svm.vmcb->cpl = kind == 2 ? 0 : 3;
		v->arch.gs_base = KERNEL_STACK;
		v->arch.hvm.svm.vmcb->kerngsbase = KERNEL_STACK;
		guest->rsp = base + usually_below(250) * 40;
		guest->rbp = base + usually_below(250) * 32;
		return guest;
	}

	const unsigned int at = pick(32);

	stack[at] = at % 2    ? XEN_TEXT
		    : pick(2) ? (uintptr_t)stack + usually_below(64) * 8
			      : ~(uintptr_t)stack - usually_below(64) * 8;
	*in_xen = (struct cpu_user_regs){
		.rip = XEN_TEXT, .rsp = (uintptr_t)stack, .rbp = (uintptr_t)stack + usually_below(64) * 8};
	return in_xen;
}

static void sample(unsigned int cpu)
{
	static const uint64_t codes[] = {INSTRUCTIONS, AMD_CYCLES, INTEL_CYCLES};
	struct cpu_user_regs in_xen;
	const struct cpu_user_regs *regs = any_frame(cpu, &in_xen);

	for (unsigned int times = pick(8) ? 1 : 1 + pick(100); times; times--) {
		model.now += XENOPROF_MIN_TIMER_NS;
		for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
			hardware_count(cpu, codes[i], XENOPROF_MIN_TIMER_NS, guest_mode(regs) ? 3 : 0);
		/* One that is latched during an NMI comes at its return. */
		while (pmus[cpu].nmi_pending && model.cpus[cpu].context != IN_NMI)
			ASSERT(hardware_nmi(cpu, regs));
		if (!model.cpus[cpu].irqs_off)
			model_timer_interrupt(cpu, regs);
	}
}

/* What can happen in the middle of anything else. A softirq would wait for its lock, so it runs only when that is
 * surely free. */
static void meanwhile(void)
{
	const unsigned int what = pick(8), cpu = what < 5 ? 0 : pick(CPUS);
	const struct domain *d = what == 5 ? any_domain() : NULL;

	if (d)
		scribble(d);
	else if (what == 6 && is_online(cpu))
		sample(cpu);
	else if (what == 7 && is_online(cpu) && cpu && model.cpus[cpu].context == IN_HYPERCALL &&
		 model.nr_locks_held == !!xenoprof_lock.holder)
		model_softirqs(cpu, pick(2));
}

static void change_domain(domid_t domid)
{
	struct domain *d = model_domain(domid);
	const unsigned int what = pick(4);

	if (!d) {
		map_stacks(model_create_domain(domid, domid ? what : 2, pick(2)));
	} else if (what == 0) {
		model_destroy_domain(d);
	} else if (what == 1) {
		xenoprof_domain_reclaim(d);
		ASSERT(!model_holds_pages_of(d));
	} else {
		d->denied_by_xsm = what == 2 && pick(2);
	}
}

static void step(void)
{
	const unsigned int what = pick(16), cpu = pick(CPUS);
	struct domain *d = what < 3 ? model_domain(0) : any_domain();

	if (what < 6 && d)
		hypercall(d);
	else if (what == 6)
		change_domain((domid_t)pick(NR_DOMAINS));
	else if (what == 7 && cpu)
		model_set_online(cpu, pick(2));
	else if (what == 8)
		model.fail_allocation = pick(6);
	else if (what == 9 && d)
		scribble(d);
	else if (what == 10 && is_online(cpu))
		model_schedule(cpu, d ? d->vcpu[pick(d->max_vcpus)] : NULL);
	else if (what == 11)
		model.clock_cost = MICROSECS(pick(3) * 100);
	else if (what >= 12 && what < 14 && is_online(cpu))
		sample(cpu);
	else if (what >= 14 && is_online(cpu))
		model_softirqs(cpu, pick(2));
}

/* Most inputs begin in a running session, since the hard cases lie there. */
static void set_scene(struct domain *dom0, unsigned int scene)
{
	const struct xenoprof_event event = {
		.code = scene & 1 ? INSTRUCTIONS : 0, .period = XENOPROF_MIN_TIMER_NS, .modes = ALL_MODES};

	for (domid_t domid = 1; domid < (domid_t)CPUS; domid++) {
		map_stacks(model_create_domain(domid, 2, domid == 2));
		model_schedule(domid, model_domain(domid)->vcpu[0]);
	}
	if (scene > 3)
		return;
	command(dom0, XENOPROF_OP_open);
	set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, XENOPROF_DOMAIN_STACKS);
	set_role(dom0, 2, XENOPROF_ROLE_PASSIVE, XENOPROF_DOMAIN_STACKS);
	attach(dom0, (struct xenoprof_ring_id){.domid = DOMID_IDLE, .vcpu = 1, .nr_pages = 4}, 0);
	attach(model_domain(1), (struct xenoprof_ring_id){.domid = 1, .nr_pages = 2}, 0);
	configure(dom0, (struct xenoprof_config){1 + (scene & 1), 1, (scene & 2) * 8, 6144}, &event);
	command(dom0, XENOPROF_OP_start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input = data;
	input_end = data + size;
	hardware_choose(pick(NR_PMU_KINDS));

	const struct pmu_registers found = pmus[0].registers;

	set_scene(model_boot(CPUS), pick(5));
	interleaving = pick(2);
	model.interleave = interleaving ? meanwhile : NULL;
	for (int steps = 0; input < input_end && steps < MOST_STEPS; steps++)
		step();

	model.interleave = NULL;
	if (xenoprof_session.owner) {
		xenoprof_session.owner->denied_by_xsm = false;
		model.fail_allocation = 0;
		ASSERT(!command(xenoprof_session.owner, XENOPROF_OP_stop));
		for (unsigned int cpu = 0; cpu < CPUS; cpu++)
			ASSERT(counts_of(cpu).taken == counts_of(cpu).stored + counts_of(cpu).lost);
	}
	model_halt();
	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		ASSERT(!memcmp(&pmus[cpu].registers, &found, sizeof(found)));
	return 0;
}
