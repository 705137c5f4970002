/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options for pushing, checked by Pyroscope's rules, so that a mistake is an error at the start. */
#ifndef XP_PUSH_SETTINGS_H
#define XP_PUSH_SETTINGS_H

#include "base/base.h"

/* One that is all zero is empty. A text that was not given is empty. */
struct xp_push_settings {
	struct xp_buffer url;  /* up to and with "/ingest" */
	struct xp_buffer name; /* the same for messages */
	bool has_user;	       /* so the token is a password */
	struct xp_buffer host;
	struct xp_buffer series; /* "xenoprof{host=NAME,KEY=VALUE}" */
	struct xp_buffer token_file, tenant, ca_file;
};

/* Free them after a failure too. */
bool xp_push_settings_fill(struct xp_push_settings *settings, const struct xp_record_options *options,
			   struct xp_error *error);
/* As it is in its file now. */
bool xp_read_token(const struct xp_push_settings *settings, struct xp_buffer *token, struct xp_error *error);
void xp_push_settings_free(struct xp_push_settings *settings);

#endif
