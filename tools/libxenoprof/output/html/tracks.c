// SPDX-License-Identifier: GPL-2.0-or-later
/* What a page's timeline is drawn from: who had each CPU, and what each vCPU did, in each slice. */
#include "output/html/page.h"

static void put_cells(struct xp_buffer *numbers, const struct xp_interner *cells)
{
	xp_put_varint(numbers, cells->entries.count);
	for (uint32_t i = 0; i < cells->entries.count; i++) {
		const struct xp_cpu_slice *key = xp_interned_key(cells, i);

		xp_put_varint(numbers, key->event);
		xp_put_varint(numbers, key->cpu);
		xp_put_varint(numbers, key->slice);
		xp_put_varint(numbers, key->domain);
		xp_put_varint(numbers, cells->entries.items[i].value);
	}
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

void xp_page_put_tracks(struct xp_page *page, const struct xp_slices *slices)
{
	const struct xp_state_slices *states = xp_best_states(slices);

	if (xp_out_of_memory())
		return;
	add_time(xp_json_add_object(page->data, "time"), slices);
	put_cells(&page->numbers, &slices->cpus);
	xp_put_varint(&page->numbers, states->items.count * slices->recorded.count * XP_NR_STATES);
	xp_each (vcpu, &states->items)
		put_states(&page->numbers, slices, vcpu);
}
