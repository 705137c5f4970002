/* SPDX-License-Identifier: MIT */
/*
 * XENOPROF_OP_arch on ia64: the commands of perfmon 2.0, with its numbers and
 * layouts.  The includer supplies the uintN_t types.
 */
#ifndef __XEN_PUBLIC_XENOPROF_PERFMON_H__
#define __XEN_PUBLIC_XENOPROF_PERFMON_H__

/* Each with what follows the operation, count times. */
#define XENOPROF_PFM_WRITE_PMCS      0x01 /* xenoprof_pfm_reg */
#define XENOPROF_PFM_WRITE_PMDS      0x02 /* xenoprof_pfm_reg */
#define XENOPROF_PFM_STOP            0x04
#define XENOPROF_PFM_START           0x05
#define XENOPROF_PFM_CREATE_CONTEXT  0x08 /* xenoprof_pfm_context */
#define XENOPROF_PFM_DESTROY_CONTEXT 0x09
#define XENOPROF_PFM_GET_FEATURES    0x0c /* xenoprof_pfm_features, OUT */
#define XENOPROF_PFM_LOAD_CONTEXT    0x10 /* xenoprof_pfm_load */
#define XENOPROF_PFM_UNLOAD_CONTEXT  0x11

/* These fail with XENOPROF_ERR_UNSUPPORTED. */
#define XENOPROF_PFM_READ_PMDS         0x03
#define XENOPROF_PFM_RESTART           0x0a
#define XENOPROF_PFM_DEBUG             0x0d
#define XENOPROF_PFM_GET_PMC_RESET_VAL 0x0f

#define XENOPROF_PFM_MAX_REGS 16

/* In xenoprof_info.cpu_family. */
#define XENOPROF_FAMILY_ITANIUM   0x07
#define XENOPROF_FAMILY_ITANIUM2  0x1f
#define XENOPROF_FAMILY_MONTECITO 0x20

struct xenoprof_perfmon {
    uint32_t command, count;
};

struct xenoprof_pfm_features {
#define XENOPROF_PFM_VERSION 0x20000 /* 2.0 */
    uint32_t version;
    uint32_t reserved[9];
};

#define XENOPROF_PFM_FORMAT_UUID                      \
    { 0x77, 0x7a, 0x6e, 0x61, 0x20, 0x65, 0x73, 0x69, \
      0x74, 0x6e, 0x72, 0x20, 0x61, 0x65, 0x0a, 0x6c }

struct xenoprof_pfm_context {
    uint8_t format_uuid[16];
#define XENOPROF_PFM_SYSTEM_WIDE 2
    uint64_t flags;
    uint32_t reserved0;
    int32_t fd; /* unused: the driver's file stands for the context */
    uint64_t reserved1[12];
};

struct xenoprof_pfm_reg {
    uint32_t number;
    uint32_t reserved0;
    uint64_t value;       /* of a PMD: minus the period */
    uint64_t flags;       /* 0 */
    uint64_t long_reset;  /* unused */
    uint64_t short_reset; /* of a PMD: the same as its value */
    uint64_t reserved1[4];
    uint64_t random_seed, random_mask; /* unused: Xen adds its own jitter */
    uint64_t reserved2[5];
    uint64_t event_id; /* of a PMC: its samples' event, counting from 0 */
    uint64_t reserved3[3];
};

struct xenoprof_pfm_load {
    int32_t pid; /* unused */
    uint32_t reserved[7];
};

#endif /* __XEN_PUBLIC_XENOPROF_PERFMON_H__ */
