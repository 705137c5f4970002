// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * dump save DOMID PAGES: in dom0, write a paused PVH guest's registers and memory to standard output.
 * dump read FILE: anywhere, introspect that, and print how many symbols and bytes of processes were found.
 */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "capture/introspection/linux.h"
#include "capture/xenctrl.h"

static int save(uint16_t domain, uint64_t pages)
{
	static uint8_t data[XP_MAX_BATCH * XP_PAGE_SIZE];
	struct xp_error error = {"cannot read its vCPU"};
	struct xp_domain_frames source = {xp_guest_memory_open(&error), domain};
	struct xp_vcpu_state state;
	struct xp_xenctrl xc;

	if (!source.memory || !xp_xenctrl_open(&xc, &error) || !xp_read_vcpu(&xc, domain, 0, 0, &state))
		errx(1, "%s", error.message);
	fwrite(&state, sizeof(state), 1, stdout);
	for (uint64_t first = 0; first < pages; first += XP_MAX_BATCH) {
		uint64_t frames[XP_MAX_BATCH];
		bool readable[XP_MAX_BATCH];

		for (size_t i = 0; i < XP_MAX_BATCH; i++)
			frames[i] = first + i;
		xp_read_frames(&source, frames, XP_MAX_BATCH, data, readable);
		fwrite(data, sizeof(data), 1, stdout);
	}
	return fclose(stdout) != 0;
}

static void read_frames(void *fd, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	for (size_t i = 0; i < count; i++)
		readable[i] = pread(*(int *)fd, pages + i * XP_PAGE_SIZE, XP_PAGE_SIZE,
				    (off_t)(sizeof(struct xp_vcpu_state) + frames[i] * XP_PAGE_SIZE)) == XP_PAGE_SIZE;
}

static int introspect(int fd)
{
	static struct xp_guest guest;
	static struct xp_buffer list, items;
	const uint64_t *at = guest.landmarks;
	struct xp_error error = {"cannot read the dump"};
	struct xp_symtab *kernel, *modules = xp_symtab_new(XP_SYMTAB_MODULES, "modules");
	struct xp_vcpu_state state;
	struct xp_orc orc;

	guest.space.source = (struct xp_frame_source){read_frames, &fd};
	if (!modules || read(fd, &state, sizeof(state)) != sizeof(state) ||
	    !(kernel = xp_guest_find_kernel(&guest, state.syscall_entry, state.root, &error)))
		errx(1, "%s", error.message);
	xp_space_forget(&guest.space, SIZE_MAX);
	if (!xp_guest_read_orc(&guest, at[XP_AT_ORC_IPS], at[XP_AT_ORC],
			       (at[XP_AT_ORC_IPS_END] - at[XP_AT_ORC_IPS]) / XP_ORC_IP_SIZE, &orc) ||
	    !xp_guest_read_layout(&guest, &error))
		errx(1, "%s", error.message);
	xp_guest_list_modules(&guest, &list);
	for (size_t i = 0; i < list.size / sizeof(struct xp_guest_module); i++)
		xp_guest_add_module_symbols(&guest, (const struct xp_guest_module *)list.data + i, modules);
	xp_guest_list_processes(&guest, &items);
	printf("%zu %zu\n", kernel->symbols.count + modules->symbols.count, items.size);
	guest.space.source.context = NULL;
	return !items.size;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "save"))
		return save((uint16_t)strtoul(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "read"))
		return introspect(open(argv[2], O_RDONLY | O_CLOEXEC));
	errx(1, "usage: dump save DOMID PAGES, or dump read FILE");
}
