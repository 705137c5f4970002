// SPDX-License-Identifier: GPL-2.0-or-later
/* The consumer's side of a ring. The barriers' letters are the ABI header's. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "source/xen/ring.h"

/* The data lies behind one page, which has the header. */
static size_t mapped_size(const struct xp_ring *ring)
{
	return ((size_t)ring->id.nr_pages + 1) * XENOPROF_PAGE_SIZE;
}

uint32_t xp_ring_pages(unsigned int samples, uint32_t usual, uint32_t most)
{
	const uint64_t bytes = (uint64_t)samples * sizeof(struct xenoprof_sample);
	uint32_t pages = 1;

	if (!samples)
		return usual;
	while (pages < most && (uint64_t)pages * XENOPROF_PAGE_SIZE < bytes)
		pages *= 2;
	return pages;
}

bool xp_ring_open(struct xp_ring *ring, int device, struct xenoprof_ring_id id, struct xp_error *error)
{
	struct xenoprof_ioc_ring request = {.id = id};

	*ring = (struct xp_ring){.id = id};
	if (ioctl(device, XENOPROF_IOC_ADD_RING, &request) || request.result)
		return xp_fail(error, XP_ERROR_SYSTEM,
			       "cannot set up a ring of %u pages: %s. Free some memory, or ask for smaller buffers.",
			       id.nr_pages, strerror(request.result ? -request.result : errno));

	void *pages = mmap(NULL, mapped_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, device, (off_t)request.offset);

	if (pages == MAP_FAILED) {
		xp_set_error(error, XP_ERROR_SYSTEM, "cannot map a ring: %s", strerror(errno));
		xp_ring_recall(ring, device);
		return false;
	}
	/* A child's copy would keep the session open after we have died. */
	madvise(pages, mapped_size(ring), MADV_DONTFORK);
	ring->header = pages;
	return true;
}

void xp_ring_recall(struct xp_ring *ring, int device)
{
	struct xenoprof_ioc_ring request = {.id = ring->id};

	ioctl(device, XENOPROF_IOC_REMOVE_RING, &request);
}

void xp_ring_close(struct xp_ring *ring)
{
	if (ring->header)
		munmap(ring->header, mapped_size(ring));
	ring->header = NULL;
}

void xp_ring_mark(struct xp_ring *ring)
{
	ring->mark = __atomic_load_n(&ring->header->head, __ATOMIC_ACQUIRE); /* C */
}

/* Whether a record is whole within so many bytes, and holds what its fields say. */
static bool is_valid(const struct xenoprof_record *record, uint32_t room)
{
	const struct xenoprof_sample *sample = (const void *)record;

	if (!record->size || record->size % sizeof(uint64_t) || record->size > room)
		return false;
	if (record->type != XENOPROF_RECORD_SAMPLE)
		return true;
	if (record->size < sizeof(*sample) || record->mode > XENOPROF_MODE_IDLE)
		return false;
	if (sample->nr_frames > XENOPROF_MAX_XEN_FRAMES)
		return false;
	return record->size >= sizeof(*sample) + sample->nr_frames * sizeof(uint64_t);
}

static bool read_records(const struct xp_ring *ring, xp_sample_handler *handler, void *context)
{
	const uint8_t *data = (const uint8_t *)ring->header + XENOPROF_PAGE_SIZE;
	const uint32_t size = ring->id.nr_pages * XENOPROF_PAGE_SIZE;
	const uint32_t mark = ring->mark;

	if (mark - ring->tail > size || mark % sizeof(uint64_t) || ring->tail % sizeof(uint64_t))
		return false;
	for (uint32_t tail = ring->tail; tail != mark;) {
		const uint32_t offset = tail & (size - 1);
		const struct xenoprof_record *record = (const void *)(data + offset);

		if (!is_valid(record, MIN(size - offset, mark - tail)))
			return false;
		tail += record->size;
		if (record->type == XENOPROF_RECORD_SAMPLE)
			handler(context, (const void *)record);
	}
	return true;
}

bool xp_ring_drain(struct xp_ring *ring, xp_sample_handler *handler, void *context)
{
	if (ring->tail == ring->mark)
		return true;

	const bool ok = read_records(ring, handler, context);

	ring->tail = ring->mark;
	__atomic_store_n(&ring->header->tail, ring->tail, __ATOMIC_RELEASE); /* D */
	return ok;
}
