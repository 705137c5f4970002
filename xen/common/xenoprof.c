/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof: the session, the hypercall, and who may call what. */

#include <xen/errno.h>
#include <xen/version.h>
#include <xen/xenoprof_core.h>
#include <xsm/xsm.h>

#include <public/xenoprof.h>

#define ALL_MODES                                                \
    ((1u << XENOPROF_MODE_USER) | (1u << XENOPROF_MODE_KERNEL) | \
     (1u << XENOPROF_MODE_XEN))

/* With the piece of work that overruns it, a slice stays well under 1 ms. */
#define SLICE MICROSECS(250)

DEFINE_SPINLOCK(xenoprof_lock);
struct xenoprof_session xenoprof_session;
uint32_t xenoprof_generation;

static struct xenoprof_session *const session = &xenoprof_session;

static s_time_t slice_end; /* xenoprof_lock */

bool xenoprof_slice_is_over(void)
{
    return NOW() >= slice_end;
}

/* What a session needs is allocated on its owner's next call. */
static struct xenoprof_status open_session(struct domain *currd)
{
    if ( session->owner )
        return xenoprof_status(XENOPROF_ERR_SESSION_HELD,
                               session->owner->domain_id);

    session->owner = currd;

    return XENOPROF_SUCCESS;
}

static bool close_session(void)
{
    session->is_closing = true;
    if ( !xenoprof_cpus_stop() || !xenoprof_forget_all() ||
         !xenoprof_cpus_free() )
        return false;

    xfree(session->arch);
    memset(session, 0, sizeof(*session));

    return true;
}

static struct xenoprof_status check_events(const struct xenoprof_config *config,
                                           const struct xenoprof_event *events)
{
    struct xenoprof_pmu pmu;
    unsigned int i;

    for ( i = 0; i < config->nr_events; i++ )
    {
        const struct xenoprof_event *event = &events[i];

        if ( !event->modes || (event->modes & ~ALL_MODES) || event->index ||
             event->name[sizeof(event->name) - 1] )
            return xenoprof_status(XENOPROF_ERR_EVENT, i);
        if ( event->period < XENOPROF_MIN_PERIOD )
            return xenoprof_status(XENOPROF_ERR_PERIOD, i);
    }

    if ( config->source == XENOPROF_SOURCE_PMU )
        return xenoprof_cpus_probe(events, config->nr_events, &pmu);

    if ( config->nr_events != 1 )
        return xenoprof_status(XENOPROF_ERR_EVENT_COUNT, 1);
    /* A filter would break the timer's account of every tick. */
    if ( events[0].code || events[0].modes != ALL_MODES )
        return xenoprof_status(XENOPROF_ERR_EVENT, 0);
    if ( events[0].period < XENOPROF_MIN_TIMER_NS ||
         events[0].period > XENOPROF_MAX_TIMER_NS )
        return xenoprof_status(XENOPROF_ERR_PERIOD, 0);

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_configure(const struct xenoprof_config *config,
                                          const struct xenoprof_event *events)
{
    struct xenoprof_status status;

    if ( xenoprof_cpus_running() )
        return xenoprof_status(XENOPROF_ERR_RUNNING, 0);
    if ( (config->source != XENOPROF_SOURCE_TIMER &&
          config->source != XENOPROF_SOURCE_PMU) ||
         !config->nr_events || (config->stack_bytes % sizeof(uint64_t)) )
        return xenoprof_status(XENOPROF_ERR_INVALID, 0);
    if ( config->depth > XENOPROF_MAX_DEPTH ||
         config->stack_bytes > XENOPROF_MAX_STACK_BYTES )
        return xenoprof_status(XENOPROF_ERR_DEPTH, 0);

    status = check_events(config, events);
    if ( status.error )
        return status;

    session->config = *config;
    memcpy(session->events, events, sizeof(session->events));
    session->source = config->source == XENOPROF_SOURCE_PMU
                          ? &arch_xenoprof_pmu_source
                          : &xenoprof_timer_source;
    xenoprof_cpus_reset_counts();
    xenoprof_generation++;

    return XENOPROF_SUCCESS;
}

/* The counts and the events' descriptions stay readable. */
void xenoprof_unconfigure(void)
{
    /* The owner's next call finishes the stop, if need be. */
    xenoprof_cpus_stop();
    session->source = NULL;
}

static struct xenoprof_status configure(const struct xenoprof_config *config,
                                        XEN_GUEST_HANDLE_PARAM(void) arg)
{
    /* xenoprof_lock.  Too large for the stack. */
    static struct xenoprof_event events[XENOPROF_MAX_EVENTS];

    if ( config->nr_events > XENOPROF_MAX_EVENTS )
        return xenoprof_status(XENOPROF_ERR_EVENT_COUNT, XENOPROF_MAX_EVENTS);

    memset(events, 0, sizeof(events));
    if ( copy_from_guest_offset((uint8_t *)events, arg,
                                sizeof(struct xenoprof_op),
                                config->nr_events * sizeof(*events)) )
        return xenoprof_status(XENOPROF_ERR_FAULT, 0);

    return xenoprof_configure(config, events);
}

static struct xenoprof_status get_event(struct xenoprof_event *event)
{
    unsigned int index = event->index;

    if ( index >= session->config.nr_events )
        return xenoprof_status(XENOPROF_ERR_NO_INDEX, 0);

    *event = array_access_nospec(session->events, index);

    return XENOPROF_SUCCESS;
}

static bool is_active(const struct domain *d)
{
    return xenoprof_policy(d->domain_id).role == XENOPROF_ROLE_ACTIVE;
}

/* What any domain may know: no more than it could learn by other means. */
static void get_own_info(const struct domain *currd, struct xenoprof_info *info)
{
    *info = (struct xenoprof_info){
        .domid = currd->domain_id,
        .role = XENOPROF_ROLE_UNLISTED,
        .nr_vcpus = currd->max_vcpus,
    };
}

static void get_build_id(struct xenoprof_info *info)
{
    const void *id = NULL;
    unsigned int size = 0;

#ifdef XENOPROF_TREE_BUILD_ID_VARIABLE
    id = xen_build_id;
    size = xen_build_id_len;
#else
    if ( xen_build_id(&id, &size) )
        return;
#endif
    if ( !size || size > sizeof(info->build_id) )
        return;

    memcpy(info->build_id, id, size);
    info->build_id_size = size;
}

static void get_info(const struct domain *currd, struct xenoprof_info *info)
{
    get_own_info(currd, info);

    info->role = XENOPROF_ROLE_ACTIVE;
    info->now = NOW();
    info->generation = xenoprof_generation;
    info->config = session->config;
    arch_xenoprof_identify(info);
    info->flags |= XENOPROF_INFO_TIMES;
    if ( session->owner )
        info->state = xenoprof_cpus_running() ? XENOPROF_STATE_RUNNING
                                              : XENOPROF_STATE_STOPPED;
    if ( xenoprof_policy(currd->domain_id).flags & XENOPROF_DOMAIN_HIDE_XEN )
        info->flags |= XENOPROF_INFO_HIDE_XEN;
    else
        get_build_id(info);

    if ( is_control_domain(currd) )
    {
        info->role = XENOPROF_ROLE_CONTROL;
        info->nr_cpus = nr_cpu_ids;
        info->cpu_khz = cpu_khz;
        info->flags |= xenoprof_form_flags();
    }
}

static bool open_to_active_domains(int cmd)
{
    return cmd == XENOPROF_OP_get_info ||
           (cmd >= XENOPROF_OP_get_domain && cmd <= XENOPROF_OP_detach);
}

static struct xenoprof_status refuse_guest(int cmd, struct xenoprof_op *op)
{
    if ( cmd != XENOPROF_OP_get_info )
        return xenoprof_status(open_to_active_domains(cmd)
                                   ? XENOPROF_ERR_NOT_ACTIVE
                                   : XENOPROF_ERR_NOT_CONTROL,
                               0);

    get_own_info(current->domain, &op->u.info);

    return XENOPROF_SUCCESS;
}

static bool may_call(const struct domain *currd, int cmd)
{
    return is_control_domain(currd) ||
           (open_to_active_domains(cmd) && is_active(currd));
}

/* Finish what the owner's earlier calls have begun. */
static struct xenoprof_status catch_up(void)
{
    if ( !session->is_closing )
        return xenoprof_cpus_prepare();

    return xenoprof_status(
        close_session() ? XENOPROF_ERR_NO_SESSION : XENOPROF_UNFINISHED, 0);
}

static struct xenoprof_status dispatch(int cmd, struct xenoprof_op *op,
                                       XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct domain *currd = current->domain;

    ASSERT(spin_is_locked(&xenoprof_lock));

    /* The role may have been taken away since the check without the lock. */
    if ( !may_call(currd, cmd) )
        return refuse_guest(cmd, op);

    if ( cmd == XENOPROF_OP_get_info )
    {
        get_info(currd, &op->u.info);
        return XENOPROF_SUCCESS;
    }
    if ( cmd == XENOPROF_OP_open )
        return open_session(currd);

    if ( !session->owner )
        return xenoprof_status(XENOPROF_ERR_NO_SESSION, 0);
    if ( currd != session->owner &&
         !(open_to_active_domains(cmd) && is_active(currd)) )
        return xenoprof_status(XENOPROF_ERR_SESSION_HELD,
                               session->owner->domain_id);

    if ( cmd == XENOPROF_OP_close )
        return xenoprof_success_if(close_session());

    if ( currd == session->owner )
    {
        struct xenoprof_status status = catch_up();

        if ( status.error )
            return status;
    }

    switch ( cmd )
    {
    case XENOPROF_OP_probe_pmu:
        if ( xenoprof_cpus_running() )
            return xenoprof_status(XENOPROF_ERR_RUNNING, 0);
        return xenoprof_cpus_probe(NULL, 0, &op->u.pmu);

    case XENOPROF_OP_configure:
        return configure(&op->u.config, arg);

    case XENOPROF_OP_start:
        if ( !session->source )
            return xenoprof_status(XENOPROF_ERR_UNCONFIGURED, 0);
        return xenoprof_cpus_start();

    case XENOPROF_OP_stop:
        return xenoprof_success_if(xenoprof_cpus_stop());

    case XENOPROF_OP_set_domain:
        return xenoprof_set_domain(&op->u.domain);

    case XENOPROF_OP_get_cpu:
        return xenoprof_cpu_counts(&op->u.cpu);

    case XENOPROF_OP_get_domain:
        return xenoprof_get_domain(&op->u.domain);

    case XENOPROF_OP_get_event:
        return get_event(&op->u.event);

    case XENOPROF_OP_attach:
        return xenoprof_attach(&op->u.ring, arg);

    case XENOPROF_OP_detach:
        return xenoprof_detach(&op->u.ring);

    case XENOPROF_OP_arch:
        return arch_xenoprof_op(op, arg);

    case XENOPROF_OP_get_symbol:
        return xenoprof_get_symbol(&op->u.symbol);

    case XENOPROF_OP_set_reads:
        return xenoprof_set_reads(&op->u.reads, arg);

    case XENOPROF_OP_get_vcpu:
        return xenoprof_get_vcpu(&op->u.vcpu);
    }

    ASSERT_UNREACHABLE();
    return xenoprof_status(XENOPROF_ERR_INVALID, 0);
}

/* Flask knows only its own operations: one stands for each permission. */
static bool xsm_allows(struct domain *currd)
{
    bool control = is_control_domain(currd);

#ifdef XENOPROF_TREE_NO_XSM_PROFILE
    return arch_xenoprof_xsm_allows(currd, control);
#else
    return !xsm_profile(XSM_HOOK, currd,
                        control ? XENOPROF_start : XENOPROF_init);
#endif
}

static struct xenoprof_status call(int cmd, struct xenoprof_op *op,
                                   XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct domain *currd = current->domain;
    struct xenoprof_status status;

    if ( op->version != XENOPROF_ABI_VERSION )
        return xenoprof_status(XENOPROF_ERR_VERSION, XENOPROF_ABI_VERSION);
    if ( op->pad )
        return xenoprof_status(XENOPROF_ERR_INVALID, 0);

    /* Before XSM, which logs its denials, and before the lock. */
    if ( !may_call(currd, cmd) )
        return refuse_guest(cmd, op);

    if ( !xsm_allows(currd) )
        return xenoprof_status(XENOPROF_ERR_XSM, 0);

    /* Guests never queue for the lock, or dom0 could wait behind them all. */
    if ( is_control_domain(currd) )
        spin_lock(&xenoprof_lock);
    else if ( !spin_trylock(&xenoprof_lock) )
        return xenoprof_success_if(false);

    slice_end = NOW() + SLICE;
    status = dispatch(cmd, op, arg);
    spin_unlock(&xenoprof_lock);

    return status;
}

static int errno_of(unsigned int error)
{
    static const uint8_t errnos[] = {
        [XENOPROF_ERR_VERSION] = EINVAL,
        [XENOPROF_ERR_INVALID] = EINVAL,
        [XENOPROF_ERR_NOT_CONTROL] = EPERM,
        [XENOPROF_ERR_NOT_ACTIVE] = EPERM,
        [XENOPROF_ERR_XSM] = EACCES,
        [XENOPROF_ERR_SESSION_HELD] = EBUSY,
        [XENOPROF_ERR_NO_SESSION] = ENOENT,
        [XENOPROF_ERR_RUNNING] = EBUSY,
        [XENOPROF_ERR_UNCONFIGURED] = EINVAL,
        [XENOPROF_ERR_NO_MEMORY] = ENOMEM,
        [XENOPROF_ERR_FAULT] = EFAULT,
        [XENOPROF_ERR_NO_DOMAIN] = ESRCH,
        [XENOPROF_ERR_NO_INDEX] = ENXIO,
        [XENOPROF_ERR_RING_SIZE] = ERANGE,
        [XENOPROF_ERR_RING_EXISTS] = EEXIST,
        [XENOPROF_ERR_BAD_FRAME] = EINVAL,
        [XENOPROF_ERR_PERIOD] = ERANGE,
        [XENOPROF_ERR_DEPTH] = ERANGE,
        [XENOPROF_ERR_EVENT_COUNT] = E2BIG,
        [XENOPROF_ERR_EVENT] = EINVAL,
        [XENOPROF_ERR_NO_PMU] = ENODEV,
        [XENOPROF_ERR_PMU_DEAD] = EIO,
        [XENOPROF_ERR_PMU_WATCHDOG] = EBUSY,
        [XENOPROF_ERR_PMU_VPMU] = EBUSY,
        [XENOPROF_ERR_PMU_FIRMWARE] = EBUSY,
        [XENOPROF_ERR_UNSUPPORTED] = ENOSYS,
        [XENOPROF_ERR_NO_CONTEXT] = EINVAL,
        [XENOPROF_ERR_CONTEXT_HELD] = EBUSY,
        [XENOPROF_ERR_LOADED] = EBUSY,
        [XENOPROF_ERR_REGISTER] = EINVAL,
        [XENOPROF_ERR_NMI_HELD] = EBUSY,
        [XENOPROF_ERR_PMU_IRQ] = ENODEV,
    };

    ASSERT(error < ARRAY_SIZE(errnos));

    return -errnos[error];
}

long xenoprof_hypercall(int cmd, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct xenoprof_op op;
    struct xenoprof_status status;

    BUILD_BUG_ON(sizeof(op) != 256);
    BUILD_BUG_ON(XENOPROF_DOMID_IDLE != DOMID_IDLE);
    BUILD_BUG_ON(XENOPROF_DOMID_DEFAULT != DOMID_INVALID);

    if ( cmd < XENOPROF_OP_get_info || cmd > XENOPROF_OP_get_vcpu )
        return -EOPNOTSUPP;

    /* Writing first shows that the outcome can be told, before there is one. */
    if ( copy_from_guest(&op, arg, 1) || copy_to_guest(arg, &op, 1) )
        return -EFAULT;

    status = call(cmd, &op, arg);
    if ( status.error == XENOPROF_UNFINISHED )
        return hypercall_create_continuation(__HYPERVISOR_xenoprof_op, "ih",
                                             cmd, arg);

    op.error = status.error;
    op.detail = status.detail;

    return copy_to_guest(arg, &op, 1) ? -EFAULT : errno_of(status.error);
}

bool xenoprof_domain_teardown(const struct domain *d)
{
    bool finished = true;

    if ( is_system_domain(d) )
        return true;

    spin_lock(&xenoprof_lock);
    slice_end = NOW() + SLICE;
    if ( d == session->owner )
        finished = close_session();
    /* A creation that failed for a duplicate id must not touch the holder. */
    else if ( session->owner && d->vcpu && d->vcpu[0] )
        finished = xenoprof_forget_domain(d->domain_id);
    spin_unlock(&xenoprof_lock);

    return finished;
}

/* Xen cannot restart these callers.  The driver leaves them nothing to do. */
void xenoprof_domain_reclaim(const struct domain *d)
{
    /* Only these two can have lent pages. */
    if ( !is_control_domain(d) && !is_active(d) )
        return;

    spin_lock(&xenoprof_lock);
    slice_end = STIME_MAX;
    if ( d == session->owner )
        close_session();
    else if ( session->owner )
        xenoprof_detach_own(d->domain_id);
    spin_unlock(&xenoprof_lock);
}

void xenoprof_init(void)
{
    xenoprof_drains_init();
    xenoprof_cpus_init();
    arch_xenoprof_init();
    xenoprof_hooks_init();
}

/* Closing a session takes IPIs, so it cannot be done from here. */
bool xenoprof_can_exit(void)
{
    return !session->owner;
}

void xenoprof_exit(void)
{
    ASSERT(xenoprof_can_exit());

    xenoprof_hooks_exit();
}
