// SPDX-License-Identifier: GPL-2.0-or-later
/* From the names that images have to the ones that are shown. */
#include "analysis/names.h"

typedef uint32_t name_function(struct xp_strings *strings, const struct xp_naming *naming, const char *raw);

uint32_t xp_name_image(struct xp_strings *strings, const struct xp_naming *naming, const char *path)
{
	return xp_strings_add(strings, naming->full_paths ? path : xp_basename(path));
}

uint32_t xp_name_symbol(struct xp_strings *strings, const struct xp_naming *naming, const char *symbol)
{
	char *demangled = naming->mangled ? NULL : xp_demangle(symbol);
	const uint32_t name = xp_strings_add(strings, demangled ? demangled : symbol);

	free(demangled);
	return name;
}

uint32_t xp_name_line(struct xp_strings *strings, const struct xp_naming *naming, struct xp_source_line source)
{
	char text[PATH_MAX + sizeof(":4294967295")];

	if (!source.file)
		return 0;
	snprintf(text, sizeof(text), "%s:%u", naming->full_paths ? source.file : xp_basename(source.file), source.line);
	return xp_strings_add(strings, text);
}

/* A module's name is no path, whatever a guest has put in it. */
static uint32_t name_module(struct xp_strings *strings, const struct xp_naming *naming, const char *module)
{
	(void)naming;
	return xp_strings_add(strings, module);
}

/* The resolver gives the same pointer each time, so each name is demangled and made safe only once. */
static uint32_t cached_name(struct xp_frame_names *names, struct xp_interner *cache, name_function *name,
			    const char *raw)
{
	const uint32_t index = raw ? xp_intern(cache, &raw, sizeof(raw)) : XP_NONE;

	if (index == XP_NONE)
		return 0;

	struct xp_interned *entry = &cache->entries.items[index];

	if (!entry->value)
		entry->value = name(names->strings, names->naming, raw);
	return (uint32_t)entry->value;
}

static uint32_t image_of(struct xp_frame_names *names, const struct xp_host *host, uint16_t domain,
			 const struct xp_resolved_frame *frame)
{
	const struct xp_naming *naming = names->naming;
	char text[XP_IMAGE_NAME_SIZE];

	if (naming->image)
		return xp_strings_add(names->strings, naming->image(host, domain, frame, text));
	return cached_name(names, &names->images, frame->is_in_module ? name_module : xp_name_image, frame->image);
}

struct xp_frame xp_name_frame(struct xp_frame_names *names, const struct xp_host *host, uint16_t domain,
			      const struct xp_resolved_frame *frame)
{
	struct xp_frame named = {
		.layer = (uint16_t)frame->layer,
		.is_gap = frame->is_gap,
		.is_inlined = frame->inline_depth != 0,
	};

	if (frame->is_gap)
		return named;
	named.image = image_of(names, host, domain, frame);
	named.symbol = cached_name(names, &names->symbols, xp_name_symbol, frame->symbol);
	return named;
}

static uint32_t source_path_of(struct xp_frame_names *names, const struct xp_resolved_frame *frame)
{
	const char *file = frame->source.file;
	const char *directory = file && file[0] != '/' ? frame->source_directory : NULL;
	const char *const key[] = {directory, file};
	const uint32_t index = file ? xp_intern(&names->sources, key, sizeof(key)) : XP_NONE;
	char joined[PATH_MAX];

	if (index == XP_NONE)
		return 0;

	uint64_t *name = &names->sources.entries.items[index].value;

	if (!*name)
		*name = xp_strings_add(names->strings,
				       directory && xp_join_path(joined, directory, file, NULL) ? joined : file);
	return (uint32_t)*name;
}

static uint32_t mapping_of(struct xp_frame_names *names, struct xp_profile *profile,
			   const struct xp_resolved_frame *frame, uint32_t image)
{
	const uintptr_t key = (uintptr_t)frame->file;
	const uint32_t index = key ? xp_intern(&names->mappings, &key, sizeof(key)) : XP_NONE;

	if (index == XP_NONE)
		return 0;

	uint64_t *number = &names->mappings.entries.items[index].value;

	if (!*number) {
		const struct xp_profile_mapping mapping = {
			.path = frame->file->path ? xp_strings_add(names->strings, frame->file->path) : image,
			.build_id = xp_strings_add(names->strings, frame->file->build_id),
			.has_file = frame->file->path != NULL,
		};

		*number = (uint32_t)(xp_intern(&profile->mappings, &mapping, sizeof(mapping)) + 1);
	}
	return (uint32_t)*number;
}

struct xp_place xp_name_files(struct xp_frame_names *names, struct xp_profile *profile,
			      const struct xp_resolved_frame *frame, uint32_t image)
{
	const uint64_t slide = frame->file ? frame->file->slide : 0;
	const char *first_file = frame->inline_depth ? NULL : frame->function_source.file;
	const bool starts_here = first_file && frame->source.file && !strcmp(first_file, frame->source.file);

	return (struct xp_place){
		.address = frame->address - slide,
		.function = frame->function_end ? frame->function - slide : 0,
		.function_end = frame->function_end ? frame->function_end - slide : 0,
		.mapping = mapping_of(names, profile, frame, image),
		.source_path = source_path_of(names, frame),
		.source_line = frame->source.file ? frame->source.line : 0,
		.first_line = starts_here ? frame->function_source.line : 0,
	};
}

void xp_frame_names_reset(struct xp_frame_names *names)
{
	xp_interner_free(&names->sources);
	xp_interner_free(&names->mappings);
	xp_interner_free(&names->images);
	xp_interner_free(&names->symbols);
}
