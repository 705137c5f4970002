/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of hot code that the recorder has kept, since a report may find them in no file. */
#ifndef XP_HOST_KEPT_CODE_H
#define XP_HOST_KEPT_CODE_H

#include "recording/facts.h"

/* What one XP_FACT_CODE has. */
struct xp_code_piece {
	enum xp_code_owner owner;
	uint16_t domain;
	uint32_t pid;
	bool is_32bit;
	uint64_t address, time;
	char *path, *identity;
	struct xp_buffer bytes;
};

/* In the order of their facts. One that is all zero is empty. */
struct xp_kept_code {
	XP_VECTOR(struct xp_code_piece) pieces;
};

/* Take in such a fact. False if memory has run out. */
bool xp_kept_code_apply(struct xp_kept_code *kept, const struct xp_fact *fact);
void xp_kept_code_free(struct xp_kept_code *kept);

/* For a recorder: make a fact an XP_FACT_CODE with these bytes. It points into text. */
void xp_set_code_bytes(struct xp_fact *fact, const uint8_t *bytes, size_t size, struct xp_buffer *text);

#endif
