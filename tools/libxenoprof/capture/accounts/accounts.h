/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The accounts: how each vCPU spends its time, what the scheduler has been told of each domain, and which of dom0's
 * processes work for it. They cover every domain, whether it is sampled or not.
 */
#ifndef XP_CAPTURE_ACCOUNTS_ACCOUNTS_H
#define XP_CAPTURE_ACCOUNTS_ACCOUNTS_H

#include "capture/domains.h"
#include "capture/source.h"

struct xp_accounts;

/* The list must outlive them. NULL if memory has run out, which is harmless in the calls below. */
struct xp_accounts *xp_accounts_open(const struct xp_domain_list *list);
/* Emit all but the times again, for a new file. */
void xp_accounts_describe(struct xp_accounts *accounts);
/* A source's account(). */
void xp_accounts_update(struct xp_accounts *accounts, enum xp_account_step step, uint64_t time);
void xp_accounts_close(struct xp_accounts *accounts);

#endif
