// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the profiles that opreport's specifications name, and keeps the rows that they choose. */
#include <unistd.h>

#include "analysis/input.h"
#include "oprofile/input.h"
#include "oprofile/daemon/daemon.h"
#include "oprofile/opreport/opreport.h"

#define UNIT_MASKS (1U << 9)

bool xp_op_find_inputs(const struct xp_opreport_options *options, const struct xp_specs *specs, struct xp_paths *inputs,
		       char root[PATH_MAX], struct xp_error *error)
{
	const struct xp_list *archives = &specs->values[XP_SPEC_ARCHIVE], *sessions = &specs->values[XP_SPEC_SESSION];
	const char *archive = archives->words.count ? archives->words.items[0] : "", *directory = options->session_dir;
	char path[PATH_MAX];

	snprintf(root, PATH_MAX, "%s", *archive ? archive : options->root ? options->root : "/");
	if (*archive && access(archive, F_OK))
		return xp_fail(error, XP_ERROR_TODO, "there is no archive at %s", archive);
	if (*archive && !directory && !sessions->words.count && xp_find_in_archive(archive, path))
		return xp_paths_add(inputs, path, error);
	if (!directory)
		directory = *archive || access("oprofile_data", F_OK) ? XP_DEFAULT_SESSION_DIR : "oprofile_data";

	for (size_t i = 0; i < MAX(sessions->words.count, 1); i++) {
		const char *session = sessions->words.count ? sessions->words.items[i] : NULL;
		const bool is_path = session && (session[0] == '.' || session[0] == '/');

		if (xp_names_path(&specs->values[XP_SPEC_SESSION_EXCLUDE], session ? session : "current"))
			continue;
		if (snprintf(path, sizeof(path), "%s%s%s%s%s", is_path ? "" : archive, *archive && !is_path ? "/" : "",
			     is_path ? session : directory, session && !is_path ? "/samples/" : "",
			     session && !is_path ? session : "") >= PATH_MAX)
			return xp_fail(error, XP_ERROR_TODO, "the path %.200s... is too long", path);
		if (!xp_paths_add(inputs, path, error))
			return false;
	}
	return inputs->names.count || xp_fail(error, XP_ERROR_TODO, "session-exclude: leaves no session");
}

static bool parse_merge(const char *text, unsigned int *merged, struct xp_error *error)
{
	static const struct {
		const char *name;
		unsigned int separations;
	} choices[] = {
		{"cpu", XP_SEPARATE_CPU},
		{"lib", XP_SEPARATE_LIB | XP_SEPARATE_KERNEL},
		{"tid", XP_SEPARATE_THREAD},
		{"tgid", XP_SEPARATE_THREAD | XP_SEPARATE_TGID},
		{"domain", XP_SEPARATE_DOMAIN},
		{"unitmask", UNIT_MASKS},
		{"all", ~0U},
	};
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	xp_each (word, &list.words) {
		size_t i = 0;

		while (i < XP_COUNT(choices) && strcmp(*word, choices[i].name) != 0)
			i++;
		if (i < XP_COUNT(choices))
			*merged |= choices[i].separations;
		else
			ok = xp_fail(error, XP_ERROR_TODO,
				     "cannot merge '%s'; choose from cpu, lib, tid, tgid, domain, unitmask and all",
				     *word);
	}
	xp_list_free(&list);
	return ok;
}

uint32_t xp_op_app(const struct xp_selection *selection, const struct xp_row *row)
{
	const uint32_t *of = row->key.of;
	const bool is_anonymous =
		selection->profile.is_legacy && xp_profile_string(&selection->profile, of[XP_KEY_IMAGE])[0] != '/';
	const unsigned int needed = of[XP_KEY_MODE] == XENOPROF_MODE_USER ? XP_SEPARATE_LIB : XP_SEPARATE_KERNEL;

	return (is_anonymous || (selection->separate & needed)) && of[XP_KEY_PROGRAM] ? of[XP_KEY_PROGRAM]
										      : of[XP_KEY_IMAGE];
}

bool xp_op_is_arc(const struct xp_selection *selection, const struct xp_row *row)
{
	const struct xp_profile *profile = &selection->profile;

	return profile->is_legacy &&
	       profile->stacks.entries.items[row->key.of[XP_KEY_STACK]].size > sizeof(struct xp_frame);
}

static bool has_word(const struct xp_list *list, const char *word)
{
	return xp_find_name(list->words.items, list->words.count, word) < list->words.count;
}

static bool keep_matching_rows(const struct xp_opreport_options *options, struct xp_selection *selection)
{
	struct xp_profile *profile = &selection->profile;
	struct xp_list included = {0}, excluded = {0}, images = {0};
	const bool ok = xp_list_split(&included, options->include_symbols) &&
			xp_list_split(&excluded, options->exclude_symbols) &&
			xp_list_split(&images, xp_profile_string(profile, profile->image_filter));
	size_t kept = 0;

	xp_each (row, &profile->rows) {
		const uint32_t *of = row->key.of, app = xp_op_app(selection, row);
		const char *symbol = xp_profile_string(profile, of[XP_KEY_SYMBOL]);

		if (xp_specs_match(&selection->specs, profile, row, app) &&
		    (!options->exclude_dependent || app == of[XP_KEY_IMAGE]) &&
		    (!included.words.count || has_word(&included, symbol)) && !has_word(&excluded, symbol) &&
		    (!images.words.count || has_word(&images, xp_profile_string(profile, app)) ||
		     has_word(&images, xp_profile_string(profile, of[XP_KEY_IMAGE]))))
			profile->rows.items[kept++] = *row;
	}
	profile->rows.count = kept;
	xp_list_free(&included);
	xp_list_free(&excluded);
	xp_list_free(&images);
	return ok;
}

static unsigned int keys_for(const struct xp_opreport_options *options)
{
	const bool by_symbol = options->symbols || options->details || options->callgraph || options->xml;
	const bool by_place =
		options->details || options->addresses || options->debug_info || options->sort || options->xml;

	return XP_KEY_BIT(XP_KEY_DOMAIN) | XP_KEY_BIT(XP_KEY_CPU) | XP_KEY_BIT(XP_KEY_MODE) | XP_KEY_BIT(XP_KEY_IMAGE) |
	       XP_KEY_BIT(XP_KEY_PID) | XP_KEY_BIT(XP_KEY_TID) | XP_KEY_BIT(XP_KEY_PROGRAM) |
	       (by_symbol ? XP_KEY_BIT(XP_KEY_SYMBOL) : 0) | (options->callgraph ? XP_KEY_BIT(XP_KEY_STACK) : 0) |
	       (by_place && !options->callgraph ? XP_KEY_BIT(XP_KEY_PLACE) : 0) |
	       (options->debug_info && !options->callgraph ? XP_KEY_BIT(XP_KEY_LINE) : 0);
}

static bool load(const struct xp_opreport_options *options, struct xp_selection *selection, unsigned int merged,
		 struct xp_error *error)
{
	const struct xp_buffer *domains = &selection->specs.text[XP_SPEC_DOMAIN];
	struct xp_paths inputs = {0};
	char root[PATH_MAX];
	bool ok = xp_op_find_inputs(options, &selection->specs, &inputs, root, error) &&
		  (xp_push(&inputs.names) || xp_no_memory(error));

	if (ok) {
		const struct xp_query query = {
			.input = inputs.names.items[0],
			.other_inputs = inputs.names.items + 1,
			.keys = keys_for(options),
			.domains = domains->size ? xp_buffer_text(domains) : NULL,
			.until = XP_FOREVER,
			.images.symfs = root,
			.naming = {.full_paths = true, .mangled = options->mangled, .image = xp_op_image_name},
			.notifier = xp_notices_notifier(&selection->notices),
		};
		const struct xp_legacy_options legacy = {
			.for_opreport = true,
			.merge_unit_masks = merged & UNIT_MASKS,
			.image_paths = options->image_paths,
		};

		snprintf(selection->input, sizeof(selection->input), "%s", query.input);
		ok = xp_load_input(&selection->profile, &query, &legacy, error);
	}
	xp_paths_free(&inputs);
	return ok;
}

bool xp_op_select(const struct xp_opreport_options *options, const char *const *words, struct xp_selection *selection,
		  struct xp_error *error)
{
	unsigned int merged = 0;

	if (!xp_specs_parse(&selection->specs, words, error) || !parse_merge(options->merge, &merged, error) ||
	    !load(options, selection, merged, error))
		return false;
	selection->separate = selection->profile.separate;
	if (options->separate && !xp_parse_separation(options->separate, &selection->separate, error))
		return false;
	selection->separate =
		(selection->separate | (selection->separate & XP_SEPARATE_THREAD ? XP_SEPARATE_TGID : 0)) & ~merged;

	if (!selection->profile.rows.count) {
		xp_op_tell_notices(options, &selection->notices, selection->input);
		return xp_fail(error, XP_ERROR_TODO, "there are no samples to report");
	}
	if (!keep_matching_rows(options, selection))
		return xp_no_memory(error);
	return selection->profile.rows.count ||
	       xp_fail(error, XP_ERROR_TODO,
		       "no samples match the specification; run opreport without it to see what there is");
}

void xp_selection_free(struct xp_selection *selection)
{
	xp_specs_free(&selection->specs);
	xp_profile_free(&selection->profile);
	xp_notices_free(&selection->notices);
}

static bool choose_archived(const struct xp_opreport_options *options, const struct xp_specs *specs,
			    struct xp_paths *inputs, struct xp_oparchive_choice *choice, struct xp_error *error)
{
	const struct xp_listeners listeners = {.text = options->listener, .whole = options->notices};
	const struct xp_notifier user = xp_user_notifier(&listeners);
	const struct xp_list *sessions = &specs->values[XP_SPEC_SESSION];
	const bool has_name = sessions->words.count && !strchr(sessions->words.items[0], '/');

	if (!xp_op_find_inputs(options, specs, inputs, choice->sysroot, error))
		return false;
	if (inputs->names.count != 1)
		return xp_fail(error, XP_ERROR_INVALID, "an archive is made of one session; name only one");
	for (size_t tag = XP_SPEC_DOMAIN; tag < XP_NR_SPECS; tag++)
		if (specs->values[tag].words.count)
			xp_notifyf(&user, XP_NOTICE(OPTION_UNUSED),
				   "The whole profile is archived; give '%s' to opreport instead.",
				   specs->values[tag].words.items[0]);
	snprintf(choice->input, sizeof(choice->input), "%s", inputs->names.items[0]);
	snprintf(choice->session, sizeof(choice->session), "%s", has_name ? sessions->words.items[0] : "current");
	return true;
}

bool xp_oparchive_choose(const struct xp_opreport_options *options, struct xp_oparchive_choice *choice,
			 struct xp_error *error)
{
	struct xp_specs specs = {0};
	struct xp_paths inputs = {0};
	bool ok = xp_specs_parse(&specs, options->specs, error);

	if (ok)
		ok = choose_archived(options, &specs, &inputs, choice, error);
	xp_specs_free(&specs);
	xp_paths_free(&inputs);
	return ok;
}
