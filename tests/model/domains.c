// SPDX-License-Identifier: GPL-2.0-only
/* The modelled host's domains and memory. Every kind of domain names a frame by its machine number. */
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model.h"

struct page_info frame_table[MODEL_FRAMES];
struct domain *domain_list;

static int memory_file;
static uint8_t *memory;

__attribute__((constructor)) static void make_memory(void)
{
	memory_file = memfd_create("model", 0);
	ASSERT(!ftruncate(memory_file, MODEL_FRAMES * PAGE_SIZE));
	memory = mmap(NULL, MODEL_FRAMES * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
	ASSERT(memory != MAP_FAILED);
}

static enum model_context context(void)
{
	return model.cpus[model.cpu].context;
}

static bool may_allocate(void)
{
	model_interleave();
	ASSERT(context() == IN_HYPERCALL);
	if (model.fail_allocation && !--model.fail_allocation)
		return false;
	model.allocations++;
	return true;
}

void *xzalloc_bytes(size_t size)
{
	model.now += model.costs.kilobyte * (s_time_t)size / 1024;
	return may_allocate() ? calloc(1, size) : NULL;
}

void xfree(void *block)
{
	ASSERT(context() == IN_HYPERCALL);
	model.now += model.costs.kilobyte * (s_time_t)malloc_usable_size(block) / 1024;
	model.allocations -= block != NULL;
	free(block);
	model_interleave();
}

/* A lookup takes locks that an interrupt, or the hypercall around a nested softirq, may hold. */
struct page_info *get_page_from_gfn(struct domain *d, uint64_t gfn, p2m_type_t *type, unsigned int query)
{
	ASSERT(context() == IN_HYPERCALL || context() == IN_SOFTIRQ);
	ASSERT(!query);

	struct page_info *page = gfn < MODEL_FRAMES ? &frame_table[gfn] : NULL;

	if (!page || !page->owner || (page->owner != d && page->type != p2m_map_foreign) ||
	    page->type == p2m_populate_on_demand)
		return NULL;
	*type = page->type;
	page->references++;
	model.now += model.costs.page;
	return page;
}

int check_get_page_from_gfn(struct domain *d, uint64_t gfn, bool readonly, p2m_type_t *type, struct page_info **page)
{
	ASSERT(context() == IN_HYPERCALL && !readonly);
	*page = get_page_from_gfn(d, gfn, type, 0);
	return *page ? 0 : -EINVAL;
}

bool get_page_type(struct page_info *page, int type)
{
	model.now += model.costs.page;
	page->type_references += !page->is_page_table;
	return !page->is_page_table;
}

void put_page(struct page_info *page)
{
	model.now += model.costs.page;
	ASSERT(page->references-- > page->type_references);
}

void model_put_page_and_type(struct page_info *page)
{
	model.now += model.costs.page;
	ASSERT(page->type_references--);
	put_page(page);
}

void *__map_domain_page(const struct page_info *page) /* NOLINT(bugprone-reserved-identifier) */
{
	ASSERT(page->references && page->type <= p2m_ram_logdirty && page->owner == current->domain);
	model.allocations++;
	return memory + page_to_mfn(page) * PAGE_SIZE;
}

/* Only a page that is lent may be mapped by its number, and never in an interrupt. */
void *map_domain_page(mfn_t mfn)
{
	ASSERT(mfn < MODEL_FRAMES && frame_table[mfn].type_references && context() < IN_IRQ);
	model.allocations++;
	return memory + mfn * PAGE_SIZE;
}

void paging_mark_dirty(const struct domain *d, mfn_t mfn)
{
	ASSERT(frame_table[mfn].owner == d && frame_table[mfn].references);
	frame_table[mfn].is_dirty = true;
	model.now += model.costs.page;
}

void unmap_domain_page(const void *address)
{
	model.allocations--;
}

void *model_page(const struct domain *d, unsigned int index)
{
	return memory + (d->first_frame + index) * PAGE_SIZE;
}

bool model_copy(void *xen, struct model_handle guest, size_t offset, size_t size, bool to_guest)
{
	uint8_t *bytes = guest.bytes;

	model_interleave();
	ASSERT(context() == IN_HYPERCALL);
	model.now += model.costs.copy;
	if (offset + size > guest.size)
		return true;
	memcpy(to_guest ? bytes + offset : xen, to_guest ? xen : bytes + offset, size);
	return false;
}

void model_rcu(int change)
{
	model.rcu_depth += change;
}

struct domain *model_domain(domid_t domid)
{
	struct domain *d = domain_list;

	while (d && d->domain_id != domid)
		d = d->next;
	return d;
}

struct domain *rcu_lock_domain_by_id(domid_t domid)
{
	model.rcu_depth += model_domain(domid) != NULL;
	return model_domain(domid);
}

void send_guest_vcpu_virq(struct vcpu *v, int virq)
{
	ASSERT(context() != IN_NMI && virq == VIRQ_XENOPROF);
	v->domain->nr_virqs++;
}

/* Flask logs each denial. */
int xsm_profile(int action, const struct domain *d, int op)
{
	ASSERT(op == (is_control_domain(d) ? XENOPROF_start : XENOPROF_init));
	ASSERT(is_control_domain(d) || xenoprof_policy(d->domain_id).role == XENOPROF_ROLE_ACTIVE);
	return d->denied_by_xsm ? -EACCES : 0;
}

int xen_build_id(const void **id, unsigned int *size)
{
	*id = "the model's";
	*size = 11;
	return 0;
}

struct domain *model_create_domain(domid_t domid, unsigned int nr_vcpus, bool hvm)
{
	struct domain *d = calloc(1, sizeof(*d)), **link = &domain_list;

	ASSERT(d && domid < MODEL_DOMAINS && !model_domain(domid));
	*d = (struct domain){.domain_id = domid,
			     .max_vcpus = nr_vcpus,
			     .is_hvm = hvm,
			     .first_frame = (mfn_t)domid * MODEL_DOMAIN_FRAMES};
	d->vcpu = nr_vcpus ? calloc(nr_vcpus, sizeof(struct vcpu *)) : NULL;
	for (unsigned int i = 0; i < nr_vcpus; i++) {
		d->vcpu[i] = calloc(1, sizeof(struct vcpu));
		*d->vcpu[i] = (struct vcpu){.domain = d, .vcpu_id = (int)i};
		model_arch_init_vcpu(d->vcpu[i]);
	}
	for (unsigned int i = 0; i < MODEL_DOMAIN_FRAMES; i++)
		frame_table[d->first_frame + i] = (struct page_info){.owner = d};

	while (*link && (*link)->domain_id < domid)
		link = &(*link)->next;
	d->next = *link;
	*link = d;
	return d;
}

bool model_holds_pages_of(const struct domain *d)
{
	for (unsigned int i = 0; i < MODEL_DOMAIN_FRAMES; i++)
		if (frame_table[d->first_frame + i].references)
			return true;
	return false;
}

static void end_slice(s_time_t began, bool is_preempted)
{
	ASSERT(!model.rcu_depth && !model.nr_locks_held);
	model.tally.nr_slices++;
	model.tally.longest_slice = max(model.tally.longest_slice, model.now - began);

	void (*const others)(void) = model.between_slices;

	if (!is_preempted || !others)
		return;
	model.between_slices = NULL;
	others();
	model.between_slices = others;
}

/* Xen takes the vCPUs off their CPUs without running our softirqs first. */
void model_destroy_domain(struct domain *d)
{
	struct domain **link = &domain_list;

	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		if (model.cpus[cpu].running->domain == d)
			model_schedule(cpu, NULL);
	d->is_dying = true;
	for (bool finished = false; !finished;) {
		const s_time_t began = model.now;

		finished = xenoprof_domain_teardown(d);
		end_slice(began, !finished);
	}
	ASSERT(xenoprof_domain_teardown(d));
	ASSERT(!model_holds_pages_of(d));

	while (*link != d)
		link = &(*link)->next;
	*link = d->next;
	memset(&frame_table[d->first_frame], 0, MODEL_DOMAIN_FRAMES * sizeof(*frame_table));
	ASSERT(!madvise(model_page(d, 0), MODEL_DOMAIN_FRAMES * PAGE_SIZE, MADV_REMOVE));
	for (unsigned int i = 0; i < d->max_vcpus; i++)
		free(d->vcpu[i]);
	free(d->vcpu);
	free(d);
}

DEFINE_PER_CPU(struct vcpu *, curr_vcpu);
DEFINE_PER_CPU(s_time_t, timer_deadline);
uint32_t model_last_traced;

void model_schedule(unsigned int cpu, struct vcpu *v)
{
	static struct domain idle_domain = {.domain_id = DOMID_IDLE};
	static struct vcpu idle[NR_CPUS];

	for (unsigned int other = 0; other < nr_cpu_ids; other++) {
		idle[other].domain = &idle_domain;
		idle[other].vcpu_id = (int)other;
		if (model.cpus[other].running == v)
			model.cpus[other].running = &idle[other];
	}
	model.cpus[cpu].running = v ? v : &idle[cpu];
	per_cpu(curr_vcpu, cpu) = model.cpus[cpu].running;
}

long hypercall_create_continuation(unsigned int op, const char *format, int cmd, struct model_handle arg)
{
	model.is_preempted = true;
	return op;
}

long model_hypercall(struct domain *d, int cmd, void *argument, size_t size)
{
	struct vcpu *before = current;
	bool is_preempted;
	long result;

	model.cpus[model.cpu].running = d->vcpu[0];
	do {
		const s_time_t began = model.now;

		result = do_xenoprof_op(cmd, (struct model_handle){argument, size});
		is_preempted = xchg(&model.is_preempted, false);
		end_slice(began, is_preempted);
	} while (is_preempted);
	model.cpus[model.cpu].running = before;
	return result;
}
