/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Builds JSON with json-c. A key must outlive its object, and a key of NULL appends to an array.
 *
 * A parent may be NULL after a failed allocation, so a run of these calls needs no check.
 */
#ifndef XP_OUTPUT_JSON_H
#define XP_OUTPUT_JSON_H

#include <json-c/json.h>

#include "output/grid.h"
#include "output/notes.h"

/* Takes the value over, and returns it; NULL if out of memory. */
json_object *xp_json_add(json_object *parent, const char *key, json_object *value);
json_object *xp_json_add_array(json_object *parent, const char *key);
json_object *xp_json_add_object(json_object *parent, const char *key);
void xp_json_add_number(json_object *parent, const char *key, uint64_t number);
/* NAN becomes null. */
void xp_json_add_real(json_object *parent, const char *key, double real);
/* With a key, "" becomes null. */
void xp_json_add_text(json_object *parent, const char *key, const char *text);
/* An array with an object for each row. */
void xp_json_add_grid(json_object *parent, const char *key, const struct xp_grid *grid);
/* The array "notices", with all of them. */
void xp_json_add_notices(json_object *parent, const struct xp_note_list *notes);
/* It lasts as long as the object. NULL if out of memory, now or while the object was built. */
const char *xp_json_text(json_object *top, int flags);
/* Write it as one line, and release it. */
void xp_json_write(json_object *top, FILE *out);
/* For JSON that is too large to build: safe text, in quotes. */
void xp_json_write_string(const char *text, FILE *out);

#endif
