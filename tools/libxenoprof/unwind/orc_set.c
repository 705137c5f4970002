// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds ORC tables: in a kernel's file, or in the running kernel through /proc/kcore. */
#include <dirent.h>
#include <glob.h>
#include <unistd.h>

#include "symbols/code.h"
#include "symbols/elf.h"
#include "symbols/enomem.h"
#include "symbols/unpack.h"
#include "unwind/orc_set.h"

#define IPS_SECTION ".orc_unwind_ip"
#define ENTRIES_SECTION ".orc_unwind"

enum { MAX_ENTRIES = 8 << 20, MAX_ADDRESS_TEXT = 64 };

bool xp_orc_set_add(struct xp_orc_set *set, const struct xp_arch *arch, struct xp_orc *orc)
{
	const bool is_sound = arch->orc_prepare && arch->orc_prepare(orc);
	struct xp_orc *slot = is_sound ? xp_push(&set->tables) : NULL;

	if (!slot) {
		set->saw_unknown_format |= orc->entries.size && orc->format == XP_ORC_UNKNOWN;
		xp_orc_free(orc);
		return false;
	}
	*slot = *orc;
	return true;
}

bool xp_orc_set_add_file(struct xp_orc_set *set, const struct xp_arch *arch, const char *path)
{
	const int fd = xp_image_open_unpacked(NULL, path, NULL);
	struct xp_orc orc = {.may_be_unsorted = true};
	uint64_t entries_address;

	if (fd < 0)
		return false;

	/* Tables that could not be read stay empty, and so are refused below. */
	if (xp_read_elf_section(fd, IPS_SECTION, &orc.ips, &orc.ips_address))
		xp_read_elf_section(fd, ENTRIES_SECTION, &orc.entries, &entries_address);
	close(fd);
	return xp_orc_set_add(set, arch, &orc);
}

static bool add_running(struct xp_orc_set *set, const struct xp_arch *arch, uint64_t ips, uint64_t entries,
			uint64_t count)
{
	struct xp_orc orc = {.ips_address = ips};

	if (!count || count > MAX_ENTRIES)
		return false;

	const int kcore = xp_open_kcore();

	if (kcore < 0)
		return false;
	if (xp_read_kcore(kcore, ips, count * XP_ORC_IP_SIZE, &orc.ips))
		xp_read_kcore(kcore, entries, count * XP_ORC_ENTRY_SIZE, &orc.entries);
	close(kcore);
	return xp_orc_set_add(set, arch, &orc);
}

bool xp_orc_set_add_running_kernel(struct xp_orc_set *set, const struct xp_arch *arch,
				   const struct xp_orc_location *location)
{
	const uint64_t count = (location->ips_end - location->ips) / XP_ORC_IP_SIZE;

	if (!location->ips)
		return false;
	return add_running(set, arch, location->ips, location->entries, count);
}

/* From a module's directory of sections in sysfs; 0 if it is not there. */
static uint64_t section_address(const char *directory, const char *name)
{
	struct xp_buffer text = {0};
	char path[PATH_MAX];
	uint64_t address = 0;

	if (xp_join_path(path, directory, name, NULL) && xp_put_path(&text, path, MAX_ADDRESS_TEXT))
		address = strtoull(xp_buffer_text(&text), NULL, 16);
	xp_buffer_free(&text);
	return address;
}

/* sysfs gives no sizes, but each table ends no later than the next section begins. */
static void add_module(struct xp_orc_set *set, const struct xp_arch *arch, const char *directory)
{
	const uint64_t ips = section_address(directory, IPS_SECTION);
	const uint64_t entries = section_address(directory, ENTRIES_SECTION);
	uint64_t count = UINT64_MAX;

	if (!ips || !entries)
		return;

	DIR *sections = XP_MARK_ENOMEM(opendir(directory));

	if (!sections)
		return;
	for (const struct dirent *section = readdir(sections); section; section = readdir(sections)) {
		const uint64_t address = section_address(directory, section->d_name);

		if (address > ips)
			count = MIN(count, (address - ips) / XP_ORC_IP_SIZE);
		if (address > entries)
			count = MIN(count, (address - entries) / XP_ORC_ENTRY_SIZE);
	}
	closedir(sections);
	add_running(set, arch, ips, entries, count);
}

void xp_orc_set_add_running_modules(struct xp_orc_set *set, const struct xp_arch *arch)
{
	glob_t modules;

	if (XP_MARK_ENOMEM(glob("/sys/module/*/sections", GLOB_NOSORT, NULL, &modules)))
		return;
	for (size_t i = 0; i < modules.gl_pathc; i++)
		add_module(set, arch, modules.gl_pathv[i]);
	globfree(&modules);
}

enum xp_step xp_orc_set_step(const struct xp_orc_set *set, const struct xp_arch *arch, uint64_t slide,
			     const struct xp_windows *windows, struct xp_registers *registers)
{
	xp_each (orc, &set->tables) {
		const enum xp_step step = arch->orc_step(orc, slide, windows, registers);

		if (step != XP_STEP_NO_RULE)
			return step;
	}
	return XP_STEP_NO_RULE;
}

void xp_orc_set_truncate(struct xp_orc_set *set, size_t count)
{
	while (set->tables.count > count)
		xp_orc_free(&set->tables.items[--set->tables.count]);
}

void xp_orc_set_free(struct xp_orc_set *set)
{
	xp_orc_set_truncate(set, 0);
	free(set->tables.items);
	*set = (struct xp_orc_set){0};
}
