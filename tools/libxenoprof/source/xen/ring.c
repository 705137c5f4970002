// SPDX-License-Identifier: GPL-2.0-or-later
/* The consumer's side of a ring. The barriers' letters are the ABI header's. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "source/xen/device.h"

static size_t mapped_size(const struct xp_ring *ring)
{
	return ((size_t)ring->id.nr_pages + 1) * XENOPROF_PAGE_SIZE;
}

bool xp_ring_open(struct xp_ring *ring, int device, struct xenoprof_ring_id id, struct xp_error *error)
{
	struct xenoprof_ioc_ring request = {.id = id};

	*ring = (struct xp_ring){.id = id};
	if (ioctl(device, XENOPROF_IOC_ADD_RING, &request) || request.result)
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot set up a ring of %u pages: %s. Free some memory, or ask for smaller buffers.",
			       id.nr_pages, strerror(request.result ? -request.result : errno));

	void *pages = mmap(NULL, mapped_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, device, (off_t)request.offset);

	if (pages == MAP_FAILED) {
		xp_set_error(error, XP_ERROR_TODO, "cannot map a ring: %s", strerror(errno));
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

bool xp_ring_drain(struct xp_ring *ring, xp_sample_handler *handler, void *context)
{
	const uint8_t *data = (const uint8_t *)ring->header + XENOPROF_PAGE_SIZE;
	const uint32_t size = ring->id.nr_pages * XENOPROF_PAGE_SIZE;
	bool sound = ring->mark - ring->tail <= size && !((ring->mark | ring->tail) % sizeof(uint64_t));

	if (ring->tail == ring->mark)
		return true;

	while (sound && ring->tail != ring->mark) {
		const uint32_t offset = ring->tail & (size - 1);
		const struct xenoprof_sample *sample = (const void *)(data + offset);
		const struct xenoprof_record *record = (const void *)(data + offset);
		const bool is_sample = record->type == XENOPROF_RECORD_SAMPLE;

		sound = record->size && !(record->size % sizeof(uint64_t)) &&
			record->size <= MIN(size - offset, ring->mark - ring->tail) &&
			(!is_sample || (record->size >= sizeof(*sample) && record->mode <= XENOPROF_MODE_IDLE &&
					sample->nr_frames <= XENOPROF_MAX_XEN_FRAMES &&
					record->size >= sizeof(*sample) + sample->nr_frames * sizeof(uint64_t)));
		if (sound && is_sample)
			handler(context, sample);
		ring->tail += record->size;
	}
	ring->tail = ring->mark;
	__atomic_store_n(&ring->header->tail, ring->tail, __ATOMIC_RELEASE); /* D */
	return sound;
}
