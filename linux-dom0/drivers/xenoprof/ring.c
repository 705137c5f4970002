// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rings: pages that we own and lend to Xen.  A user mapping holds its own
 * page references, so pages outlive their ring until the last munmap.
 */

#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/syscore_ops.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <xen/page.h>

#include "driver.h"

#define RETRY_INTERVAL (HZ / 10)

/* A ring's index is its domain and vCPU, and gives its offset for mmap. */
#define VCPU_BITS 16
#define OFFSET_BITS 11 /* in pages */

#define BUCKET_BITS 8

struct ring {
	struct hlist_node link;
	struct xenoprof_ring_id id;
	struct xenoprof_ring_header *header;
	bool tagged;
};

struct attach_args {
	struct xenoprof_op op;
	u64 frames[1 + XENOPROF_MAX_RING_PAGES];
};

/*
 * Changed under xenoprof_mutex.  For suspend, which can take no lock, the
 * work is freezable and so is every task that could be in an ioctl.
 */
static DEFINE_HASHTABLE(rings, BUCKET_BITS);
static bool is_control, keep_lent;

static void lend_again(struct work_struct *work);
static DECLARE_DELAYED_WORK(lend_work, lend_again);

static unsigned long index_of(const struct xenoprof_ring_id *id)
{
	return (unsigned long)id->domid << VCPU_BITS | id->vcpu;
}

static struct ring *find(unsigned long index)
{
	struct ring *ring;

	hash_for_each_possible(rings, ring, link, index)
		if (index_of(&ring->id) == index)
			return ring;

	return NULL;
}

/* Asked each time: a restored domain has a new id. */
static u16 own_domid(void)
{
	struct xenoprof_op op = {};

	if (xenoprof_hypercall(XENOPROF_OP_get_info, &op))
		return XENOPROF_DOMID_DEFAULT;

	return op.u.info.domid;
}

static struct xenoprof_ring_id id_for_xen(const struct ring *ring)
{
	struct xenoprof_ring_id id = ring->id;

	if (!is_control)
		id.domid = own_domid();

	return id;
}

static int attach(const struct ring *ring, struct xenoprof_ioc_ring *answer)
{
	struct attach_args *args = kvzalloc(sizeof(*args), GFP_KERNEL);
	const u8 *pages = (const u8 *)ring->header;
	unsigned int i;

	if (!args)
		return -ENOMEM;

	args->op.u.ring = id_for_xen(ring);
	for (i = 0; i <= ring->id.nr_pages; i++)
		args->frames[i] =
			xen_page_to_gfn(vmalloc_to_page(pages + i * PAGE_SIZE));

	answer->result = xenoprof_hypercall(XENOPROF_OP_attach, &args->op);
	answer->error = args->op.error;
	answer->detail = args->op.detail;
	kvfree(args);

	return 0;
}

/* True once Xen holds none of the pages.  Needs no lock and no memory. */
static bool detach(const struct ring *ring)
{
	struct xenoprof_op op = { .u.ring = id_for_xen(ring) };

	/*
	 * The flag is no guide, since user space can write it.  These refusals
	 * mean that Xen has already let go, at the end of a session, of a role
	 * or of the domain.
	 */
	op.u.ring.nr_pages = 0;
	return !xenoprof_hypercall(XENOPROF_OP_detach, &op) ||
	       op.error == XENOPROF_ERR_NO_SESSION ||
	       op.error == XENOPROF_ERR_NOT_ACTIVE ||
	       op.error == XENOPROF_ERR_NO_INDEX ||
	       op.error == XENOPROF_ERR_NO_DOMAIN;
}

static void destroy(struct ring *ring)
{
	hash_del(&ring->link);
	if (ring->tagged)
		xenoprof_tag_set(ring->id.vcpu, NULL);

	/* A page that Xen holds as writable would crash us as a page table. */
	if (detach(ring))
		vfree(ring->header);
	else
		pr_warn("xenoprof: Xen did not return a ring; leaking %u pages\n",
			ring->id.nr_pages + 1);
	kfree(ring);
}

int xenoprof_ring_add(struct xenoprof_ioc_ring *arg)
{
	struct ring *ring;
	int err;

	BUILD_BUG_ON(XENOPROF_MAX_RING_PAGES >= 1 << OFFSET_BITS);

	if (!is_power_of_2(arg->id.nr_pages) || arg->id.vcpu >> VCPU_BITS ||
	    arg->id.nr_pages > (is_control ? XENOPROF_MAX_RING_PAGES :
					     XENOPROF_MAX_GUEST_PAGES) ||
	    arg->id.pad || arg->id.pad2 || arg->pad ||
	    (!is_control && arg->id.domid))
		return -EINVAL;

	if (find(index_of(&arg->id)))
		return -EBUSY;

	ring = kzalloc(sizeof(*ring), GFP_KERNEL);
	if (!ring)
		return -ENOMEM;

	ring->id = arg->id;
	ring->header = vmalloc_user((ring->id.nr_pages + 1) * PAGE_SIZE);
	err = ring->header ? 0 : -ENOMEM;
	if (err)
		goto free;

	arg->result = arg->error = arg->detail = 0;
	if (is_control)
		err = attach(ring, arg);
	if (err || arg->result)
		goto free;

	hash_add(rings, &ring->link, index_of(&ring->id));
	ring->tagged = !is_control || ring->id.domid == own_domid();
	if (ring->tagged)
		xenoprof_tag_set(ring->id.vcpu, &ring->header->tag);
	arg->offset = (u64)index_of(&ring->id) << (OFFSET_BITS + PAGE_SHIFT);

	return 0;

free:
	vfree(ring->header);
	kfree(ring);

	return err;
}

int xenoprof_ring_remove(struct xenoprof_ioc_ring *arg)
{
	struct ring *ring =
		arg->id.vcpu >> VCPU_BITS ? NULL : find(index_of(&arg->id));

	if (!ring)
		return -ENOENT;

	destroy(ring);
	arg->result = arg->error = arg->detail = 0;

	return 0;
}

int xenoprof_ring_mmap(struct vm_area_struct *vma)
{
	const struct ring *ring = find(vma->vm_pgoff >> OFFSET_BITS);

	if (!ring || vma->vm_pgoff % (1 << OFFSET_BITS) ||
	    !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	return remap_vmalloc_range(vma, ring->header, 0);
}

/* Xen clears the flag whenever it lets go.  Return the first refusal. */
static int lend_all(void)
{
	struct xenoprof_ioc_ring answer = {};
	unsigned int bucket;
	struct ring *ring;
	int err = 0;

	hash_for_each(rings, bucket, ring, link)
		if (!err && !READ_ONCE(ring->header->attached))
			err = attach(ring, &answer) ?: answer.result;

	return err;
}

static void recall_all(void)
{
	unsigned int bucket;
	struct ring *ring;

	hash_for_each(rings, bucket, ring, link)
		detach(ring);
}

/* A refusal is not final: dom0 may list this domain at any time. */
static void lend_again(struct work_struct *work)
{
	mutex_lock(&xenoprof_mutex);
	if (keep_lent) {
		lend_all();
		queue_delayed_work(system_freezable_wq, &lend_work,
				   RETRY_INTERVAL);
	}
	mutex_unlock(&xenoprof_mutex);
}

int xenoprof_rings_lend(bool lend)
{
	if (is_control)
		return -EINVAL;

	keep_lent = lend;
	if (!lend) {
		recall_all();
		return 0;
	}

	queue_delayed_work(system_freezable_wq, &lend_work, RETRY_INTERVAL);

	return lend_all();
}

void xenoprof_rings_begin(bool control)
{
	is_control = control;
}

void xenoprof_rings_end(void)
{
	struct hlist_node *next;
	unsigned int bucket;
	struct ring *ring;

	keep_lent = false;
	hash_for_each_safe(rings, bucket, next, ring, link) {
		destroy(ring);
		cond_resched();
	}
}

/*
 * "xl save" calls no PM notifier, but does call this, on the last CPU and with
 * interrupts off.  Xen's writes would escape a migration's dirty-page log.
 * The work lends the rings again once it is thawed.
 */
static int suspend(void)
{
	if (!is_control)
		recall_all();

	return 0;
}

#ifdef HAVE_STRUCT_SYSCORE
static int suspend_with_data(void *unused)
{
	return suspend();
}

static const struct syscore_ops syscore_ops = {
	.suspend = suspend_with_data,
};

static struct syscore syscore = {
	.ops = &syscore_ops,
};
#else
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops

static struct syscore_ops syscore = {
	.suspend = suspend,
};
#endif

void xenoprof_rings_init(void)
{
	register_syscore(&syscore);
}

void xenoprof_rings_exit(void)
{
	unregister_syscore(&syscore);
	cancel_delayed_work_sync(&lend_work);
}
