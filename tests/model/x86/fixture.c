// SPDX-License-Identifier: GPL-2.0-only
#include "fixture.h"

struct domain *dom0, *pv, *hvm;

static struct xenoprof_ring_header *idle_ring;
static unsigned int next_frame;

void boot(enum pmu_kind kind)
{
	hardware_choose(kind);
	dom0 = model_boot(2);
	pv = model_create_domain(1, 2, false);
	hvm = model_create_domain(2, 1, true);
	next_frame = 0;
	assert_ok(command(dom0, XENOPROF_OP_open));
	assert_ok(set_role(dom0, XENOPROF_DOMID_DEFAULT, XENOPROF_ROLE_PASSIVE, XENOPROF_DOMAIN_STACKS));
	idle_ring = lend(dom0, XENOPROF_DOMID_IDLE, 1);
}

int halt(void **state)
{
	model_halt();
	return 0;
}

void start_timer(unsigned int depth)
{
	const struct xenoprof_config config = {XENOPROF_SOURCE_TIMER, 1, depth, depth ? XENOPROF_MAX_STACK_BYTES : 0};

	assert_ok(configure(dom0, config, &(struct xenoprof_event){.period = PERIOD, .modes = ALL_MODES}));
	assert_ok(command(dom0, XENOPROF_OP_start));
}

struct xenoprof_ring_header *lend(struct domain *lender, domid_t domid, unsigned int vcpu)
{
	const unsigned int first = next_frame;

	next_frame += 1 + RING_PAGES;
	assert_ok(
		attach(lender, (struct xenoprof_ring_id){.domid = domid, .vcpu = vcpu, .nr_pages = RING_PAGES}, first));
	return model_page(lender, first);
}

struct cpu_user_regs *run_guest(struct vcpu *v, uint64_t pc)
{
	struct cpu_user_regs *regs = hardware_guest_frame(1);

	model_schedule(1, v);
	regs->rip = pc;
	v->arch.in_pv_kernel = pc >> 63;
	v->arch.hvm.svm.vmcb->cpl = pc >> 63 ? 0 : 3;
	return regs;
}

void interrupt(const struct cpu_user_regs *regs)
{
	model.now = max(model.now, model.cpus[1].timer->expires);
	assert_true(model_timer_interrupt(1, regs));
}

void tick(const struct cpu_user_regs *regs)
{
	interrupt(regs);
	model_softirqs(1, false);
}

const struct xenoprof_sample *host_sample(void)
{
	const struct xenoprof_sample *sample = next_sample(idle_ring, RING_PAGES);

	assert_non_null(sample);
	return sample;
}

unsigned int count_host_samples(void)
{
	unsigned int count = 0;

	while (next_sample(idle_ring, RING_PAGES))
		count++;
	return count;
}
