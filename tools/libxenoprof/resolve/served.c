// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells a back end by the name of its kernel thread, or by the pid that the recorder has found for it. */
#include <ctype.h>

#include "resolve/served.h"

/* How Linux names a back end's threads: this, the guest's id, a dot, and the device. */
static const struct {
	const char *prefix;
	enum xp_backend kind;
} thread_names[] = {
	{.prefix = "", .kind = XP_BACKEND_DISK},	    /* 3.xvda-0 */
	{.prefix = "blkback.", .kind = XP_BACKEND_DISK},    /* blkback.3.xvda, in old kernels */
	{.prefix = "vif", .kind = XP_BACKEND_NETWORK},	    /* vif3.0-q0-guest-rx and vif3.0-q0-dealloc */
	{.prefix = "napi/vif", .kind = XP_BACKEND_NETWORK}, /* napi/vif3.0-8193, with threaded NAPI */
};

bool xp_may_have_backends(const struct xp_host *host)
{
	const bool sees_guests = host->source == XP_SOURCE_XEN || host->source == XP_SOURCE_POLL;

	return xp_host_has_kvm_guests(host) || (sees_guests && host->domains.count > 1);
}

static bool parse_thread_name(const struct xp_host *host, const char *name, struct xp_served *served)
{
	for (size_t i = 0; i < XP_COUNT(thread_names); i++) {
		const size_t length = strlen(thread_names[i].prefix);
		char *end;

		if (strncmp(name, thread_names[i].prefix, length) != 0 || !isdigit((unsigned char)name[length]))
			continue;

		const unsigned long id = strtoul(name + length, &end, 10);

		if (*end != '.' || id >= XP_MAX_DOMAIN || !xp_host_domain(host, (uint16_t)id))
			return false;
		*served = (struct xp_served){.domain = (uint16_t)id, .kind = thread_names[i].kind};
		return true;
	}
	return false;
}

/* A pid may be reused. */
static bool is_same_process(const struct xp_host *host, uint32_t pid, uint64_t time, uint64_t other_time)
{
	return xp_process_birth(&host->processes, pid, time).forked_at ==
	       xp_process_birth(&host->processes, pid, other_time).forked_at;
}

/* How many of a pid's entries are about the process that had it at that time, or about an earlier one. */
static size_t end_of_process(const struct xp_host *host, const struct xp_account_entries *entries, uint32_t pid,
			     uint64_t time)
{
	size_t low = xp_count_up_to(entries, since, time);

	for (size_t high = entries->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (is_same_process(host, pid, entries->items[middle].time, time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* One process may serve several guests: then its work cannot be told apart. */
static bool find_process(const struct xp_host *host, uint32_t pid, uint64_t time, struct xp_served *served)
{
	const struct xp_account_entries *entries = xp_backend_entries(&host->accounts, pid, 0);
	const struct xp_host_backend *found = NULL;

	for (size_t i = end_of_process(host, entries, pid, time); i--;) {
		const struct xp_account_entry *entry = &entries->items[i];

		if (!is_same_process(host, pid, entry->time, time))
			break;
		if (found && found->domain != entry->backend.domain)
			return false;
		found = &entry->backend;
	}
	if (found)
		*served = (struct xp_served){.domain = found->domain, .kind = found->kind};
	return found;
}

/* Any program can give itself such a thread's name. */
static bool is_kernel_thread(const struct xp_host *host, const struct xp_site *site, uint64_t time,
			     struct xp_span *span)
{
	return xp_frame_layer(site, site->nr_frames - 1U) != XENOPROF_MODE_USER &&
	       xp_process_program(&host->processes, site->pid, time, span) == XP_NONE;
}

/* Under KVM a process has one domain at a time: the last that had begun by then, or else its first. */
static bool find_machine(const struct xp_host *host, uint32_t pid, uint64_t time, struct xp_span *span,
			 struct xp_served *served)
{
	const struct xp_account_entries *entries = xp_backend_entries(&host->accounts, pid, 0);
	const size_t nr_begun = xp_count_up_to(entries, since, time);
	bool is_found = false;

	/* This narrows the span to the life of the process. */
	if (entries->count)
		xp_process_name(&host->processes, pid, time, span);
	for (size_t i = MAX(nr_begun, 1) - 1; i < MIN(nr_begun + 1, entries->count); i++) {
		const struct xp_account_entry *entry = &entries->items[i];

		xp_span_split(span, time, entry->since);
		if (is_found || !is_same_process(host, pid, entry->time, time))
			continue;
		*served = (struct xp_served){.domain = entry->backend.domain, .kind = entry->backend.kind};
		is_found = true;
	}
	return is_found;
}

/* The pid that follows the prefix in a thread's name; or 0. */
static uint32_t pid_in_name(const char *name, const char *prefix)
{
	uint64_t pid;

	if (!name || !xp_starts_with(name, prefix) || !xp_parse_number(name + strlen(prefix), 10, INT32_MAX, &pid))
		return 0;
	return (uint32_t)pid;
}

/* Until Linux 6.4 a vhost worker is a process of the kernel's, as the timer's thread still is. */
static bool find_kvm_backend(const struct xp_host *host, const struct xp_site *site, const char *name, uint64_t time,
			     struct xp_span *span, struct xp_served *served)
{
	const uint32_t owner = pid_in_name(name, "vhost-");
	const uint32_t timer_owner = pid_in_name(name, "kvm-pit/");

	if ((owner || timer_owner) && is_kernel_thread(host, site, time, span)) {
		if (!find_machine(host, owner ? owner : timer_owner, time, span, served))
			return false;
		served->kind = owner ? XP_BACKEND_VHOST : XP_BACKEND_DEVICE_MODEL;
		return true;
	}
	if (!find_machine(host, site->pid, time, span, served))
		return false;
	if (site->tid && xp_backend_entries(&host->accounts, site->pid, site->tid)->count)
		served->kind = XP_BACKEND_VCPU;
	else if (site->tid != site->pid &&
		 pid_in_name(xp_thread_name(&host->threads, &host->processes, site, time, span), "vhost-"))
		served->kind = XP_BACKEND_VHOST;
	return true;
}

static bool find_backend(const struct xp_host *host, const struct xp_site *site, uint64_t time, struct xp_span *span,
			 struct xp_served *served)
{
	const char *name = xp_process_name(&host->processes, site->pid, time, span);

	if (!name)
		return false;
	if (host->flags & XP_HOST_KVM)
		return find_kvm_backend(host, site, name, time, span, served);
	if (find_process(host, site->pid, time, served))
		return true;
	return is_kernel_thread(host, site, time, span) && parse_thread_name(host, name, served);
}

struct xp_served xp_resolve_served(const struct xp_host *host, const struct xp_site *site, uint64_t time,
				   struct xp_span *span)
{
	const bool has_own_task = site->domain == host->domain && (site->flags & XP_HAS_TASK) && site->pid;
	struct xp_served served;

	if (!has_own_task || !xp_may_have_backends(host) || !find_backend(host, site, time, span, &served))
		served = (struct xp_served){.domain = site->domain};

	/* What a stub domain does, and what is done for it, is for its guest. */
	const uint16_t target = xp_stub_target(&host->accounts, served.domain);

	return target ? (struct xp_served){.domain = target, .kind = XP_BACKEND_DEVICE_MODEL} : served;
}
