/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof as a live patch: the unwind tables, which the build derives. */
#ifndef __XENOPROF_LIVEPATCH_UNWIND_H__
#define __XENOPROF_LIVEPATCH_UNWIND_H__

/* Where the caller's rip is: so many bytes above a register. */
enum unwind_kind {
    UNWIND_NONE,      /* not known */
    UNWIND_SP,        /* a return address, above rsp */
    UNWIND_FP,        /* a return address, above rbp */
    UNWIND_INTERRUPT, /* the rip of an interrupt's frame, above rsp */
};

/* It holds from its start up to the next rule's. */
struct unwind_rule {
    uint32_t start; /* from the table's text */
    uint16_t distance;
    uint8_t kind;
    uint8_t saved_fp; /* words below the return address; 0 if still in rbp */
};

struct unwind_table {
    const uint8_t *text;
    const struct unwind_rule *rules; /* sorted; the first starts at 0 */
    uint32_t text_size, nr_rules;
};

/* Xen's, and our own. */
extern const struct unwind_table xenoprof_unwind_tables[2];

#endif /* __XENOPROF_LIVEPATCH_UNWIND_H__ */
