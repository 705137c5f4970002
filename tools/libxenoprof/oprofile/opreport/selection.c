// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the profiles that opreport's specifications name, and keeps the rows that they choose. */
#include "oprofile/daemon/separation.h"
#include "oprofile/input.h"
#include "oprofile/opreport/dialect.h"
#include "oprofile/opreport/inputs.h"
#include "oprofile/opreport/selection.h"

/* Each word of --merge, and the separations that it undoes. */
static const struct {
	const char *name;
	unsigned int separations;
} merges[] = {
	{.name = "cpu", .separations = XP_SEPARATE_CPU},
	{.name = "lib", .separations = XP_SEPARATE_LIB | XP_SEPARATE_KERNEL},
	{.name = "tid", .separations = XP_SEPARATE_THREAD},
	{.name = "tgid", .separations = XP_SEPARATE_THREAD | XP_SEPARATE_TGID},
	{.name = "domain", .separations = XP_SEPARATE_DOMAIN},
	{.name = "unitmask", .separations = XP_SEPARATE_UNIT_MASK},
	{.name = "all", .separations = UINT_MAX},
};

/* 0 for a word that is not known. */
static unsigned int find_merge(const char *word)
{
	for (size_t i = 0; i < XP_COUNT(merges); i++)
		if (!strcmp(word, merges[i].name))
			return merges[i].separations;
	return 0;
}

static bool parse_merge_words(const struct xp_list *list, unsigned int *merged, struct xp_error *error)
{
	xp_each (word, &list->words) {
		const unsigned int separations = find_merge(*word);

		if (!separations)
			return xp_fail(error, XP_ERROR_INVALID,
				       "cannot merge '%s'; choose from cpu, lib, tid, tgid, domain, unitmask and all",
				       *word);
		*merged |= separations;
	}
	return true;
}

static bool parse_merge(const char *text, unsigned int *merged, struct xp_error *error)
{
	struct xp_list list;
	const bool ok = xp_list_split(&list, text) ? parse_merge_words(&list, merged, error) : xp_no_memory(error);

	xp_list_free(&list);
	return ok;
}

/* The keys that the layout needs, and those that a specification or a column may need. */
static unsigned int choose_keys(const struct xp_opreport_options *options)
{
	unsigned int keys = XP_KEY_BIT(XP_KEY_DOMAIN) | XP_KEY_BIT(XP_KEY_CPU) | XP_KEY_BIT(XP_KEY_MODE) |
			    XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_PID) | XP_KEY_BIT(XP_KEY_TID) |
			    XP_KEY_BIT(XP_KEY_PROGRAM);

	if (options->callgraph)
		return keys | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_STACK);
	if (options->symbols || options->details || options->xml)
		keys |= XP_KEY_BIT(XP_KEY_SYMBOL);
	if (options->details || options->addresses || options->debug_info || options->sort || options->xml)
		keys |= XP_KEY_BIT(XP_KEY_PLACE);
	if (options->debug_info)
		keys |= XP_KEY_BIT(XP_KEY_LINE);
	return keys;
}

static bool load_inputs(struct xp_op_selection *selection, const struct xp_opreport_options *options,
			const struct xp_op_inputs *inputs, unsigned int merged, struct xp_error *error)
{
	struct xp_query query = {
		.inputs = &inputs->found,
		.keys = choose_keys(options),
		.domains = xp_buffer_text(&selection->specs.text[XP_SPEC_DOMAIN]),
		.images.symfs = inputs->sysroot,
		.naming = {.full_paths = true, .mangled = options->mangled, .image = xp_op_image_name},
		.notifier = xp_notices_notifier(&selection->notices),
	};
	const struct xp_legacy_options legacy = {
		.for_opreport = true,
		.merge_unit_masks = merged & XP_SEPARATE_UNIT_MASK,
		.image_paths = options->image_paths,
	};

	snprintf(selection->input, sizeof(selection->input), "%s", inputs->name);
	if (selection->annotation)
		xp_annotation_attach(selection->annotation, &selection->profile, &query);
	if (!xp_load_input(&selection->profile, &query, &legacy, error))
		return false;
	/* Write nothing of a profile that has something left out. */
	if (xp_out_of_memory())
		return xp_no_memory(error);
	return true;
}

static bool load(struct xp_op_selection *selection, const struct xp_opreport_options *options, unsigned int merged,
		 struct xp_error *error)
{
	struct xp_op_inputs inputs = {.found.notifier = xp_notices_notifier(&selection->notices)};
	bool ok = xp_op_find_inputs(options, &selection->specs, &inputs, error);

	if (ok)
		ok = load_inputs(selection, options, &inputs, merged, error);
	xp_inputs_close(&inputs.found);
	return ok;
}

/* --separate takes the place of the default that opcontrol left, and --merge then takes from either. */
static bool choose_separations(struct xp_op_selection *selection, const struct xp_opreport_options *options,
			       unsigned int merged, struct xp_error *error)
{
	unsigned int separate = selection->profile.separate;

	if (options->separate && !xp_parse_separation(options->separate, &separate, error))
		return false;
	if (separate & XP_SEPARATE_THREAD)
		separate |= XP_SEPARATE_TGID;
	selection->separate = separate & ~merged;
	return true;
}

bool xp_op_separates_mode(const struct xp_op_selection *selection, unsigned int mode)
{
	return selection->separate & (mode == XENOPROF_MODE_USER ? XP_SEPARATE_LIB : XP_SEPARATE_KERNEL);
}

uint32_t xp_op_app(const struct xp_op_selection *selection, const struct xp_row *row)
{
	const struct xp_profile *profile = &selection->profile;
	const uint32_t image = row->key.of[XP_KEY_IMAGE];
	const uint32_t program = row->key.of[XP_KEY_PROGRAM];
	/* OProfile files anonymous memory under its program, whatever is separated. */
	const bool is_anonymous = profile->is_legacy && xp_profile_string(profile, image)[0] != '/';

	if (program && (is_anonymous || xp_op_separates_mode(selection, row->key.of[XP_KEY_MODE])))
		return program;
	return image;
}

bool xp_op_is_arc(const struct xp_op_selection *selection, const struct xp_row *row)
{
	const struct xp_profile *profile = &selection->profile;
	size_t depth;

	if (!profile->is_legacy || !profile->has_stacks)
		return false;
	xp_stack_locations(&profile->stacks, row->key.of[XP_KEY_STACK], &depth);
	return depth > 1;
}

static void add_names(struct xp_patterns *names, const char *text)
{
	struct xp_list list;

	xp_list_split(&list, text);
	xp_each (word, &list.words)
		xp_patterns_add_name(names, *word);
	xp_list_free(&list);
}

void xp_op_select_code(struct xp_op_selection *selection, const struct xp_opreport_options *options,
		       struct xp_annotation *annotation)
{
	selection->annotation = annotation;
	add_names(&annotation->wanted.patterns, options->include_symbols);
}

static bool allows(const struct xp_patterns *names, const char *name)
{
	return xp_patterns_are_empty(names) || xp_patterns_match(names, name);
}

bool xp_op_includes_symbol(const struct xp_op_selection *selection, uint32_t symbol)
{
	const char *name = xp_profile_string(&selection->profile, symbol);

	return allows(&selection->included_symbols, name) && !xp_patterns_match(&selection->excluded_symbols, name);
}

/* As in OProfile, a call graph needs every stack: -i and -e choose only which functions get a block. */
static bool is_chosen(const struct xp_op_selection *selection, const struct xp_opreport_options *options,
		      const struct xp_row *row)
{
	const struct xp_profile *profile = &selection->profile;
	const uint32_t app = xp_op_app(selection, row);
	const uint32_t image = row->key.of[XP_KEY_IMAGE];

	if (!xp_op_specs_match(&selection->specs, profile, row, app))
		return false;
	if (options->exclude_dependent && image != app)
		return false;
	if (!options->callgraph && !xp_op_includes_symbol(selection, row->key.of[XP_KEY_SYMBOL]))
		return false;
	return allows(&selection->images, xp_profile_string(profile, app)) ||
	       allows(&selection->images, xp_profile_string(profile, image));
}

static bool has_included_frame(const struct xp_op_selection *selection)
{
	xp_each_row (row, &selection->profile.rows) {
		struct xp_stack stack;

		xp_get_stack(&selection->profile.stacks, row->key.of[XP_KEY_STACK], &stack);
		for (size_t i = 0; i < stack.depth; i++)
			if (!stack.frames[i].is_gap && xp_op_includes_symbol(selection, stack.frames[i].symbol))
				return true;
	}
	return false;
}

/* Returns whether any is left to show. */
static bool keep_chosen_rows(struct xp_op_selection *selection, const struct xp_opreport_options *options)
{
	struct xp_profile *profile = &selection->profile;
	size_t kept = 0;

	add_names(&selection->included_symbols, options->include_symbols);
	add_names(&selection->excluded_symbols, options->exclude_symbols);
	add_names(&selection->images, xp_profile_string(profile, profile->image_filter));
	xp_each_row (row, &profile->rows)
		if (is_chosen(selection, options, row))
			profile->rows.ids[kept++] = row->id;
	profile->rows.count = kept;
	return options->callgraph ? has_included_frame(selection) : kept != 0;
}

bool xp_op_select(struct xp_op_selection *selection, const struct xp_opreport_options *options,
		  const char *const *words, struct xp_error *error)
{
	unsigned int merged = 0;

	if (!xp_op_specs_parse(&selection->specs, words, error))
		return false;
	if (!parse_merge(options->merge, &merged, error))
		return false;
	if (!load(selection, options, merged, error))
		return false;
	if (!choose_separations(selection, options, merged, error))
		return false;
	if (!selection->profile.rows.count) {
		/* The notices say why. */
		xp_op_tell_notices(options, &selection->notices, selection->input);
		return xp_fail(error, XP_ERROR_NOT_FOUND, "there are no samples to report");
	}

	if (!keep_chosen_rows(selection, options))
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "no samples match the specification; run opreport without it to see what there is");
	return true;
}

void xp_op_selection_free(struct xp_op_selection *selection)
{
	xp_op_specs_free(&selection->specs);
	xp_patterns_free(&selection->included_symbols);
	xp_patterns_free(&selection->excluded_symbols);
	xp_patterns_free(&selection->images);
	xp_profile_free(&selection->profile);
	xp_notices_free(&selection->notices);
}
