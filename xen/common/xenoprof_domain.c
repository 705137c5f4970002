/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: the roles of domains, and the rings attached to their vCPUs.
 * No domain is referenced between hypercalls, so none can become a zombie.
 */

#include <xen/nospec.h>
#include <xen/xenoprof_core.h>

#define DOMAIN_FLAGS                                     \
    (XENOPROF_DOMAIN_STACKS | XENOPROF_DOMAIN_HIDE_XEN | \
     XENOPROF_DOMAIN_DEEP_STACKS | XENOPROF_DOMAIN_TRACE_RETURNS)

#define TARGETS_PER_PAGE (PAGE_SIZE / sizeof(struct xenoprof_target *))

static struct xenoprof_session *const session = &xenoprof_session;

/* By domain id, a page at a time.  Published under xenoprof_lock. */
static struct xenoprof_target *
    *targets[DIV_ROUND_UP(DOMID_FIRST_RESERVED, TARGETS_PER_PAGE)];

/* Written under xenoprof_lock.  Static, so that reading needs no lock. */
static union xenoprof_policy policies[DOMID_FIRST_RESERVED], default_policy;

union xenoprof_policy xenoprof_policy(domid_t domid)
{
    union xenoprof_policy policy = { .raw = 0 };

    if ( domid >= DOMID_FIRST_RESERVED )
        return policy;

    policy.raw = read_atomic(&policies[domid].raw);
    /* That has only has_reads then, which the default never has. */
    if ( !policy.explicit )
        policy.raw |= read_atomic(&default_policy.raw);

    return policy;
}

/* Under xenoprof_lock or a drain lock. */
struct xenoprof_target *xenoprof_target(domid_t domid)
{
    struct xenoprof_target **page;

    if ( domid >= DOMID_FIRST_RESERVED )
        return NULL;

    page = ACCESS_ONCE(array_access_nospec(targets, domid / TARGETS_PER_PAGE));

    return page ? ACCESS_ONCE(page[domid % TARGETS_PER_PAGE]) : NULL;
}

static struct xenoprof_target *add_target(domid_t domid, unsigned int nr_vcpus)
{
    struct xenoprof_target **page =
        targets[domid / TARGETS_PER_PAGE]
            ?: xzalloc_array(struct xenoprof_target *, TARGETS_PER_PAGE);
    struct xenoprof_target *target;

    if ( !page )
        return NULL;

    target = xzalloc_flex_struct(struct xenoprof_target, vcpu, nr_vcpus);
    if ( target )
        target->nr_vcpus = nr_vcpus;

    smp_wmb(); /* Samplers follow the pointers without xenoprof_lock. */
    ACCESS_ONCE(page[domid % TARGETS_PER_PAGE]) = target;
    ACCESS_ONCE(targets[domid / TARGETS_PER_PAGE]) = page;

    return target;
}

/*
 * A domain without vCPUs is still being made, and one that is dying has had,
 * or is waiting for, its teardown: neither may gain any state.
 */
static bool is_alive(const struct domain *d)
{
    return !d->is_dying && d->vcpu && d->vcpu[0];
}

static struct xenoprof_status get_target(domid_t domid,
                                         struct xenoprof_target **found)
{
    struct domain *d = rcu_lock_domain_by_id(domid);
    unsigned int nr_vcpus = d && is_alive(d) ? d->max_vcpus : 0;

    ASSERT(spin_is_locked(&xenoprof_lock));

    if ( d )
        rcu_unlock_domain(d);
    if ( !nr_vcpus )
        return xenoprof_status(XENOPROF_ERR_NO_DOMAIN, 0);

    *found = xenoprof_target(domid) ?: add_target(domid, nr_vcpus);

    return xenoprof_status(*found ? XENOPROF_OK : XENOPROF_ERR_NO_MEMORY, 0);
}

static void wait_for_samplers(void)
{
    if ( xenoprof_cpus_have_samples() )
        xenoprof_wait_for_drains();
}

/* Return whether there is time for more. */
static bool detach_slot(struct xenoprof_ring **slot)
{
    struct xenoprof_ring *ring = *slot;

    if ( !ring )
        return true;

    ACCESS_ONCE(*slot) = NULL;
    wait_for_samplers();
    xenoprof_ring_return(ring);

    return !xenoprof_slice_is_over();
}

bool xenoprof_detach_own(domid_t domid)
{
    struct xenoprof_target *target = xenoprof_target(domid);
    unsigned int i;

    ASSERT(spin_is_locked(&xenoprof_lock));

    for ( i = 0; target && i < target->nr_vcpus; i++ )
        if ( !detach_slot(&target->vcpu[i].own) )
            return false;

    return true;
}

bool xenoprof_forget_domain(domid_t domid)
{
    struct xenoprof_target *target = xenoprof_target(domid);
    unsigned int i;

    ASSERT(spin_is_locked(&xenoprof_lock));

    if ( !target )
        return true;

    for ( i = 0; i < target->nr_vcpus; i++ )
        if ( !detach_slot(&target->vcpu[i].ring) ||
             !detach_slot(&target->vcpu[i].own) )
            return false;

    write_atomic(&policies[domid].raw, 0);
    ACCESS_ONCE(targets[domid / TARGETS_PER_PAGE][domid % TARGETS_PER_PAGE]) =
        NULL;
    wait_for_samplers();
    xfree(target->reads);
    xfree(target);

    return !xenoprof_slice_is_over();
}

/* Once the CPUs have all been stopped. */
bool xenoprof_forget_all(void)
{
    unsigned int i, j;

    write_atomic(&default_policy.raw, 0);

    for ( i = 0; i < ARRAY_SIZE(targets); i++ )
    {
        for ( j = 0; targets[i] && j < TARGETS_PER_PAGE; j++ )
            if ( !xenoprof_forget_domain(i * TARGETS_PER_PAGE + j) )
                return false;
        XFREE(targets[i]);
    }

    return true;
}

struct xenoprof_status xenoprof_set_domain(const struct xenoprof_domain *arg)
{
    union xenoprof_policy policy = { .raw = 0 };
    struct xenoprof_target *target;
    struct xenoprof_status status;

    if ( arg->role > XENOPROF_ROLE_ACTIVE || (arg->flags & ~DOMAIN_FLAGS) ||
         arg->pad )
        return xenoprof_status(XENOPROF_ERR_INVALID, 0);

    policy.role = arg->role;
    policy.flags = arg->flags;

    if ( arg->domid == XENOPROF_DOMID_DEFAULT )
    {
        /* The right to call is only ever given by name. */
        if ( arg->role == XENOPROF_ROLE_ACTIVE )
            return xenoprof_status(XENOPROF_ERR_INVALID, 0);
        write_atomic(&default_policy.raw, policy.raw);
        return XENOPROF_SUCCESS;
    }

    /* With a target, the domain's teardown takes the role away again. */
    status = get_target(arg->domid, &target);
    if ( status.error )
        return status;

    /* The rings go first: a guest frees them once it has lost its role. */
    target->is_leaving = arg->role != XENOPROF_ROLE_ACTIVE;
    if ( target->is_leaving && !xenoprof_detach_own(arg->domid) )
        return xenoprof_success_if(false);

    policy.explicit = 1;
    policy.has_reads = target->reads != NULL;
    write_atomic(&policies[arg->domid].raw, policy.raw);

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_set_reads(const struct xenoprof_reads *header,
                                          XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct xenoprof_read_list *list, *old;
    struct xenoprof_target *target;
    union xenoprof_policy policy;
    struct xenoprof_status status = get_target(header->domid, &target);

    if ( !status.error )
        status = xenoprof_copy_reads(header, arg, &list);
    if ( status.error )
        return status;

    old = target->reads;
    smp_wmb(); /* Samplers follow the pointer without xenoprof_lock. */
    ACCESS_ONCE(target->reads) = list;

    policy = policies[header->domid];
    policy.has_reads = list != NULL;
    write_atomic(&policies[header->domid].raw, policy.raw);

    if ( old )
        wait_for_samplers();
    xfree(old);

    return XENOPROF_SUCCESS;
}

static void describe(const struct domain *d, struct xenoprof_domain *info)
{
    const struct xenoprof_target *target = xenoprof_target(d->domain_id);
    union xenoprof_policy policy = xenoprof_policy(d->domain_id);
    unsigned int i;

    *info = (struct xenoprof_domain){
        .domid = d->domain_id,
        .role = policy.role,
        .flags = policy.flags,
        .nr_vcpus = d->max_vcpus,
    };
    memcpy(info->handle, d->handle, sizeof(info->handle));
    arch_xenoprof_describe(d, info);

    if ( !target )
        return;

    /* How full the owner's rings are depends on other domains. */
    if ( current->domain == session->owner )
        info->lost = (unsigned int)atomic_read(&target->lost);

    for ( i = 0; i < target->nr_vcpus; i++ )
    {
        info->nr_own_rings += !!target->vcpu[i].own;
        info->own_stored += read_atomic(&target->vcpu[i].own_stored);
        info->own_lost += read_atomic(&target->vcpu[i].own_lost);
    }
}

struct xenoprof_status xenoprof_get_domain(struct xenoprof_domain *arg)
{
    const struct domain *currd = current->domain, *d;
    unsigned int error = XENOPROF_ERR_NO_DOMAIN;

    rcu_read_lock(&domlist_read_lock);
    for_each_domain ( d )
        if ( d->domain_id >= arg->domid && is_alive(d) &&
             (currd == session->owner || d == currd) )
        {
            describe(d, arg);
            error = XENOPROF_OK;
            break;
        }
    rcu_read_unlock(&domlist_read_lock);

    return xenoprof_status(error, 0);
}

/* Where the caller's ring for this id hangs. */
static struct xenoprof_status find_slot(const struct xenoprof_ring_id *id,
                                        bool attaching,
                                        struct xenoprof_ring ***slot)
{
    const struct domain *currd = current->domain;
    bool owner = currd == session->owner;
    struct xenoprof_target *target = NULL;
    struct xenoprof_vcpu *vcpu;
    struct xenoprof_status status = xenoprof_status(XENOPROF_ERR_NO_DOMAIN, 0);

    if ( id->pad || id->pad2 )
        return xenoprof_status(XENOPROF_ERR_INVALID, 0);

    /* The same answer whether or not that domain exists. */
    if ( !owner && id->domid != currd->domain_id )
        return xenoprof_status(XENOPROF_ERR_NOT_CONTROL, 0);

    if ( id->domid == XENOPROF_DOMID_IDLE )
    {
        if ( id->vcpu >= nr_cpu_ids )
            return xenoprof_status(XENOPROF_ERR_NO_INDEX, 0);
        *slot = &array_access_nospec(session->cpus, id->vcpu)->idle_ring;
        return XENOPROF_SUCCESS;
    }

    /* A dying domain gains no ring, but keeps its old ones until teardown. */
    if ( attaching )
        status = get_target(id->domid, &target);
    else
        target = xenoprof_target(id->domid);
    if ( !target )
        return status;
    if ( attaching && !owner && (target->is_leaving || session->is_closing) )
        return xenoprof_status(XENOPROF_ERR_NOT_ACTIVE, 0);
    if ( id->vcpu >= target->nr_vcpus )
        return xenoprof_status(XENOPROF_ERR_NO_INDEX, 0);

    vcpu = &target->vcpu[array_index_nospec(id->vcpu, target->nr_vcpus)];
    *slot = owner ? &vcpu->ring : &vcpu->own;

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_attach(const struct xenoprof_ring_id *id,
                                       XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct domain *currd = current->domain;
    unsigned int most = currd == session->owner ? XENOPROF_MAX_RING_PAGES
                                                : XENOPROF_MAX_GUEST_PAGES;
    struct xenoprof_ring **slot = NULL, *ring;
    struct xenoprof_status status = find_slot(id, true, &slot);

    if ( status.error )
        return status;
    if ( !id->nr_pages || id->nr_pages > most ||
         (id->nr_pages & (id->nr_pages - 1)) )
        return xenoprof_status(XENOPROF_ERR_RING_SIZE, most);
    if ( *slot )
        return xenoprof_status(XENOPROF_ERR_RING_EXISTS, 0);

    status = xenoprof_ring_borrow(currd, id->nr_pages, arg, &ring);
    if ( status.error )
        return status;

    smp_wmb(); /* Samplers follow the pointer without xenoprof_lock. */
    ACCESS_ONCE(*slot) = ring;

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_detach(const struct xenoprof_ring_id *id)
{
    struct xenoprof_ring **slot = NULL;
    struct xenoprof_status status = find_slot(id, false, &slot);

    if ( !status.error )
        detach_slot(slot);

    return status;
}
