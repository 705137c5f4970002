/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between the two halves of the inputs: one finds the files that a name stands for, and the other looks into each. */
#ifndef XP_RECORDING_INPUT_ITEM_H
#define XP_RECORDING_INPUT_ITEM_H

#include "recording/inputs.h"

/* A file or a directory on its way into the list. */
struct xp_input_item {
	const char *path;
	const char *name; /* for messages */
	const char *root;
	uint32_t run;
	bool is_in_profile;
	unsigned int nesting; /* how often it has been unpacked */
};

bool xp_inputs_add_item(struct xp_inputs *inputs, struct xp_input_item item, struct xp_error *error);
/* A file that a recorder has written, and has perhaps just removed. It is opened only if it is needed. */
bool xp_inputs_add_unopened(struct xp_inputs *inputs, struct xp_input_item item, struct xp_error *error);

#endif
