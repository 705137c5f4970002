// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds in xenstore the processes and the stub domain that work for a guest. Only the toolstack and the back ends
 * can write these nodes, so a guest cannot have its work charged to another.
 */
#include "capture/accounts/private.h"
#include "capture/xenstore.h"

enum { PATH_SIZE = 128 };

/* A search for one domain's back ends. */
struct search {
	const struct xp_accounts *accounts;
	struct xp_domain_account *domain;
	uint64_t time;
};

static void emit(const struct xp_accounts *accounts, uint16_t domain, const struct xp_backend_process *process)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_BACKEND,
		.backend = {.time = process->time, .pid = process->pid, .domain = domain, .kind = process->kind},
	};

	xp_emit_fact(accounts->sink, &fact);
}

/* Those that have ended are left out, since a later file cannot tell who has their pids. */
void xp_emit_backends(const struct xp_accounts *accounts, const struct xp_domain_account *domain)
{
	xp_each (process, &domain->backends)
		if (xp_process_exists(process->pid))
			emit(accounts, domain->id, process);
}

static void add_process(const struct search *search, const char *path, enum xp_backend kind)
{
	const uint32_t pid = (uint32_t)xp_xenstore_read_number(search->accounts->list->store, path, INT32_MAX);

	if (!pid)
		return;
	xp_each (known, &search->domain->backends)
		if (known->pid == pid)
			return;

	struct xp_backend_process *process = xp_push(&search->domain->backends);

	if (!process)
		return;
	*process = (struct xp_backend_process){.time = search->time, .pid = pid, .kind = kind};
	emit(search->accounts, search->domain->id, process);
}

/* Each disk of that type is a folder, in which that node has the pid. */
static void add_disks(const struct search *search, const char *type, const char *node)
{
	char path[PATH_SIZE];
	const int length = snprintf(path, sizeof(path), "/local/domain/%u/backend/%s/%u", search->accounts->list->self,
				    type, search->domain->id);
	unsigned int count;
	char **disks = xp_xenstore_list(search->accounts->list->store, path, &count);

	for (unsigned int i = 0; i < count; i++) {
		snprintf(path + length, sizeof(path) - (size_t)length, "/%.16s/%s", disks[i], node);
		add_process(search, path, XP_BACKEND_DISK);
	}
	free((void *)disks);
}

static const char *node_of(char path[PATH_SIZE], uint16_t domain, const char *node)
{
	snprintf(path, PATH_SIZE, "/local/domain/%u/%s", domain, node);
	return path;
}

void xp_find_backends(const struct xp_accounts *accounts, struct xp_domain_account *domain, uint64_t time)
{
	const struct search search = {.accounts = accounts, .domain = domain, .time = time};
	char path[PATH_SIZE];

	/* As libxl writes them, and as XAPI and its tapback do. */
	add_process(&search, node_of(path, domain->id, "image/device-model-pid"), XP_BACKEND_DEVICE_MODEL);
	domain->stub_domain = (uint16_t)xp_xenstore_read_number(
		accounts->list->store, node_of(path, domain->id, "image/device-model-domid"), XP_MAX_DOMAIN - 1);
	add_process(&search, node_of(path, domain->id, "qemu-pid"), XP_BACKEND_DEVICE_MODEL);
	add_disks(&search, "vbd3", "kthread-pid");
	add_disks(&search, "tap", "tapdisk-pid");
}
