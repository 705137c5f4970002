/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A store of profiles, as Pyroscope's HTTP API has it: POST URL/ingest. libcurl is loaded only for this. */
#ifndef XP_PUSH_STORE_H
#define XP_PUSH_STORE_H

#include "push/bodies.h"

/* How a request went. */
enum xp_answer {
	XP_ANSWER_STORED,
	XP_ANSWER_DOWN,		 /* the store cannot be reached, or is busy */
	XP_ANSWER_FAILED,	 /* it could not pass the profile on, perhaps only for now */
	XP_ANSWER_MISCONFIGURED, /* the address, the token or a certificate is wrong, and may be mended */
	XP_ANSWER_REFUSED,	 /* it will never take this profile */
};

struct xp_store;

/* Check the options for pushing, and copy them. Nothing is sent yet. */
struct xp_store *xp_store_open(const struct xp_record_options *options, struct xp_error *error);
/* It blocks. Unless the body was stored, why has the reason. */
enum xp_answer xp_store_send(struct xp_store *store, const struct xp_body *body, struct xp_error *why);
/* Whether the token's file has another token than was last sent. */
bool xp_store_has_new_token(const struct xp_store *store);
/* Its address, with no user or password. */
const char *xp_store_name(const struct xp_store *store);
/* The label "host". */
const char *xp_store_host(const struct xp_store *store);
void xp_store_close(struct xp_store *store);

#endif
