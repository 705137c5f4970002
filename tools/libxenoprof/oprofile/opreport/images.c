// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds a sheet up by application and by image, for the summary and the XML. */
#include "oprofile/opreport/images.h"

bool xp_op_images_count(struct xp_op_images *images, const struct xp_op_sheet *sheet)
{
	*images = (struct xp_op_images){.apps.sheet = sheet, .images.sheet = sheet};
	xp_each (cell, &sheet->cells) {
		const struct xp_op_key app = {.app = cell->function.app, .image = cell->function.app};
		const struct xp_op_key image = {.app = cell->function.app, .image = cell->function.image};

		if (cell->is_arc)
			continue;
		if (xp_op_lines_add(&images->apps, app, cell->column, cell->samples) == XP_NONE)
			return false;
		if (xp_op_lines_add(&images->images, image, cell->column, cell->samples) == XP_NONE)
			return false;
	}
	xp_op_lines_sort(&images->apps);
	xp_op_lines_sort(&images->images);
	return true;
}

void xp_op_images_free(struct xp_op_images *images)
{
	xp_op_lines_free(&images->apps);
	xp_op_lines_free(&images->images);
}
