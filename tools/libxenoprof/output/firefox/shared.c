// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables that all tracks share. Each frame is a function of its own, and each image is a library and a resource. */
#include "output/firefox/firefox.h"

#define RESOURCE_LIBRARY "1"

/* The frames, and the images that they have. */
struct tables {
	const struct xp_frame_table *frames;
	struct xp_interner images; /* their names' numbers */
};

static uint32_t image_at(const struct tables *tables, size_t row)
{
	return *(const uint32_t *)xp_interned_key(&tables->images, (uint32_t)row);
}

static void write_index(const void *context, size_t row, FILE *out)
{
	(void)context;
	fprintf(out, "%zu", row);
}

static void write_library(const void *context, size_t row, FILE *out)
{
	static const char *const keys[] = {"name", "path", "debugName", "debugPath"};
	const struct tables *tables = context;

	fputs("{\"arch\":\"\",\"breakpadId\":\"\",\"codeId\":null", out);
	for (size_t i = 0; i < XP_COUNT(keys); i++) {
		fprintf(out, ",\"%s\":", keys[i]);
		xp_json_write_string(xp_string(&tables->frames->strings, image_at(tables, row)), out);
	}
	fputc('}', out);
}

static void write_image_name(const void *tables, size_t row, FILE *out)
{
	fprintf(out, "%u", image_at(tables, row));
}

static void write_resources(const struct tables *tables, FILE *out)
{
	const size_t count = tables->images.entries.count;

	fputs("\"resourceTable\":{", out);
	xp_write_column("lib", count, write_index, NULL, out);
	xp_write_column("name", count, write_image_name, tables, out);
	xp_write_constant_column("host", count, "null", out);
	xp_write_constant_column("type", count, RESOURCE_LIBRARY, out);
	xp_end_table(count, out);
}

static void write_label(const void *frames, size_t row, FILE *out)
{
	fprintf(out, "%u", xp_frame_at(frames, (uint32_t)row)->label);
}

static void write_resource(const void *context, size_t row, FILE *out)
{
	const struct tables *tables = context;
	const uint32_t image = xp_frame_at(tables->frames, (uint32_t)row)->image;

	fprintf(out, "%d", image ? (int)xp_intern_find(&tables->images, &image, sizeof(image)) : -1);
}

static void write_functions(const struct tables *tables, FILE *out)
{
	const size_t count = xp_frame_count(tables->frames);

	fputs("\"funcTable\":{", out);
	xp_write_column("name", count, write_label, tables->frames, out);
	xp_write_column("resource", count, write_resource, tables, out);
	xp_write_constant_column("isJS", count, "false", out);
	xp_write_constant_column("relevantForJS", count, "false", out);
	xp_write_constant_column("source", count, "null", out);
	xp_write_constant_column("lineNumber", count, "null", out);
	xp_write_constant_column("columnNumber", count, "null", out);
	xp_end_table(count, out);
}

static void write_category(const void *frames, size_t row, FILE *out)
{
	const unsigned int layer = xp_frame_at(frames, (uint32_t)row)->layer;
	unsigned int category = XP_CATEGORY_OF_MODE + layer;

	if (layer >= XP_LAYER_GAP)
		category = layer == XP_LAYER_PROCESS ? XP_CATEGORY_PROCESS : XP_CATEGORY_OTHER;
	fprintf(out, "%u", category);
}

static void write_frames(const struct xp_frame_table *frames, FILE *out)
{
	const size_t count = xp_frame_count(frames);

	fputs("\"frameTable\":{", out);
	xp_write_column("func", count, write_index, NULL, out);
	xp_write_column("category", count, write_category, frames, out);
	xp_write_constant_column("subcategory", count, "0", out);
	xp_write_constant_column("address", count, "-1", out);
	xp_write_constant_column("inlineDepth", count, "0", out);
	xp_write_constant_column("nativeSymbol", count, "null", out);
	xp_write_constant_column("innerWindowID", count, "0", out);
	xp_write_constant_column("line", count, "null", out);
	xp_write_constant_column("column", count, "null", out);
	xp_end_table(count, out);
}

static void write_node_frame(const void *nodes, size_t row, FILE *out)
{
	const struct xp_stack_node *node = xp_interned_key(nodes, (uint32_t)row);

	fprintf(out, "%u", node->frame);
}

static void write_node_parent(const void *nodes, size_t row, FILE *out)
{
	const struct xp_stack_node *node = xp_interned_key(nodes, (uint32_t)row);

	if (node->parent == XP_NONE)
		fputs("null", out);
	else
		fprintf(out, "%u", node->parent);
}

static void write_stacks(const struct xp_interner *nodes, FILE *out)
{
	fputs("\"stackTable\":{", out);
	xp_write_column("frame", nodes->entries.count, write_node_frame, nodes, out);
	xp_write_column("prefix", nodes->entries.count, write_node_parent, nodes, out);
	xp_end_table(nodes->entries.count, out);
}

static void write_string(const void *strings, size_t row, FILE *out)
{
	xp_json_write_string(xp_string(strings, (uint32_t)row), out);
}

void xp_write_shared_tables(const struct xp_firefox *firefox)
{
	const struct xp_frame_table *frames = &firefox->frames;
	struct tables tables = {.frames = frames};
	FILE *out = firefox->out;

	for (uint32_t i = 0; i < xp_frame_count(frames); i++)
		if (xp_frame_at(frames, i)->image)
			xp_intern(&tables.images, &xp_frame_at(frames, i)->image, sizeof(uint32_t));

	xp_write_column("libs", tables.images.entries.count, write_library, &tables, out);
	fputs("\"shared\":{", out);
	xp_write_column("stringArray", xp_strings_count(&frames->strings), write_string, &frames->strings, out);
	fputs("\"sources\":{\"uuid\":[],\"filename\":[],\"length\":0},\n", out);
	fputs("\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[],\"length\":0},\n",
	      out);
	write_resources(&tables, out);
	fputs(",\n", out);
	write_functions(&tables, out);
	fputs(",\n", out);
	write_frames(frames, out);
	fputs(",\n", out);
	write_stacks(&firefox->nodes, out);
	fputc('}', out);
	xp_interner_free(&tables.images);
}
