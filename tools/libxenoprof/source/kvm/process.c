// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a process's machines among its descriptors, and their name on its command line. */
#include <ctype.h>
#include <dirent.h>
#include <unistd.h>

#include "capture/cpu.h"
#include "capture/platform.h"
#include "source/kvm/process.h"

#define MACHINE_FILE "anon_inode:kvm-vm"
#define VCPU_FILE "anon_inode:kvm-vcpu:"

enum { PATH_SIZE = 64, MAX_VCPU_NUMBER = 4095 };

bool xp_has_kvm(void)
{
	/* All that we read of KVM is x86's. */
	if (XP_THIS_MACHINE != XP_X86)
		return false;
	return (!access("/dev/kvm", F_OK) || !access("/sys/module/kvm", F_OK)) && !xp_runs_on_xen();
}

static bool has_users(const char *count_path)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, count_path, XP_PAGE_SIZE);

	const bool is_used = strtol(xp_buffer_text(&text), NULL, 10) > 0;

	xp_buffer_free(&text);
	return is_used;
}

bool xp_kvm_is_in_use(void)
{
	return has_users("/sys/module/kvm_amd/refcnt") || has_users("/sys/module/kvm_intel/refcnt");
}

/* It is empty if it cannot be read, and cut if it is long. */
static const char *read_link(const char *path, char *target, size_t size)
{
	const ssize_t length = readlink(path, target, size - 1);

	target[MAX(length, 0)] = 0;
	return target;
}

static const char *read_descriptor(const struct xp_proc_entry *entry, int descriptor, char target[PATH_SIZE])
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/fd/%d", entry->path, descriptor);
	return read_link(path, target, PATH_SIZE);
}

static bool is_kvms(const char *target)
{
	return !strcmp(target, MACHINE_FILE) || xp_starts_with(target, VCPU_FILE);
}

bool xp_is_kvm_file(const struct xp_proc_entry *entry, int descriptor)
{
	char target[PATH_SIZE];

	return is_kvms(read_descriptor(entry, descriptor, target));
}

static int compare_ids(const void *left, const void *right)
{
	return XP_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_file(struct xp_kvm_files *files, int descriptor, const char *target)
{
	files->descriptor = descriptor;
	if (!strcmp(target, MACHINE_FILE)) {
		files->nr_machines++;
		return;
	}

	uint32_t *id = xp_push(&files->vcpu_ids);

	if (id)
		*id = (uint32_t)strtoul(target + strlen(VCPU_FILE), NULL, 10);
}

struct xp_kvm_files xp_list_kvm_files(const struct xp_proc_entry *entry)
{
	struct xp_kvm_files files = {.descriptor = -1};
	char path[PATH_SIZE], target[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/fd", entry->path);

	DIR *directory = opendir(path);

	if (!directory) {
		xp_mark_if_enomem();
		return files;
	}
	for (const struct dirent *file = readdir(directory); file; file = readdir(directory)) {
		if (!isdigit((unsigned char)*file->d_name))
			continue;

		const int descriptor = (int)strtol(file->d_name, NULL, 10);

		if (is_kvms(read_descriptor(entry, descriptor, target)))
			add_file(&files, descriptor, target);
		files.is_readable |= *target != 0;
	}
	closedir(directory);
	xp_sort(&files.vcpu_ids, compare_ids);
	return files;
}

struct xp_pids xp_list_kvm_processes(void)
{
	struct xp_pids processes = xp_list_processes();
	size_t nr_kept = 0;

	xp_each (number, &processes) {
		const struct xp_proc_entry entry = xp_proc_entry_at((uint32_t)*number);
		const struct xp_kvm_files files = xp_list_kvm_files(&entry);

		if (files.descriptor >= 0)
			processes.items[nr_kept++] = *number;
		free(files.vcpu_ids.items);
	}
	processes.count = nr_kept;
	return processes;
}

/* QEMU's options are parts between commas, in which two commas stand for one. Returns the next part, or NULL. */
static const char *take_part(const char *text, char part[XP_DOMAIN_NAME_SIZE])
{
	size_t length = 0;

	for (; *text && (*text != ',' || text[1] == ','); text += *text == ',' ? 2 : 1)
		if (length < XP_DOMAIN_NAME_SIZE - 1)
			part[length++] = *text;
	part[length] = 0;
	return *text ? text + 1 : NULL;
}

/* The first part needs no key. */
static void take_name_option(const char *value, char name[XP_DOMAIN_NAME_SIZE])
{
	const char *key = "guest=";
	char other[XP_DOMAIN_NAME_SIZE];

	if (value[strcspn(value, "=,")] != '=')
		value = take_part(value, name);
	while (value)
		value = xp_starts_with(value, key) ? take_part(value + strlen(key), name) : take_part(value, other);
}

bool xp_parse_qemu_name(const char *words, size_t size, char name[XP_DOMAIN_NAME_SIZE])
{
	bool is_name_next = false;

	*name = 0;
	for (const char *word = words; word < words + size; word += strlen(word) + 1) {
		if (is_name_next)
			take_name_option(word, name);
		is_name_next = !is_name_next && (!strcmp(word, "-name") || !strcmp(word, "--name"));
	}
	return *name;
}

/* Distributions call it qemu-system-x86_64, qemu-kvm or kvm. */
static bool is_qemu(const char *path)
{
	return strstr(xp_basename(path), "qemu") || !strcmp(xp_basename(path), "kvm");
}

static bool read_qemu_name(const struct xp_proc_entry *entry, struct xp_buffer *text, char name[XP_DOMAIN_NAME_SIZE])
{
	char path[PATH_SIZE], program[PATH_MAX];

	snprintf(path, sizeof(path), "%s/exe", entry->path);
	if (!xp_proc_read(entry, "cmdline", text))
		return false;
	if (!is_qemu(xp_buffer_text(text)) && !is_qemu(read_link(path, program, sizeof(program))))
		return false;
	return xp_parse_qemu_name(xp_buffer_text(text), text->size, name);
}

bool xp_read_machine_name(const struct xp_proc_entry *entry, char name[XP_DOMAIN_NAME_SIZE])
{
	struct xp_buffer text = {0};
	bool is_read = read_qemu_name(entry, &text, name);

	if (!is_read && xp_proc_read(entry, "comm", &text) && text.size) {
		snprintf(name, XP_DOMAIN_NAME_SIZE, "%.*s", (int)text.size - 1, xp_buffer_text(&text));
		is_read = true;
	}
	xp_buffer_free(&text);
	return is_read;
}

uint32_t xp_vcpu_of_thread_name(const char *name)
{
	/* QEMU's, Firecracker's, Cloud Hypervisor's, crosvm's and kvmtool's. */
	static const char *const prefixes[] = {"CPU ", "fc_vcpu ", "vcpu", "crosvm_vcpu", "kvm-vcpu-"};

	for (size_t i = 0; i < XP_COUNT(prefixes); i++) {
		const size_t length = strlen(prefixes[i]);

		if (!xp_starts_with(name, prefixes[i]) || !isdigit((unsigned char)name[length]))
			continue;

		const unsigned long number = strtoul(name + length, NULL, 10);

		return number <= MAX_VCPU_NUMBER ? (uint32_t)number : XP_NONE;
	}
	return XP_NONE;
}
