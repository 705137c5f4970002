// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the counts of a sample file into rows. A sample has a stack of one frame, and an arc has one of two. */
#include "oprofile/legacy/event_code.h"
#include "oprofile/legacy/rows.h"

#define DOMAIN_PREFIX "domain"

/* A sample file, and what all its counts have in common. */
struct file_context {
	const struct xp_legacy_name *name;
	const struct xp_legacy_file *file;
	struct xp_profile_domain *domain;
	struct xp_row_key key;
};

/* The index of the file's event among the profile's, where it is added if need be. XP_NONE if out of memory. */
static uint32_t add_event(const struct xp_legacy_images *images, const struct xp_legacy_name *name, uint32_t number)
{
	struct xp_profile *profile = images->profile;
	const uint32_t safe_name = xp_strings_add(&profile->strings, name->event);
	struct xp_host_event event = {
		.source = strcmp(name->event, "TIMER") == 0 ? XENOPROF_SOURCE_TIMER : XENOPROF_SOURCE_PMU,
		.code = xp_op_event_code(number, images->options->merge_unit_masks ? 0 : name->unit_mask),
		.period = name->count,
	};

	snprintf(event.name, sizeof(event.name), "%s", xp_profile_string(profile, safe_name));
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const struct xp_host_event *known = &profile->events.items[i].event;

		if (known->code == event.code && known->period == event.period && !strcmp(known->name, event.name))
			return i;
	}

	struct xp_profile_event *added = xp_push(&profile->events);

	if (!added)
		return XP_NONE;
	added->event = event;
	return (uint32_t)profile->events.count - 1;
}

/* A passive domain shows only in the names of its images, such as domain3-kernel. All others are of domain 0. */
static uint16_t domain_of_image(const char *path)
{
	const char *name = xp_basename(path);
	char *end;

	if (strncmp(name, DOMAIN_PREFIX, strlen(DOMAIN_PREFIX)) != 0)
		return 0;

	const unsigned long id = strtoul(name + strlen(DOMAIN_PREFIX), &end, 10);

	return *end == '-' && id < XP_MAX_DOMAIN ? (uint16_t)id : 0;
}

/* The profile's domain of that id, which is added if need be. NULL if out of memory. */
static struct xp_profile_domain *add_domain(struct xp_profile *profile, uint16_t id)
{
	xp_each (domain, &profile->domains)
		if (domain->id == id)
			return domain;

	struct xp_profile_domain *added = xp_push(&profile->domains);

	if (added)
		*added = (struct xp_profile_domain){.id = id, .is_own = id == 0};
	return added;
}

/* The values of opcontrol --separate that such a name comes of. */
static unsigned int separations_of(const struct xp_legacy_name *name)
{
	const bool is_anonymous = name->image[0] != '/';
	unsigned int separations = 0;

	/* Anonymous memory is filed under its application whatever the setting. */
	if (!is_anonymous && strcmp(name->app, name->image) != 0)
		separations |= XP_SEPARATE_LIB | XP_SEPARATE_KERNEL;
	if (name->cpu != XP_LEGACY_ALL)
		separations |= XP_SEPARATE_CPU;
	if (name->tgid != XP_LEGACY_ALL || name->tid != XP_LEGACY_ALL)
		separations |= XP_SEPARATE_THREAD;
	return separations;
}

static uint32_t number_or_zero(uint64_t field)
{
	return field == XP_LEGACY_ALL ? 0 : (uint32_t)field;
}

static uint32_t task_id(const struct xp_query *query, uint64_t field)
{
	return field == XP_LEGACY_ALL && query->marks_unknown_ids ? XP_NONE : number_or_zero(field);
}

/* Fill in the context's domain and key. False if out of memory. */
static bool begin_file(const struct xp_legacy_images *images, struct file_context *context)
{
	struct xp_profile *profile = images->profile;
	const struct xp_legacy_name *name = context->name;
	uint32_t *of = context->key.of;

	context->domain = add_domain(profile, domain_of_image(name->image));
	if (!context->domain)
		return false;
	of[XP_KEY_EVENT] = add_event(images, name, context->file->event_code);
	if (of[XP_KEY_EVENT] == XP_NONE)
		return false;
	of[XP_KEY_DOMAIN] = context->domain->id;
	of[XP_KEY_CPU] = number_or_zero(name->cpu);
	of[XP_KEY_PID] = task_id(images->query, name->tgid);
	of[XP_KEY_TID] = task_id(images->query, name->tid);
	/* A kernel that is filed as its own application is not a process. */
	if (!context->file->is_kernel || strcmp(name->app, name->image) != 0)
		of[XP_KEY_PROCESS] = xp_strings_add(&profile->strings, xp_basename(name->app));
	of[XP_KEY_PROGRAM] = xp_strings_add(&profile->strings, name->app);

	profile->cpu_khz = context->file->khz;
	profile->separate |= separations_of(name);
	if (xp_legacy_has_arcs(name))
		profile->has_stacks = true;
	return true;
}

/* Name an address of the file's own image. Returns its frame, and fills in the keys that depend on it. */
static struct xp_frame name_address(struct xp_legacy_images *images, const struct file_context *context,
				    struct xp_legacy_image *image, uint64_t address, struct xp_row_key *key)
{
	struct xp_place place;
	const struct xp_frame frame = xp_legacy_frame(images, image, context->file->is_kernel, address, &place);

	key->of[XP_KEY_IMAGE] = frame.image;
	key->of[XP_KEY_SYMBOL] = frame.symbol;
	key->of[XP_KEY_MODE] = frame.layer;
	if (xp_query_has(images->query, XP_KEY_LINE) && (place.address || place.function)) {
		key->of[XP_KEY_LINE] = xp_legacy_line(images, image, place.address);
		place.function_line = xp_legacy_line(images, image, place.function);
	}
	if (frame.symbol && xp_query_wants_code(images->query, images->profile, frame.symbol))
		key->of[XP_KEY_CODE] = xp_legacy_code(images, image, frame, place);
	if (xp_query_has(images->query, XP_KEY_ADDRESS))
		key->of[XP_KEY_ADDRESS] =
			xp_profile_add_address(images->profile, place.address + context->name->anon_start);
	if (xp_query_has(images->query, XP_KEY_PLACE)) {
		place.address += context->name->anon_start;
		place.function += context->name->anon_start;
		key->of[XP_KEY_PLACE] = xp_profile_add_place(images->profile, place);
	}
	return frame;
}

static bool is_wanted(const struct xp_legacy_rows *rows, const struct file_context *context,
		      const struct xp_legacy_count *count)
{
	return count->samples && xp_domain_filter_accepts(&rows->domains, context->domain->id, NULL);
}

/* The frames are innermost first. False if out of memory. */
static bool add_to_row(struct xp_legacy_rows *rows, struct xp_row_key key, const struct xp_frame *frames, size_t depth,
		       uint64_t samples)
{
	const struct xp_query *query = rows->images.query;

	if (xp_query_has(query, XP_KEY_STACK)) {
		key.of[XP_KEY_STACK] = xp_add_plain_stack(&rows->images.profile->stacks, frames, depth);
		if (key.of[XP_KEY_STACK] == XP_NONE)
			return false;
	}
	if (!xp_filter_accepts_context(query->filter, rows->images.profile, &key) ||
	    !xp_filter_accepts_symbol(query->filter, rows->images.profile, key.of[XP_KEY_SYMBOL]))
		return true;
	/* Events are always kept apart. */
	xp_keep_keys(&key, query->keys | XP_KEY_BIT(XP_KEY_EVENT));
	return xp_add_to_row_of(&rows->images.profile->rows, &key, samples) != XP_NONE;
}

static bool add_samples(struct xp_legacy_rows *rows, const struct file_context *context,
			const struct xp_legacy_count *count)
{
	struct xp_profile *profile = rows->images.profile;
	struct xp_legacy_image *image = xp_legacy_image(&rows->images, context->name->image, context->file->mtime);

	if (!image)
		return false;

	struct xp_row_key key = context->key;
	const struct xp_frame frame = name_address(&rows->images, context, image, count->key, &key);
	const uint32_t event = key.of[XP_KEY_EVENT];

	profile->total.stored += count->samples;
	if (!is_wanted(rows, context, count))
		return true;
	profile->events.items[event].busy += count->samples;
	/* A domain's figures are of the first event alone. */
	if (event == 0) {
		context->domain->samples[frame.layer] += count->samples;
		if (frame.symbol)
			context->domain->named[frame.layer] += count->samples;
	}
	return add_to_row(rows, key, &frame, 1, count->samples);
}

/* An arc is no sample, and so adds to no total. */
static bool add_arc(struct xp_legacy_rows *rows, const struct file_context *context,
		    const struct xp_legacy_count *count)
{
	struct xp_legacy_images *images = &rows->images;
	const uint64_t callee_key = count->key & UINT32_MAX;
	const uint64_t caller_key = count->key >> 32;
	struct xp_row_key key = context->key;
	struct xp_frame frames[2];
	const struct xp_legacy_image *callee = xp_legacy_image(images, context->name->callee, 0);

	if (!callee)
		return false;
	frames[0] = xp_legacy_frame(images, callee, context->file->callee_is_kernel, callee_key, NULL);

	struct xp_legacy_image *caller = xp_legacy_image(images, context->name->image, context->file->mtime);

	if (!caller)
		return false;
	frames[1] = name_address(images, context, caller, caller_key, &key);

	/* OProfile's opreport loses these arcs, and ours is to print the same. */
	if (context->file->is_kernel && xp_legacy_is_first_function(caller, caller_key)) {
		xp_notifyf(&images->query->notifier, XP_NOTICE(OPROFILE_LIMIT, .subject = context->name->image),
			   "As in OProfile 0.9.9, the calls made by the first function of %s are left out.",
			   context->name->image);
		return true;
	}
	if (!is_wanted(rows, context, count))
		return true;
	return add_to_row(rows, key, frames, XP_COUNT(frames), count->samples);
}

bool xp_legacy_rows_add(struct xp_legacy_rows *rows, const struct xp_legacy_name *name,
			const struct xp_legacy_file *file)
{
	struct file_context context = {.name = name, .file = file};

	if (!begin_file(&rows->images, &context))
		return false;
	xp_each (count, &file->counts) {
		const bool added =
			xp_legacy_has_arcs(name) ? add_arc(rows, &context, count) : add_samples(rows, &context, count);

		if (!added)
			return false;
	}
	return true;
}
