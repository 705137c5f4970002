/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sheet's samples by application, and by each image that ran for an application. */
#ifndef XP_OPROFILE_OPREPORT_IMAGES_H
#define XP_OPROFILE_OPREPORT_IMAGES_H

#include "oprofile/opreport/lines.h"

/* Each is sorted. */
struct xp_op_images {
	struct xp_op_lines apps;   /* the image of each key is the application's own */
	struct xp_op_lines images; /* an application's own image, and those that it depends on, such as libraries */
};

/* False if out of memory. Free them after a failure too. */
bool xp_op_images_count(struct xp_op_images *images, const struct xp_op_sheet *sheet);
void xp_op_images_free(struct xp_op_images *images);

/* Whether a key of images is one of that application's, other than its own image. */
static inline bool xp_op_is_dependent(const struct xp_op_key *key, uint32_t app)
{
	return key->app == app && key->image != app;
}

#endif
