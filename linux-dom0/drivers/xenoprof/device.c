// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/xenoprof, in dom0 and in active guests.  Anyone with CAP_SYS_ADMIN may
 * ask; one open file at a time holds the claim, and closing it undoes all.
 */

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <xen/events.h>
#include <xen/xen.h>

#include "driver.h"

DEFINE_MUTEX(xenoprof_mutex);

/* xenoprof_mutex */
static struct {
	struct file *file;
	pid_t pid;
	char name[TASK_COMM_LEN];
	bool control;
	int irq;
} claim;

static DECLARE_WAIT_QUEUE_HEAD(readers);
static atomic_t woken;

int xenoprof_hypercall(unsigned int cmd, struct xenoprof_op *op)
{
	op->version = XENOPROF_ABI_VERSION;

	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
	return call_xen(xenoprof_op, cmd, op);
}

static irqreturn_t ring_half_full(int irq, void *unused)
{
	atomic_set(&woken, 1);
	wake_up_interruptible(&readers);

	return IRQ_HANDLED;
}

static void close_session(void)
{
	struct xenoprof_op op = {};

	if (claim.control)
		xenoprof_hypercall(XENOPROF_OP_close, &op);
}

static int take_claim(struct file *file, struct xenoprof_ioc_claim *arg)
{
	struct xenoprof_op op = {};
	int err;

	if (claim.file) {
		arg->holder_pid = claim.pid;
		strscpy(arg->holder_name, claim.name, sizeof(arg->holder_name));
		return -EBUSY;
	}

	arg->result = xenoprof_hypercall(XENOPROF_OP_get_info, &op);
	claim.control = !arg->result && op.u.info.role == XENOPROF_ROLE_CONTROL;
	if (claim.control)
		arg->result = xenoprof_hypercall(XENOPROF_OP_open, &op);
	arg->error = op.error;
	arg->detail = op.detail;
	if (arg->result)
		return 0;

	err = xenoprof_tags_start();
	if (err)
		goto close;

	/* Xen wakes vCPU 0, which cannot be unplugged. */
	claim.irq = bind_virq_to_irqhandler(VIRQ_XENOPROF, 0, ring_half_full, 0,
					    "xenoprof", NULL);
	if (claim.irq < 0) {
		err = claim.irq;
		goto stop_tags;
	}

	claim.file = file;
	claim.pid = task_tgid_nr(current);
	get_task_comm(claim.name, current->group_leader);
	xenoprof_rings_begin(claim.control);

	return 0;

stop_tags:
	xenoprof_tags_stop();
close:
	close_session();

	return err;
}

static int device_release(struct inode *inode, struct file *file)
{
	mutex_lock(&xenoprof_mutex);
	if (claim.file == file) {
		close_session();
		xenoprof_rings_end();
		unbind_from_irqhandler(claim.irq, NULL);
		xenoprof_tags_stop();
		claim.file = NULL;
	}
	xenoprof_patch_put();
	mutex_unlock(&xenoprof_mutex);

	return 0;
}

static int forward_call(const struct file *file, struct xenoprof_ioc_call *arg)
{
	switch (arg->cmd) {
	case XENOPROF_OP_probe_pmu:
	case XENOPROF_OP_configure:
	case XENOPROF_OP_start:
	case XENOPROF_OP_stop:
	case XENOPROF_OP_set_domain:
	case XENOPROF_OP_arch:
	case XENOPROF_OP_get_symbol:
	case XENOPROF_OP_set_reads:
	case XENOPROF_OP_get_vcpu:
		if (claim.file != file)
			return -EPERM;
		break;
	case XENOPROF_OP_get_info:
	case XENOPROF_OP_get_cpu:
	case XENOPROF_OP_get_domain:
	case XENOPROF_OP_get_event:
		break;
	default:
		return -EINVAL;
	}

	/* With the caller's own version: Xen is the judge of that. */
	arg->result = call_xen(xenoprof_op, arg->cmd, &arg->op);

	return 0;
}

static int dispatch(struct file *file, unsigned int cmd, void *arg,
		    unsigned long value)
{
	if (cmd == XENOPROF_IOC_CALL)
		return forward_call(file, arg);
	if (cmd == XENOPROF_IOC_CLAIM)
		return take_claim(file, arg);
	if (cmd == XENOPROF_IOC_IS_TIED)
		return xenoprof_patch_is_tied();
	if (cmd == XENOPROF_IOC_TIE)
		return xenoprof_patch_tie(value);
	if (claim.file != file)
		return -EPERM;
	if (cmd == XENOPROF_IOC_ADD_RING)
		return xenoprof_ring_add(arg);
	if (cmd == XENOPROF_IOC_REMOVE_RING)
		return xenoprof_ring_remove(arg);

	return xenoprof_rings_lend(value);
}

static long device_ioctl(struct file *file, unsigned int cmd,
			 unsigned long value)
{
	void __user *user = (void __user *)value;
	size_t size = _IOC_SIZE(cmd);
	void *arg;
	int err;

	if (cmd != XENOPROF_IOC_CALL && cmd != XENOPROF_IOC_CLAIM &&
	    cmd != XENOPROF_IOC_ADD_RING && cmd != XENOPROF_IOC_REMOVE_RING &&
	    cmd != XENOPROF_IOC_LEND && cmd != XENOPROF_IOC_TIE &&
	    cmd != XENOPROF_IOC_IS_TIED)
		return -ENOTTY;

	arg = _IOC_DIR(cmd) & _IOC_WRITE ? memdup_user(user, size) :
					   kzalloc(size, GFP_KERNEL);
	if (IS_ERR_OR_NULL(arg))
		return arg ? PTR_ERR(arg) : -ENOMEM;

	mutex_lock(&xenoprof_mutex);
	err = dispatch(file, cmd, arg, value);
	mutex_unlock(&xenoprof_mutex);

	if (copy_to_user(user, arg, size))
		err = -EFAULT;
	kfree(arg);

	return err;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	int err = -EPERM;

	mutex_lock(&xenoprof_mutex);
	if (claim.file == file)
		err = xenoprof_ring_mmap(vma);
	mutex_unlock(&xenoprof_mutex);

	return err;
}

/* Readable once a ring has passed half full since the last read(). */
static __poll_t device_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &readers, wait);

	return atomic_read(&woken) ? EPOLLIN | EPOLLRDNORM : 0;
}

/* Samples come only through mmap: this just takes the wake-up. */
static ssize_t device_read(struct file *file, char __user *buffer, size_t size,
			   loff_t *offset)
{
	if (READ_ONCE(claim.file) != file)
		return -EPERM;

	/* A full barrier, lest the reader miss a record and its wake-up. */
	atomic_xchg(&woken, 0);

	return 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	mutex_lock(&xenoprof_mutex);
	xenoprof_patch_get();
	mutex_unlock(&xenoprof_mutex);

	return nonseekable_open(inode, file);
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.mmap = device_mmap,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = device_ioctl, /* a pointer widens unaided */
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "xenoprof",
	.fops = &device_operations,
	.mode = 0600,
};

/* It loads on an unpatched Xen too, so that the tools can say what is wrong. */
static int __init xenoprof_init(void)
{
	int err;

	if (!xen_domain())
		return -ENODEV;

	/* Each of a ring's frames, which are Xen's, is mapped as a page. */
	if (PAGE_SIZE != XENOPROF_PAGE_SIZE) {
		pr_err("xenoprof: this kernel has pages of %lu KiB, and the driver needs pages of 4 KiB\n",
		       PAGE_SIZE >> 10);
		return -EOPNOTSUPP;
	}

	xenoprof_rings_init();
	err = misc_register(&device);
	if (err)
		xenoprof_rings_exit();

	return err;
}

static void __exit xenoprof_exit(void)
{
	misc_deregister(&device);
	xenoprof_patch_exit();
	xenoprof_rings_exit();
}

module_init(xenoprof_init);
module_exit(xenoprof_exit);

MODULE_DESCRIPTION("Sample rings and session control for xenoprof");
MODULE_LICENSE("GPL");
