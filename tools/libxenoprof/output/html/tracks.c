// SPDX-License-Identifier: GPL-2.0-or-later
/* What a page's timeline is drawn from: who had each CPU, and what each vCPU did, in each slice. */
#include "output/html/page.h"

enum { NR_CPU_NUMBERS = UINT16_MAX + 1 };

/* The CPUs that have samples, or should have had. */
struct cpu_list {
	XP_VECTOR(uint16_t) numbers;
	size_t nr_shares; /* of an owner in a cell */
};

static void list_cpus(struct cpu_list *list, const struct xp_profile *profile, const struct xp_slices *slices)
{
	bool *has_samples = xp_alloc_array(NR_CPU_NUMBERS, sizeof(*has_samples));

	if (!has_samples)
		return;
	xp_each (slice, &slices->samples) {
		xp_each (of_event, &slice->cpus) {
			list->nr_shares += of_event->pairs.count;
			xp_each (share, &of_event->pairs)
				has_samples[share->key >> XP_OWNER_BITS] = true;
		}
	}
	for (uint32_t cpu = 0; cpu < NR_CPU_NUMBERS; cpu++) {
		const struct xp_counts *counts = cpu < profile->cpus.count ? &profile->cpus.items[cpu] : NULL;
		const bool is_listed = has_samples[cpu] || (counts && (counts->taken || counts->missed));
		uint16_t *number = is_listed ? xp_push(&list->numbers) : NULL;

		if (number)
			*number = (uint16_t)cpu;
	}
	free(has_samples);
}

/* That CPU's shares begin at *next, which is moved past them. */
static void put_cell(struct xp_buffer *numbers, const struct xp_key_counts *shares, uint16_t cpu, size_t *next)
{
	size_t end = *next;

	while (end < shares->pairs.count && shares->pairs.items[end].key >> XP_OWNER_BITS == cpu)
		end++;
	xp_put_varint(numbers, end - *next);
	for (; *next < end; ++*next) {
		xp_put_varint(numbers, (uint16_t)shares->pairs.items[*next].key);
		xp_put_varint(numbers, shares->pairs.items[*next].value);
	}
}

static void put_event_cells(struct xp_buffer *numbers, const struct cpu_list *list, const struct xp_slices *slices,
			    size_t event)
{
	static const struct xp_key_counts none;
	size_t *nexts = xp_alloc_array(slices->samples.count, sizeof(*nexts));

	if (!nexts)
		return;
	xp_each (cpu, &list->numbers) {
		for (size_t i = 0; i < slices->samples.count; i++) {
			const struct xp_slice_samples *slice = &slices->samples.items[i];

			put_cell(numbers, event < slice->cpus.count ? &slice->cpus.items[event] : &none, *cpu,
				 &nexts[i]);
		}
	}
	free(nexts);
}

static void put_cells(struct xp_page *page, json_object *cpus, const struct xp_profile *profile,
		      const struct xp_slices *slices)
{
	const size_t nr_events = MAX(profile->events.count, 1);
	struct cpu_list list = {0};

	list_cpus(&list, profile, slices);
	xp_each (cpu, &list.numbers)
		xp_json_add_number(cpus, NULL, *cpu);
	xp_put_varint(&page->numbers, nr_events * list.numbers.count * slices->samples.count);
	xp_put_varint(&page->numbers, list.nr_shares);
	for (size_t event = 0; event < nr_events; event++)
		put_event_cells(&page->numbers, &list, slices, event);
	free(list.numbers.items);
}

static void put_states(struct xp_buffer *numbers, const struct xp_slices *slices, const struct xp_vcpu_slices *vcpu)
{
	for (size_t slice = 0; slice < slices->recorded.count; slice++)
		for (size_t state = 0; state < XP_NR_STATES; state++) {
			const uint64_t ns = MIN(vcpu->ns[slice][state], slices->slice_ns);

			xp_put_varint(numbers, (uint64_t)((double)ns * XP_PAGE_PARTS / (double)slices->slice_ns + 0.5));
		}
}

static void add_time(json_object *time, const struct xp_slices *slices)
{
	const struct xp_state_slices *states = xp_best_states(slices);
	json_object *recorded = xp_json_add_array(time, "recorded_ns");
	json_object *vcpus = xp_json_add_array(time, "vcpus");

	xp_json_add_number(time, "start_ns", slices->start);
	xp_json_add_number(time, "slice_ns", slices->slice_ns);
	xp_json_add_number(time, "from_ns", slices->from);
	xp_json_add_number(time, "until_ns", slices->until);
	xp_json_add(time, "ends_run", json_object_new_boolean(slices->ends_run));
	xp_json_add(time, "is_traced", json_object_new_boolean(states == &slices->traced));
	xp_each (ns, &slices->recorded)
		xp_json_add_number(recorded, NULL, *ns);
	xp_each (vcpu, &states->items) {
		json_object *object = xp_json_add_object(vcpus, NULL);

		xp_json_add_number(object, "domain", vcpu->domain);
		xp_json_add_number(object, "vcpu", vcpu->vcpu);
		xp_json_add(object, "is_estimated", json_object_new_boolean(vcpu->is_estimated));
		xp_json_add(object, "lacks_waits", json_object_new_boolean(vcpu->lacks_waits));
	}
}

void xp_page_put_tracks(struct xp_page *page, const struct xp_profile *profile, const struct xp_slices *slices)
{
	const struct xp_state_slices *states = xp_best_states(slices);

	if (xp_out_of_memory())
		return;

	json_object *time = xp_json_add_object(page->data, "time");

	add_time(time, slices);
	put_cells(page, xp_json_add_array(time, "cpus"), profile, slices);
	xp_put_varint(&page->numbers, states->items.count * slices->recorded.count * XP_NR_STATES);
	xp_each (vcpu, &states->items)
		put_states(&page->numbers, slices, vcpu);
}
