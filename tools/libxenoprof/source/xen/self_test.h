/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trial of each CPU's counters, all the way from an overflow to a sample. */
#ifndef XP_SOURCE_XEN_SELF_TEST_H
#define XP_SOURCE_XEN_SELF_TEST_H

#include "base/base.h"

/* The session must have been claimed. It writes a line for each CPU, and fails if any has. */
bool xp_test_counters(int device, FILE *out, struct xp_error *error);

#endif
