// SPDX-License-Identifier: GPL-2.0-only
#include "client.h"

struct xenoprof_op answer;

static unsigned int call_with(struct domain *d, int cmd, struct xenoprof_op op, const void *array, size_t size)
{
	static struct {
		struct xenoprof_op op;
		uint64_t array[1 + XENOPROF_MAX_RING_PAGES];
	} request;

	request.op = op;
	request.op.version = XENOPROF_ABI_VERSION;
	if (size)
		memcpy(request.array, array, size);

	const long result = model_hypercall(d, cmd, &request, sizeof(op) + size);

	answer = request.op;
	ASSERT(!result == !answer.error);
	return answer.error;
}

unsigned int call(struct domain *d, int cmd, struct xenoprof_op op)
{
	return call_with(d, cmd, op, NULL, 0);
}

unsigned int command(struct domain *d, int cmd)
{
	return call(d, cmd, (struct xenoprof_op){0});
}

unsigned int configure(struct domain *d, struct xenoprof_config config, const struct xenoprof_event *events)
{
	return call_with(d, XENOPROF_OP_configure, (struct xenoprof_op){.u.config = config}, events,
			 min(config.nr_events, XENOPROF_MAX_EVENTS) * sizeof(*events));
}

unsigned int set_reads(struct domain *d, domid_t domid, const struct xenoprof_read *reads, uint16_t count)
{
	const struct xenoprof_op op = {.u.reads = {.domid = domid, .nr_reads = count, .id = count}};

	return call_with(d, XENOPROF_OP_set_reads, op, reads, min(count, XENOPROF_MAX_READS) * sizeof(*reads));
}

unsigned int set_role(struct domain *d, domid_t domid, uint8_t role, uint8_t flags)
{
	return call(d, XENOPROF_OP_set_domain,
		    (struct xenoprof_op){.u.domain = {.domid = domid, .role = role, .flags = flags}});
}

unsigned int attach_frames(struct domain *d, struct xenoprof_ring_id id, const uint64_t *frames, size_t count)
{
	return call_with(d, XENOPROF_OP_attach, (struct xenoprof_op){.u.ring = id}, frames, count * sizeof(*frames));
}

unsigned int attach(struct domain *d, struct xenoprof_ring_id id, unsigned int first)
{
	uint64_t frames[1 + XENOPROF_MAX_RING_PAGES];
	const size_t count = 1 + min(id.nr_pages, XENOPROF_MAX_RING_PAGES);

	for (size_t i = 0; i < count; i++)
		frames[i] = d->first_frame + first + i;
	return attach_frames(d, id, frames, count);
}

struct xenoprof_cpu_counts counts_of(unsigned int cpu)
{
	ASSERT(!call(model_domain(0), XENOPROF_OP_get_cpu, (struct xenoprof_op){.u.cpu.cpu = cpu}));
	return answer.u.cpu;
}

const struct xenoprof_sample *next_sample(struct xenoprof_ring_header *header, unsigned int nr_pages)
{
	while (header->tail != header->head) {
		const void *at = (uint8_t *)header + PAGE_SIZE + header->tail % (nr_pages * PAGE_SIZE);
		const struct xenoprof_record *record = at;

		ASSERT(record->size && record->size <= header->head - header->tail);
		header->tail += record->size;
		if (record->type == XENOPROF_RECORD_SAMPLE)
			return at;
	}
	return NULL;
}
