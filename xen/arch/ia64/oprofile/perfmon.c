/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on ia64: perfmon's commands, under xenoprof_lock.
 *
 * The one context covers every CPU, and belongs to the session, so it dies
 * with its owner.  It only collects register values: loading it configures the
 * session, and the hardware is written by the start that follows.
 */

#include "pmu.h"

/* "Sample as OProfile does": the one format that there is. */
static const uint8_t format_uuid[] = XENOPROF_PFM_FORMAT_UUID;

struct counter {
    uint64_t pmc;    /* 0 until it is written */
    uint64_t period; /* likewise */
    unsigned int event;
};

struct context {
    bool loaded;
    uint32_t generation; /* of the configuration that the load made */
    struct counter counters[XENOPROF_PFM_MAX_REGS];
};

static struct xenoprof_session *const session = &xenoprof_session;

static struct xenoprof_status refuse(unsigned int error)
{
    return xenoprof_status(error, 0);
}

/* Any other configuration of the session unloads the context. */
static bool is_loaded(const struct context *context)
{
    return context->loaded && context->generation == xenoprof_generation;
}

#define copy_argument(to, arg, index) \
    copy_from_guest_offset(           \
        (uint8_t *)(to), arg,         \
        sizeof(struct xenoprof_op) + (index) * sizeof(*(to)), sizeof(*(to)))

static struct xenoprof_status create_context(XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct xenoprof_pfm_context request;

    if ( copy_argument(&request, arg, 0) )
        return refuse(XENOPROF_ERR_FAULT);
    if ( request.flags != XENOPROF_PFM_SYSTEM_WIDE ||
         memcmp(request.format_uuid, format_uuid, sizeof(format_uuid)) != 0 )
        return refuse(XENOPROF_ERR_INVALID);
    if ( session->arch )
        return refuse(XENOPROF_ERR_CONTEXT_HELD);

    session->arch = xzalloc(struct context);

    return session->arch ? XENOPROF_SUCCESS : refuse(XENOPROF_ERR_NO_MEMORY);
}

static bool write_pmc(struct counter *counter, const struct pmu_model *model,
                      const struct xenoprof_pfm_reg *reg)
{
    /* Callers set the power bit on every model; we set it where it belongs. */
    uint64_t allowed = PMC_PLM | PMC_INTERRUPT | PMC_PRIVILEGED | PMC_POWER |
                       model->code_bits | model->forced;

    if ( (reg->value & ~allowed) || !(reg->value & PMC_PRIVILEGED) ||
         !(reg->value & PMC_PLM) || reg->event_id >= XENOPROF_MAX_EVENTS )
        return false;

    counter->pmc = reg->value;
    counter->event = reg->event_id;

    return true;
}

static bool write_pmd(struct counter *counter,
                      const struct xenoprof_pfm_reg *reg)
{
    counter->period = -reg->short_reset;

    return reg->value == reg->short_reset &&
           counter->period >= XENOPROF_MIN_PERIOD &&
           counter->period <= MAX_PERIOD;
}

/* To perfmon's callers, level 0 means the kernel, and Xen with it. */
static uint32_t modes_of(uint64_t pmc)
{
    uint32_t modes = 0;

    if ( pmc & PMC_PLM_USER )
        modes |= 1u << XENOPROF_MODE_USER;
    if ( pmc & (PMC_PLM_KERNEL | PMC_PLM_XEN) )
        modes |= 1u << XENOPROF_MODE_KERNEL;
    if ( pmc & PMC_PLM_XEN )
        modes |= 1u << XENOPROF_MODE_XEN;

    return modes;
}

static struct xenoprof_status load(struct context *context)
{
    /* xenoprof_lock.  Too large for the stack. */
    static struct xenoprof_event events[XENOPROF_MAX_EVENTS];
    struct xenoprof_config config = { .source = XENOPROF_SOURCE_PMU };
    const struct pmu_model *model = xenoprof_pmu_model();
    struct xenoprof_status status;
    uint64_t number;

    memset(events, 0, sizeof(events));
    for ( number = FIRST_COUNTER; is_counter(model, number); number++ )
    {
        const struct counter *counter = &context->counters[number];

        if ( !counter->pmc )
            continue;
        events[counter->event] = (struct xenoprof_event){
            .code = (counter->pmc & model->code_bits) >> PMC_CODE_SHIFT |
                    number << CODE_COUNTER_SHIFT,
            .period = counter->period,
            .modes = modes_of(counter->pmc),
        };
        config.nr_events++;
    }

    /* Event ids that repeat or skip leave a hole, which this refuses. */
    status = xenoprof_configure(&config, events);
    if ( !status.error )
    {
        context->loaded = true;
        context->generation = xenoprof_generation;
    }

    return status;
}

/* All of the registers, or none. */
static struct xenoprof_status write_registers(struct context *context,
                                              const struct xenoprof_perfmon *op,
                                              XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const struct pmu_model *model = xenoprof_pmu_model();
    bool pmcs = op->command == XENOPROF_PFM_WRITE_PMCS;
    struct xenoprof_status status = XENOPROF_SUCCESS;
    struct context next = *context;
    unsigned int i;

    if ( pmcs && is_loaded(context) )
        return refuse(XENOPROF_ERR_LOADED);

    for ( i = 0; i < op->count; i++ )
    {
        struct xenoprof_pfm_reg reg;
        struct counter *counter;

        if ( copy_argument(&reg, arg, i) )
            return refuse(XENOPROF_ERR_FAULT);
        if ( !is_counter(model, reg.number) || reg.flags )
            return xenoprof_status(XENOPROF_ERR_REGISTER, i);

        counter = &array_access_nospec(next.counters, reg.number);
        if ( !(pmcs ? write_pmc(counter, model, &reg)
                    : write_pmd(counter, &reg)) )
            return xenoprof_status(XENOPROF_ERR_REGISTER, i);
    }

    if ( is_loaded(context) )
        status = load(&next);
    if ( !status.error )
        *context = next;

    return status;
}

static void unload(struct context *context)
{
    if ( is_loaded(context) )
        xenoprof_unconfigure();
    context->loaded = false;
}

static struct xenoprof_status check_command(const struct xenoprof_perfmon *op)
{
    unsigned int least = 0, most = 0;

    switch ( op->command )
    {
    case XENOPROF_PFM_WRITE_PMCS:
    case XENOPROF_PFM_WRITE_PMDS:
        least = 1;
        most = XENOPROF_PFM_MAX_REGS;
        break;

    case XENOPROF_PFM_GET_FEATURES:
    case XENOPROF_PFM_CREATE_CONTEXT:
    case XENOPROF_PFM_LOAD_CONTEXT:
        least = most = 1;
        break;

    case XENOPROF_PFM_START:
    case XENOPROF_PFM_STOP:
    case XENOPROF_PFM_UNLOAD_CONTEXT:
    case XENOPROF_PFM_DESTROY_CONTEXT:
        break;

    case XENOPROF_PFM_READ_PMDS:
    case XENOPROF_PFM_RESTART:
    case XENOPROF_PFM_DEBUG:
    case XENOPROF_PFM_GET_PMC_RESET_VAL:
        return refuse(XENOPROF_ERR_UNSUPPORTED);

    default:
        return refuse(XENOPROF_ERR_INVALID);
    }

    return refuse(op->count < least || op->count > most ? XENOPROF_ERR_INVALID
                                                        : XENOPROF_OK);
}

static struct xenoprof_status get_features(XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const struct xenoprof_pfm_features features = {
        .version = XENOPROF_PFM_VERSION,
    };

    return refuse(copy_to_guest_offset(arg, sizeof(struct xenoprof_op),
                                       (const uint8_t *)&features,
                                       sizeof(features))
                      ? XENOPROF_ERR_FAULT
                      : XENOPROF_OK);
}

struct xenoprof_status arch_xenoprof_op(struct xenoprof_op *call,
                                        XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const struct xenoprof_perfmon *op = &call->u.perfmon;
    struct xenoprof_status status = check_command(op);
    struct context *context = session->arch;
    struct xenoprof_pfm_load ignored; /* it names a task, and we have none */

    BUILD_BUG_ON(sizeof(struct xenoprof_pfm_context) != 128);
    BUILD_BUG_ON(sizeof(struct xenoprof_pfm_reg) != 160);
    BUILD_BUG_ON(sizeof(struct xenoprof_pfm_load) != 32);

    if ( status.error )
        return status;
    if ( op->command == XENOPROF_PFM_GET_FEATURES )
        return get_features(arg);
    if ( op->command == XENOPROF_PFM_CREATE_CONTEXT )
        return create_context(arg);
    if ( !context )
        return refuse(XENOPROF_ERR_NO_CONTEXT);

    switch ( op->command )
    {
    case XENOPROF_PFM_WRITE_PMCS:
    case XENOPROF_PFM_WRITE_PMDS:
        return write_registers(context, op, arg);

    case XENOPROF_PFM_LOAD_CONTEXT:
        if ( copy_argument(&ignored, arg, 0) )
            return refuse(XENOPROF_ERR_FAULT);
        return is_loaded(context) ? refuse(XENOPROF_ERR_LOADED) : load(context);

    case XENOPROF_PFM_START:
    case XENOPROF_PFM_STOP:
        if ( !is_loaded(context) )
            return refuse(XENOPROF_ERR_UNCONFIGURED);
        if ( op->command == XENOPROF_PFM_START )
            return xenoprof_cpus_start();
        return xenoprof_success_if(xenoprof_cpus_stop());

    case XENOPROF_PFM_UNLOAD_CONTEXT:
        unload(context);
        break;

    case XENOPROF_PFM_DESTROY_CONTEXT:
        unload(context);
        xfree(context);
        session->arch = NULL;
        break;
    }

    return XENOPROF_SUCCESS;
}
