// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds ORC tables: in a kernel's file, or in the running kernel through /proc/kcore. */
#include <dirent.h>
#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <unistd.h>

#include "unwind/unwind.h"

enum { MAX_ENTRIES = 8 << 20 };

static bool keep(struct xp_orc_set *set, struct xp_orc *orc, bool loaded)
{
	struct xp_orc *slot = loaded && xp_orc_prepare(orc) ? xp_push(&set->tables) : NULL;

	if (slot)
		*slot = *orc;
	else
		xp_orc_free(orc);
	return slot;
}

bool xp_orc_add(struct xp_orc_set *set, struct xp_orc *orc)
{
	return keep(set, orc, true);
}

bool xp_orc_add_file(struct xp_orc_set *set, const char *path)
{
	struct xp_orc orc = {0};
	struct xp_error error;
	uint64_t unused;
	const int fd = xp_image_open_unpacked(NULL, path, &error);

	if (fd < 0)
		return false;

	const bool loaded = xp_read_elf_section(fd, ".orc_unwind_ip", &orc.ips, &orc.ips_address) &&
			    xp_read_elf_section(fd, ".orc_unwind", &orc.entries, &unused);

	close(fd);
	return keep(set, &orc, loaded);
}

static bool read_kernel(int kcore, uint64_t address, size_t size, struct xp_buffer *out)
{
	Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(kcore, ELF_C_READ, NULL);
	GElf_Phdr segment;

	for (int i = 0; elf && !out->size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz &&
		    xp_buffer_reserve(out, size) &&
		    pread(kcore, out->data, size, (off_t)(segment.p_offset + (address - segment.p_vaddr))) ==
			    (ssize_t)size)
			out->size = size;
	elf_end(elf);
	return out->size;
}

static bool add_running(struct xp_orc_set *set, uint64_t ips, uint64_t entries, uint64_t count)
{
	struct xp_orc orc = {.ips_address = ips};
	const int kcore = count && count <= MAX_ENTRIES ? open("/proc/kcore", O_RDONLY | O_CLOEXEC) : -1;

	if (kcore < 0)
		return false;

	const bool loaded = read_kernel(kcore, ips, count * XP_ORC_IP_SIZE, &orc.ips) &&
			    read_kernel(kcore, entries, count * XP_ORC_ENTRY_SIZE, &orc.entries);

	close(kcore);
	return keep(set, &orc, loaded);
}

bool xp_orc_add_running_kernel(struct xp_orc_set *set, const struct xp_orc_location *location)
{
	return location->ips &&
	       add_running(set, location->ips, location->entries, (location->ips_end - location->ips) / XP_ORC_IP_SIZE);
}

static uint64_t section_address(const char *directory, const char *name)
{
	struct xp_buffer text = {0};
	struct xp_error unused;
	char path[PATH_MAX];
	const bool found = xp_join_path(path, directory, name, &unused) && xp_put_path(&text, path, 64);
	const uint64_t address = found ? strtoull(xp_buffer_text(&text), NULL, 16) : 0;

	xp_buffer_free(&text);
	return address;
}

/* sysfs gives no sizes, but each table ends no later than the next section begins. */
static void add_module(struct xp_orc_set *set, const char *directory)
{
	const uint64_t ips = section_address(directory, ".orc_unwind_ip"),
		       entries = section_address(directory, ".orc_unwind");
	DIR *sections = ips && entries ? opendir(directory) : NULL;
	uint64_t count = UINT64_MAX;

	if (!sections)
		return;
	for (const struct dirent *section; (section = readdir(sections));) {
		const uint64_t address = section_address(directory, section->d_name);

		if (address > ips)
			count = MIN(count, (address - ips) / XP_ORC_IP_SIZE);
		if (address > entries)
			count = MIN(count, (address - entries) / XP_ORC_ENTRY_SIZE);
	}
	closedir(sections);
	add_running(set, ips, entries, count);
}

void xp_orc_add_running_modules(struct xp_orc_set *set)
{
	glob_t modules;

	if (glob("/sys/module/*/sections", GLOB_NOSORT, NULL, &modules))
		return;
	for (size_t i = 0; i < modules.gl_pathc; i++)
		add_module(set, modules.gl_pathv[i]);
	globfree(&modules);
}

void xp_orc_set_free(struct xp_orc_set *set)
{
	xp_each (orc, &set->tables)
		xp_orc_free(orc);
	free(set->tables.items);
	*set = (struct xp_orc_set){0};
}
