/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chunks: the independent, checksummed pieces of which a recording is made. */
#ifndef XP_RECORDING_CHUNK_H
#define XP_RECORDING_CHUNK_H

#include "base/base.h"

/* What a chunk holds. Files keep these numbers. */
enum xp_chunk_kind { XP_CHUNK_FACTS = 1, XP_CHUNK_SYMBOLS, XP_CHUNK_SAMPLES, XP_CHUNK_TRACE, XP_CHUNK_VCPU_EVENTS };

/* A chunk of samples sums up its domains in one word, so that a reader can skip it. Domains 64 apart share a bit. */
#define XP_DOMAIN_BIT(id) (UINT64_C(1) << ((id) % 64))

#endif
