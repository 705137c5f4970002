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

static int save(uint16_t domain, uint64_t nr_pages)
{
	static uint8_t pages[XP_MAX_BATCH * XP_PAGE_SIZE];
	struct xp_error error;
	struct xp_domain_frames source = {.memory = xp_guest_memory_open(&error), .domain = domain};
	struct xp_vcpu_state state;
	struct xp_xenctrl xc;

	if (!source.memory || !xp_xenctrl_open(&xc, &error))
		errx(1, "%s", error.message);
	if (!xp_read_vcpu(&xc, domain, 0, 0, &state))
		errx(1, "cannot read its vCPU");
	fwrite(&state, sizeof(state), 1, stdout);
	for (uint64_t first = 0; first < nr_pages; first += XP_MAX_BATCH) {
		uint64_t frames[XP_MAX_BATCH];
		bool readable[XP_MAX_BATCH];

		for (size_t i = 0; i < XP_MAX_BATCH; i++)
			frames[i] = first + i;
		xp_read_frames(&source, frames, XP_MAX_BATCH, pages, readable);
		fwrite(pages, sizeof(pages), 1, stdout);
	}
	return fclose(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A frame source whose context is the dump's descriptor. */
static void read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	const int *fd = context;

	for (size_t i = 0; i < count; i++) {
		const off_t offset = (off_t)(sizeof(struct xp_vcpu_state) + frames[i] * XP_PAGE_SIZE);

		readable[i] = pread(*fd, pages + i * XP_PAGE_SIZE, XP_PAGE_SIZE, offset) == XP_PAGE_SIZE;
	}
}

/* It does what a guest's reader does for its first snapshot, and leaves the freeing to exit(). */
static int introspect(const char *path)
{
	static int fd;
	static struct xp_guest guest = {
		.space = {.arch = &xp_arch_x86_64, .source = {.read = read_frames, .context = &fd}},
	};
	static struct xp_buffer list, items;
	struct xp_vcpu_state state;
	struct xp_error error;
	struct xp_orc orc;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, &state, sizeof(state)) != sizeof(state))
		errx(1, "cannot read the dump");

	struct xp_symtab *table = xp_guest_find_kernel(&guest, state.syscall_entry, state.page_table, &error);

	if (!table)
		errx(1, "%s", error.message);
	xp_space_forget(&guest.space, SIZE_MAX);
	if (!xp_guest_read_kernel_orc(&guest, &orc))
		errx(1, "cannot read its ORC tables");
	if (!xp_guest_read_layout(&guest, &error))
		errx(1, "%s", error.message);
	xp_guest_list_modules(&guest, &list);

	const struct xp_guest_module *modules = (const void *)list.data;
	struct xp_symtab *module_table = xp_symtab_new(XP_SYMTAB_MODULES, "modules");

	if (!module_table)
		errx(1, "out of memory");
	for (size_t i = 0; i < list.size / sizeof(*modules); i++)
		xp_guest_add_module_symbols(&guest, &modules[i], module_table);
	xp_guest_list_processes(&guest, &items);
	printf("%zu %zu\n", table->symbols.count + module_table->symbols.count, items.size);
	return items.size ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "save"))
		return save((uint16_t)strtoul(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "read"))
		return introspect(argv[2]);
	errx(1, "usage: dump save DOMID PAGES, or dump read FILE");
}
