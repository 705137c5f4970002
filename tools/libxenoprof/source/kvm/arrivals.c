// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the kernel's uevents, each of which is a list of KEY=VALUE. */
#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/proc.h"
#include "capture/poll_set.h"
#include "source/kvm/arrivals.h"

enum { KERNEL_GROUP = 1, MAX_EVENT_SIZE = 4096 };

int xp_arrivals_open(int epoll)
{
	const struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP};
	const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || (!bind(fd, (const void *)&address, sizeof(address)) && xp_epoll_add(epoll, fd)))
		return fd;
	close(fd);
	return -1;
}

/* "" if it has no such key. */
static const char *value_of(const char *event, size_t size, const char *key)
{
	for (const char *item = event; item < event + size; item += strlen(item) + 1)
		if (xp_starts_with(item, key))
			return item + strlen(key);
	return "";
}

uint32_t xp_next_arrival(int fd)
{
	char event[MAX_EVENT_SIZE];

	/* Only the kernel, and root, can send to that group. */
	while (fd >= 0) {
		const ssize_t size = recv(fd, event, sizeof(event) - 1, 0);
		uint64_t thread;

		if (size <= 0)
			break;
		event[size] = 0;
		if (strcmp(value_of(event, (size_t)size, "DEVNAME="), "kvm") != 0 ||
		    strcmp(value_of(event, (size_t)size, "EVENT="), "create") != 0 ||
		    !xp_parse_number(value_of(event, (size_t)size, "PID="), 10, INT32_MAX, &thread))
			continue;

		const struct xp_proc_entry entry = xp_proc_entry_at((uint32_t)thread);
		const uint32_t pid = xp_proc_process_of(&entry);

		if (pid)
			return pid;
	}
	return 0;
}
