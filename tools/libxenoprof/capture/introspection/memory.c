// SPDX-License-Identifier: GPL-2.0-or-later
/* Read-only mappings of other domains' frames, through libxenforeignmemory. */
#include <errno.h>
#include <sys/mman.h>
#include <xenforeignmemory.h>
#include <xentoollog.h>

#include "capture/introspection/space.h"

enum { KEPT_MAPPINGS = 1021 };

struct mapping {
	uint64_t frame;
	uint16_t domain;
	void *page;
};

struct xp_guest_memory {
	xenforeignmemory_handle *handle;
	struct mapping kept[KEPT_MAPPINGS];
};

static void stay_silent(xentoollog_logger *logger, xentoollog_level level, int cause, const char *context,
			const char *format, va_list arguments)
{
	(void)logger, (void)level, (void)cause, (void)context, (void)format, (void)arguments;
}

struct xentoollog_logger *xp_silent_xen_log(void)
{
	static xentoollog_logger silence = {.vmessage = stay_silent};

	return &silence;
}

struct xp_guest_memory *xp_guest_memory_open(struct xp_error *error)
{
	struct xp_guest_memory *memory = calloc(1, sizeof(*memory));

	if (memory && (memory->handle = xenforeignmemory_open(xp_silent_xen_log(), 0)))
		return memory;
	xp_set_error(error, XP_ERROR_TODO, "cannot read guests' memory: %s. As root in dom0, run: modprobe xen-privcmd",
		     strerror(errno));
	free(memory);
	return NULL;
}

void xp_read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	const struct xp_domain_frames *of = context;
	int failures[XP_MAX_BATCH];
	uint8_t *mapped = xenforeignmemory_map(of->memory->handle, of->domain, PROT_READ, count, frames, failures);

	for (size_t i = 0; i < count; i++) {
		readable[i] = mapped && !failures[i];
		if (readable[i])
			memcpy(pages + i * XP_PAGE_SIZE, mapped + i * XP_PAGE_SIZE, XP_PAGE_SIZE);
	}
	if (mapped)
		xenforeignmemory_unmap(of->memory->handle, mapped, count);
}

static void unmap(const struct xp_guest_memory *memory, struct mapping *mapping)
{
	if (mapping->page)
		xenforeignmemory_unmap(memory->handle, mapping->page, 1);
	mapping->page = NULL;
}

void xp_read_mapped_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	const struct xp_domain_frames *of = context;

	for (size_t i = 0; i < count; i++) {
		struct mapping *mapping = &of->memory->kept[(frames[i] + ((uint64_t)of->domain << 40)) % KEPT_MAPPINGS];

		if (!mapping->page || mapping->frame != frames[i] || mapping->domain != of->domain) {
			unmap(of->memory, mapping);
			*mapping = (struct mapping){
				frames[i], of->domain,
				xenforeignmemory_map(of->memory->handle, of->domain, PROT_READ, 1, &frames[i], NULL)};
		}
		readable[i] = mapping->page;
		if (mapping->page)
			memcpy(pages + i * XP_PAGE_SIZE, mapping->page, XP_PAGE_SIZE);
	}
}

void xp_guest_memory_flush(struct xp_guest_memory *memory)
{
	for (size_t i = 0; memory && i < KEPT_MAPPINGS; i++)
		unmap(memory, &memory->kept[i]);
}

void xp_guest_memory_close(struct xp_guest_memory *memory)
{
	xp_guest_memory_flush(memory);
	if (memory)
		xenforeignmemory_close(memory->handle);
	free(memory);
}
