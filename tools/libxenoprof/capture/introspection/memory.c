// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps other domains' frames read-only, through libxenforeignmemory. */
#include <errno.h>
#include <sys/mman.h>
#include <xenforeignmemory.h>
#include <xentoollog.h>

#include "capture/introspection/memory.h"

/* A prime, so that frames at even distances spread over the slots. No frame's number has more than FRAME_BITS. */
enum { NR_KEPT_MAPPINGS = 1021, FRAME_BITS = 40 };

/* A frame that stays mapped, unless page is NULL. */
struct mapping {
	uint64_t frame;
	uint16_t domain;
	void *page;
};

/* The way into other domains, and a cache of mappings. */
struct xp_guest_memory {
	xenforeignmemory_handle *handle;
	struct mapping kept[NR_KEPT_MAPPINGS];
};

static void ignore_message(xentoollog_logger *logger, xentoollog_level level, int cause, const char *context,
			   const char *format, va_list arguments)
{
	(void)logger, (void)level, (void)cause, (void)context, (void)format, (void)arguments;
}

struct xentoollog_logger *xp_silent_xen_log(void)
{
	static xentoollog_logger silence = {.vmessage = ignore_message};

	return &silence;
}

struct xp_guest_memory *xp_guest_memory_open(struct xp_error *error)
{
	struct xp_guest_memory *memory = xp_alloc(sizeof(*memory));

	if (!memory) {
		(void)xp_no_memory(error);
		return NULL;
	}
	memory->handle = xenforeignmemory_open(xp_silent_xen_log(), 0);
	if (!memory->handle) {
		xp_set_error(error, xp_errno_code(errno),
			     "cannot read guests' memory: %s. As root in dom0, run: modprobe xen-privcmd",
			     strerror(errno));
		free(memory);
		return NULL;
	}
	return memory;
}

void xp_read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	const struct xp_domain_frames *source = context;
	xenforeignmemory_handle *handle = source->memory->handle;
	int failures[XP_MAX_BATCH];
	uint8_t *mapped = xenforeignmemory_map(handle, source->domain, PROT_READ, count, frames, failures);

	for (size_t i = 0; i < count; i++) {
		readable[i] = mapped && !failures[i];
		if (readable[i])
			memcpy(pages + i * XP_PAGE_SIZE, mapped + i * XP_PAGE_SIZE, XP_PAGE_SIZE);
	}
	if (mapped)
		xenforeignmemory_unmap(handle, mapped, count);
}

static void unmap(const struct xp_guest_memory *memory, struct mapping *mapping)
{
	if (mapping->page)
		xenforeignmemory_unmap(memory->handle, mapping->page, 1);
	mapping->page = NULL;
}

/* NULL if the frame cannot be mapped. */
static const void *map_and_keep(struct xp_guest_memory *memory, uint16_t domain, uint64_t frame)
{
	struct mapping *mapping = &memory->kept[(frame + ((uint64_t)domain << FRAME_BITS)) % NR_KEPT_MAPPINGS];

	if (mapping->page && mapping->frame == frame && mapping->domain == domain)
		return mapping->page;
	unmap(memory, mapping);
	*mapping = (struct mapping){
		.frame = frame,
		.domain = domain,
		.page = xenforeignmemory_map(memory->handle, domain, PROT_READ, 1, &frame, NULL),
	};
	return mapping->page;
}

void xp_read_mapped_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	const struct xp_domain_frames *source = context;

	for (size_t i = 0; i < count; i++) {
		const void *page = map_and_keep(source->memory, source->domain, frames[i]);

		readable[i] = page != NULL;
		if (page)
			memcpy(pages + i * XP_PAGE_SIZE, page, XP_PAGE_SIZE);
	}
}

const uint8_t *xp_mapped_page(void *context, uint64_t physical)
{
	const struct xp_domain_frames *source = context;

	return map_and_keep(source->memory, source->domain, physical / XP_PAGE_SIZE);
}

void xp_guest_memory_flush(struct xp_guest_memory *memory)
{
	if (!memory)
		return;
	for (size_t i = 0; i < NR_KEPT_MAPPINGS; i++)
		unmap(memory, &memory->kept[i]);
}

void xp_guest_memory_close(struct xp_guest_memory *memory)
{
	if (!memory)
		return;
	xp_guest_memory_flush(memory);
	xenforeignmemory_close(memory->handle);
	free(memory);
}
