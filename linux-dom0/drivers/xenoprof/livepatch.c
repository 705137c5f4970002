// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking xenoprof's live patch out of Xen when its last user has gone.
 *
 * The tools do that themselves.  This is for when they are killed, and it is
 * in the kernel because no helper process outlives every way of killing them.
 */

#include <linux/printk.h>
#include <linux/sched.h>
#include <linux/workqueue.h>
#include <xen/xen.h>

#include "driver.h"

/* From Xen's public/sysctl.h, which Linux has no copy of. */
#define SYSCTL_LIVEPATCH 27
#define LIVEPATCH_ACTION 3
#define ACTION_UNLOAD 1
#define ACTION_REVERT 2

struct livepatch_sysctl {
	u32 cmd, version;
	u32 op, pad;
	u64 name;
	u16 name_size, name_pad[3];
	u32 action, timeout_ns, flags, action_pad;
	u8 rest[88];
};

/* Each try stops every CPU until they all meet, or for this long. */
#define RENDEZVOUS_NS (100 * NSEC_PER_MSEC)
#define RETRY_JIFFIES (HZ / 2)
#define MAX_TRIES 40

/* xenoprof_mutex */
static u32 sysctl_version;    /* 0 unless the patch is tied */
static unsigned int nr_users; /* open files */
static unsigned int nr_tries;

static int ask_patcher(u32 action)
{
	static const char name[] = XENOPROF_LIVE_PATCH_NAME;
	struct livepatch_sysctl call = {
		.cmd = SYSCTL_LIVEPATCH,
		.version = sysctl_version,
		.op = LIVEPATCH_ACTION,
		.name = (unsigned long)name,
		.name_size = sizeof(name),
		.action = action,
		.timeout_ns = RENDEZVOUS_NS,
	};

	BUILD_BUG_ON(sizeof(call) != 136);

	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
	return call_xen(sysctl, &call, 0);
}

/* Xen reverts in its own time, so the next try unloads. */
static void try_to_remove(struct work_struct *work)
{
	int err;

	mutex_lock(&xenoprof_mutex);
	if (!sysctl_version || nr_users)
		goto unlock;

	err = ask_patcher(ACTION_UNLOAD);
	if (!err || err == -ENOENT) {
		sysctl_version = 0;
		goto unlock;
	}
	if (err == -EINVAL)
		err = ask_patcher(ACTION_REVERT);

	if (++nr_tries < MAX_TRIES)
		schedule_delayed_work(to_delayed_work(work), RETRY_JIFFIES);
	else
		pr_warn("xenoprof: the live patch is still in Xen (%d); run: xenoprof livepatch unload\n",
			err);
unlock:
	mutex_unlock(&xenoprof_mutex);
}

static DECLARE_DELAYED_WORK(removal, try_to_remove);

void xenoprof_patch_get(void)
{
	nr_users++;
}

void xenoprof_patch_put(void)
{
	if (--nr_users || !sysctl_version)
		return;

	nr_tries = 0;
	schedule_delayed_work(&removal, 0);
}

int xenoprof_patch_tie(u32 version)
{
	if (!xen_initial_domain())
		return -EPERM;

	sysctl_version = version;

	return 0;
}

bool xenoprof_patch_is_tied(void)
{
	return sysctl_version;
}

/* A removal that is under way is finished first. */
void xenoprof_patch_exit(void)
{
	while (flush_work(&removal.work) || delayed_work_pending(&removal))
		schedule_timeout_uninterruptible(HZ / 10);
	cancel_delayed_work_sync(&removal);
}
