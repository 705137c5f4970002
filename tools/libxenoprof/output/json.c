// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds JSON. Our outputs may gain keys, and never lose one. */
#include <errno.h>
#include <math.h>

#include "output/json.h"

/* value may be NULL, for null. */
static bool insert(json_object *parent, const char *key, json_object *value)
{
	if (!parent)
		return false;
	if (!key)
		return json_object_array_add(parent, value) == 0;
	return json_object_object_add_ex(parent, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT) == 0;
}

json_object *xp_json_add(json_object *parent, const char *key, json_object *value)
{
	if (value && insert(parent, key, value))
		return value;
	xp_mark_out_of_memory();
	json_object_put(value);
	return NULL;
}

static void add_null(json_object *parent, const char *key)
{
	if (!insert(parent, key, NULL))
		xp_mark_out_of_memory();
}

json_object *xp_json_add_array(json_object *parent, const char *key)
{
	return xp_json_add(parent, key, json_object_new_array());
}

json_object *xp_json_add_object(json_object *parent, const char *key)
{
	return xp_json_add(parent, key, json_object_new_object());
}

void xp_json_add_number(json_object *parent, const char *key, uint64_t number)
{
	xp_json_add(parent, key, json_object_new_uint64(number));
}

void xp_json_add_real(json_object *parent, const char *key, double real)
{
	char digits[XP_REAL_SIZE];

	if (isnan(real))
		add_null(parent, key);
	else
		xp_json_add(parent, key, json_object_new_double_s(real, xp_format_real(digits, real)));
}

void xp_json_add_text(json_object *parent, const char *key, const char *text)
{
	if (key && !*text)
		add_null(parent, key);
	else
		xp_json_add(parent, key, json_object_new_string(text));
}

static void add_cell(json_object *object, const struct xp_grid *grid, size_t row, unsigned int column)
{
	const struct xp_grid_cell *cell = xp_grid_cell(grid, row, column);
	const enum xp_column_type type = grid->columns[column].type;
	const char *key = grid->columns[column].key;

	if (type == XP_COLUMN_TEXT)
		xp_json_add_text(object, key, xp_grid_text(grid, cell->text));
	else if (xp_is_real(type))
		xp_json_add_real(object, key, cell->real);
	else if (cell->number == XP_UNKNOWN_NUMBER)
		add_null(object, key);
	else if (type == XP_COLUMN_FLAG)
		xp_json_add(object, key, json_object_new_boolean(cell->number != 0));
	else
		xp_json_add_number(object, key, cell->number);
}

void xp_json_add_grid(json_object *parent, const char *key, const struct xp_grid *grid)
{
	json_object *array = xp_json_add_array(parent, key);

	for (size_t row = 0; row < xp_grid_rows(grid) && !xp_out_of_memory(); row++) {
		json_object *object = xp_json_add_object(array, NULL);

		for (unsigned int column = 0; column < grid->nr_columns; column++)
			if (grid->columns[column].key)
				add_cell(object, grid, row, column);
	}
}

void xp_json_add_notices(json_object *parent, const struct xp_note_list *notes)
{
	const struct xp_strings *lines = &notes->all;
	json_object *array = xp_json_add_array(parent, "notices");

	for (uint32_t line = 1; line < xp_strings_count(lines); line++)
		xp_json_add_text(array, NULL, xp_string(lines, line));
}

const char *xp_json_text(json_object *top, int flags)
{
	if (xp_out_of_memory())
		return NULL;

	/* Where its buffer cannot grow, json-c leaves a piece out and says nothing. */
	errno = 0;

	const char *text = json_object_to_json_string_ext(top, flags);

	xp_mark_if_enomem();
	if (!text)
		xp_mark_out_of_memory();
	return xp_out_of_memory() ? NULL : text;
}

void xp_json_write(json_object *top, FILE *out)
{
	const char *text = xp_json_text(top, JSON_C_TO_STRING_SPACED);

	if (text)
		fprintf(out, "%s\n", text);
	json_object_put(top);
}

/* Safe text has no control character, so only two need an escape. */
void xp_json_write_string(const char *text, FILE *out)
{
	fputc_unlocked('"', out);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc_unlocked('\\', out);
		fputc_unlocked(*text, out);
	}
	fputc_unlocked('"', out);
}
