/* SPDX-License-Identifier: GPL-2.0-only */
/* A domain's side of the ABI. */
#ifndef MODEL_CLIENT_H
#define MODEL_CLIENT_H

#include "model.h"

#define ALL_MODES 7U

/* The last operation, as Xen left it. */
extern struct xenoprof_op answer;

/* These return Xen's cause: XENOPROF_OK or XENOPROF_ERR_*. */
unsigned int call(struct domain *d, int cmd, struct xenoprof_op op);
unsigned int command(struct domain *d, int cmd);
unsigned int configure(struct domain *d, struct xenoprof_config config, const struct xenoprof_event *events);
unsigned int set_role(struct domain *d, domid_t domid, uint8_t role, uint8_t flags);
/* The list's id is its length. */
unsigned int set_reads(struct domain *d, domid_t domid, const struct xenoprof_read *reads, uint16_t count);
/* The header is d's frame number first, and the data follows. */
unsigned int attach(struct domain *d, struct xenoprof_ring_id id, unsigned int first);
unsigned int attach_frames(struct domain *d, struct xenoprof_ring_id id, const uint64_t *frames, size_t count);

struct xenoprof_cpu_counts counts_of(unsigned int cpu);
/* The next sample of a ring that attach() made, or NULL. */
const struct xenoprof_sample *next_sample(struct xenoprof_ring_header *header, unsigned int nr_pages);

#endif
