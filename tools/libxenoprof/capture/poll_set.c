// SPDX-License-Identifier: GPL-2.0-or-later
/* Epoll sets and timers. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "capture/poll_set.h"

int xp_epoll_open(struct xp_error *error)
{
	const int epoll = epoll_create1(EPOLL_CLOEXEC);

	if (epoll < 0)
		(void)xp_fail_errno(error, "cannot make an epoll set: %s", strerror(errno));
	return epoll;
}

bool xp_epoll_add(int epoll, int fd)
{
	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

int xp_timer_open(int epoll, struct xp_error *error)
{
	const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (timer < 0 || !xp_epoll_add(epoll, timer)) {
		(void)xp_fail_errno(error, "cannot make a timer: %s", strerror(errno));
		xp_close_fd(timer);
		return -1;
	}
	return timer;
}

void xp_timer_arm(int timer, uint64_t delay_ns)
{
	/* A delay of 0 would disarm it. */
	const uint64_t ns = MAX(delay_ns, 1);
	const struct itimerspec once = {
		.it_value = {.tv_sec = (time_t)(ns / XP_NS_PER_SECOND), .tv_nsec = (long)(ns % XP_NS_PER_SECOND)},
	};

	timerfd_settime(timer, 0, &once, NULL);
}

void xp_timer_disarm(int timer)
{
	timerfd_settime(timer, 0, &(struct itimerspec){0}, NULL);
}

void xp_close_fd(int fd)
{
	if (fd >= 0)
		close(fd);
}
