/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An image's identity: a string that tells one build of it from another.
 *
 *   HEX          its build-id
 *   @SIZE-TIME   a file that has no build-id
 *   ~SIZE        a guest's file whose build-id could not be read
 *   ?            code that is in no file
 */
#ifndef XP_SYMBOLS_IDENTITY_H
#define XP_SYMBOLS_IDENTITY_H

#include "base/base.h"

#define XP_IDENTITY_SIZE 132
/* The most bytes of a build-id that an identity can hold. */
#define XP_MAX_BUILD_ID_SIZE (XP_IDENTITY_SIZE / 2 - 1)

void xp_image_identity(int fd, char identity[XP_IDENTITY_SIZE]);
/* The build-id among ELF notes; "" if there is none. */
void xp_identity_in_notes(const uint8_t *notes, size_t size, char identity[XP_IDENTITY_SIZE]);

static inline bool xp_is_build_id(const char *identity)
{
	return *identity && !strchr("@?~", *identity);
}

/* Whether two identities prove that they are of different builds. */
static inline bool xp_builds_differ(const char *a, const char *b)
{
	return xp_is_build_id(a) && xp_is_build_id(b) && strcmp(a, b) != 0;
}

#endif
