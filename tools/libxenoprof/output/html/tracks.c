// SPDX-License-Identifier: GPL-2.0-or-later
/* What a page's timeline is drawn from: who had each CPU, and what each vCPU did, in each slice. */
#include "output/html/page.h"

enum { NR_CPU_NUMBERS = UINT16_MAX + 1 };

/* An owner's samples in one cell. */
struct share {
	uint64_t cell, samples;
	uint16_t owner;
};

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left;
	const struct share *b = right;

	return a->cell != b->cell ? XP_ORDER(a->cell, b->cell) : XP_ORDER(a->owner, b->owner);
}

/* The CPUs that have samples, or should have had. It fills in the index of each, and returns how many there are. */
static size_t list_cpus(json_object *array, const struct xp_profile *profile, const struct xp_interner *cells,
			uint32_t indexes[NR_CPU_NUMBERS])
{
	size_t count = 0;

	for (uint32_t i = 0; i < cells->entries.count; i++)
		indexes[((const struct xp_cpu_slice *)xp_interned_key(cells, i))->cpu] = 1;
	for (uint32_t cpu = 0; cpu < NR_CPU_NUMBERS; cpu++) {
		const struct xp_counts *counts = cpu < profile->cpus.count ? &profile->cpus.items[cpu] : NULL;

		if (!indexes[cpu] && !(counts && (counts->taken || counts->missed)))
			continue;
		indexes[cpu] = (uint32_t)count++;
		xp_json_add_number(array, NULL, cpu);
	}
	return count;
}

static void put_shares(struct xp_buffer *numbers, const struct share *shares, size_t count, uint64_t nr_cells)
{
	size_t at = 0;

	xp_put_varint(numbers, nr_cells);
	xp_put_varint(numbers, count);
	for (uint64_t cell = 0; cell < nr_cells; cell++) {
		size_t end = at;

		while (end < count && shares[end].cell == cell)
			end++;
		xp_put_varint(numbers, end - at);
		for (; at < end; at++) {
			xp_put_varint(numbers, shares[at].owner);
			xp_put_varint(numbers, shares[at].samples);
		}
	}
}

static void put_cells(struct xp_page *page, json_object *cpus, const struct xp_profile *profile,
		      const struct xp_slices *slices)
{
	uint32_t *indexes = xp_alloc_array(NR_CPU_NUMBERS, sizeof(*indexes));
	XP_VECTOR(struct share) shares = {0};

	if (indexes && xp_resize(&shares, slices->cpus.entries.count)) {
		const uint64_t nr_cpus = list_cpus(cpus, profile, &slices->cpus, indexes);

		for (uint32_t i = 0; i < shares.count; i++) {
			const struct xp_cpu_slice *key = xp_interned_key(&slices->cpus, i);

			shares.items[i] = (struct share){
				.cell = (key->event * nr_cpus + indexes[key->cpu]) * slices->recorded.count +
					key->slice,
				.samples = slices->cpus.entries.items[i].value,
				.owner = key->domain,
			};
		}
		xp_sort(&shares, compare_shares);
		put_shares(&page->numbers, shares.items, shares.count,
			   MAX(profile->events.count, 1) * nr_cpus * slices->recorded.count);
	}
	free(shares.items);
	free(indexes);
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
