// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds up recordings. Each site of a chunk is named once, and again only when a
 * sample falls outside the time for which those names hold.
 */
#include "report/profile.h"

/* What the samples of one site go to. */
struct target {
	struct xp_span span;
	struct xp_row_key key;
	uint32_t row;	 /* for key.of[XP_KEY_CPU] and [XP_KEY_VCPU] as they stand */
	uint32_t domain; /* in the profile, or XP_NONE if it is filtered out */
	bool named;
};

struct loader {
	struct xp_profile *profile;
	const struct xp_query *query;
	struct xp_overrides overrides;
	struct xp_list wanted;
	struct xp_interner rows, domain_ids;
	struct xp_tally tally;
	uint64_t origin;
	XP_VECTOR(struct target) targets;

	/* Of the recording in hand. */
	struct xp_host host;
	struct xp_resolver *resolver;
	uint32_t events[XP_MAX_EVENTS]; /* the profile's index + 1 */
};

uint32_t xp_profile_intern(struct xp_profile *profile, const char *text)
{
	struct xp_buffer safe = {0};

	xp_put_safe(&safe, text ? text : "", "");

	const uint32_t index = safe.failed ? XP_NONE : xp_intern(&profile->strings, xp_buffer_text(&safe), safe.size);

	xp_buffer_free(&safe);
	profile->out_of_memory |= index == XP_NONE;
	return index == XP_NONE ? 0 : index;
}

static void add_notice(void *context, const char *text)
{
	struct xp_profile *profile = context;

	profile->out_of_memory |= xp_intern(&profile->notices, text, strlen(text)) == XP_NONE;
}

void xp_profile_notice(struct xp_profile *profile, const char *format, ...)
{
	struct xp_error line;
	va_list arguments;

	va_start(arguments, format);
	xp_set_error_v(&line, format, arguments);
	va_end(arguments);
	add_notice(profile, line.message);
}

void xp_profile_tell(const struct xp_profile *profile, const struct xp_listener *listener)
{
	for (uint32_t i = 0; i < profile->notices.entries.count; i++)
		xp_notify(listener, "%s", (const char *)xp_interned_key(&profile->notices, i));
}

static int compare_domains(const void *a, const void *b)
{
	return XP_ORDER(((const struct xp_profile_domain *)a)->id, ((const struct xp_profile_domain *)b)->id);
}

const struct xp_profile_domain *xp_profile_domain(const struct xp_profile *profile, uint32_t id)
{
	const struct xp_profile_domain key = {.id = (uint16_t)id};

	return profile->domains.count
		       ? bsearch(&key, profile->domains.items, profile->domains.count, sizeof(key), compare_domains)
		       : NULL;
}

static uint32_t domain_index(struct loader *loader, uint16_t id)
{
	struct xp_profile *profile = loader->profile;
	const uint32_t index = xp_intern(&loader->domain_ids, &id, sizeof(id));

	if (index == XP_NONE || (index == profile->domains.count && !xp_push(&profile->domains))) {
		profile->out_of_memory = true;
		return XP_NONE;
	}
	profile->domains.items[index].id = id;
	return index;
}

static bool is_wanted(const struct loader *loader, uint16_t id)
{
	const struct xp_host_domain *domain = xp_host_domain(&loader->host, id);

	xp_each (word, &loader->wanted.words)
		if (xp_domain_matches(*word, id, domain ? domain->name : NULL))
			return true;
	return !loader->wanted.words.count;
}

/* Recordings of one session directory share an event if it was set up alike. */
static uint32_t event_index(struct loader *loader, uint8_t id)
{
	struct xp_profile *profile = loader->profile;
	struct xp_host_event event = loader->host.events[id];

	if (loader->events[id])
		return loader->events[id] - 1;

	const uint32_t name = xp_profile_intern(profile, *event.name ? event.name : "samples");

	snprintf(event.name, sizeof(event.name), "%s", xp_profile_string(profile, name));
	for (uint32_t i = 0; i < profile->events.count && !loader->events[id]; i++) {
		const struct xp_host_event *known = &profile->events.items[i].event;
		bool taken = false;

		for (size_t other = 0; other < XP_MAX_EVENTS; other++)
			taken |= loader->events[other] == i + 1;
		if (!taken && known->period == event.period && known->modes == event.modes &&
		    !strcmp(known->name, event.name))
			loader->events[id] = i + 1;
	}
	if (loader->events[id])
		return loader->events[id] - 1;

	struct xp_profile_event *added = xp_push(&profile->events);

	profile->out_of_memory |= !added;
	if (!added)
		return 0;
	added->event = event;
	loader->events[id] = (uint32_t)profile->events.count;
	return loader->events[id] - 1;
}

static uint32_t name_stack(struct loader *loader, const struct xp_site *site, uint64_t time, struct xp_span *span)
{
	struct xp_frame frames[XP_MAX_FRAMES + 1];
	size_t depth = 0;

	for (; depth < site->nr_frames; depth++)
		frames[depth] = xp_resolve(loader->resolver, site, (unsigned int)depth, time, span);
	if ((site->flags & (XP_STACK_CUT | XP_STACK_UNJOINED)) && depth && !frames[depth - 1].is_gap)
		frames[depth++] = (struct xp_frame){.is_gap = true};

	const uint32_t index = xp_intern(&loader->profile->stacks, frames, depth * sizeof(*frames));

	loader->profile->out_of_memory |= index == XP_NONE;
	return index;
}

static uint32_t last_place(struct loader *loader)
{
	const struct xp_place place = xp_resolved_place(loader->resolver);
	const uint32_t index = xp_intern(&loader->profile->places, &place, sizeof(place));

	loader->profile->out_of_memory |= index == XP_NONE;
	return index;
}

static void name_task(struct loader *loader, const struct xp_site *site, uint64_t time, struct target *target)
{
	const struct xp_processes *processes = &loader->host.processes;
	const unsigned int keys = loader->query->keys;
	uint32_t *of = target->key.of;

	of[XP_KEY_PID] = site->pid;
	of[XP_KEY_TID] = site->tid;
	if (keys & XP_KEY_BIT(XP_KEY_PROCESS))
		of[XP_KEY_PROCESS] = xp_profile_intern(
			loader->profile,
			site->pid ? xp_process_name(processes, site->pid, time, &target->span) : "swapper");
	if (keys & XP_KEY_BIT(XP_KEY_PROGRAM)) {
		const uint32_t file = xp_process_program(processes, site->pid, time, &target->span);

		of[XP_KEY_PROGRAM] =
			file == XP_NONE ? 0 : xp_profile_intern(loader->profile, xp_file_path(processes, file));
	}
}

static void name_site(struct loader *loader, const struct xp_site *site, uint64_t time, struct target *target)
{
	unsigned int keys = loader->query->keys | XP_KEY_BIT(XP_KEY_EVENT);
	uint32_t *of = target->key.of;

	*target = (struct target){.span = XP_ALWAYS, .row = XP_NONE, .domain = XP_NONE, .named = true};
	of[XP_KEY_EVENT] = event_index(loader, site->event);
	if (site->mode == XENOPROF_MODE_IDLE)
		return;

	const uint32_t domain = domain_index(loader, site->domain);

	if (!is_wanted(loader, site->domain))
		return;
	target->domain = domain;
	of[XP_KEY_DOMAIN] = site->domain;
	of[XP_KEY_MODE] = site->mode;
	if (site->flags & XP_HAS_TASK)
		name_task(loader, site, time, target);
	if (keys & (XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL))) {
		const struct xp_frame leaf = xp_resolve(loader->resolver, site, 0, time, &target->span);

		of[XP_KEY_IMAGE] = leaf.image;
		of[XP_KEY_SYMBOL] = leaf.symbol;
		if (keys & XP_KEY_BIT(XP_KEY_PLACE))
			of[XP_KEY_PLACE] = last_place(loader);
		if (!leaf.image && loader->query->unknown_by_mode && (keys & XP_KEY_BIT(XP_KEY_IMAGE)))
			keys |= XP_KEY_BIT(XP_KEY_MODE);
	}
	if (keys & XP_KEY_BIT(XP_KEY_STACK))
		of[XP_KEY_STACK] = name_stack(loader, site, time, &target->span);

	for (unsigned int key = 0; key < XP_NR_KEYS; key++)
		if (!(keys & XP_KEY_BIT(key)))
			of[key] = 0;
}

static bool find_row(struct loader *loader, const struct xp_sample *sample, struct target *target)
{
	const uint32_t cpu = loader->query->keys & XP_KEY_BIT(XP_KEY_CPU) ? sample->cpu : 0;
	const uint32_t vcpu = loader->query->keys & XP_KEY_BIT(XP_KEY_VCPU) ? sample->vcpu : 0;
	uint32_t *of = target->key.of;

	if (target->row == XP_NONE || of[XP_KEY_CPU] != cpu || of[XP_KEY_VCPU] != vcpu) {
		of[XP_KEY_CPU] = cpu;
		of[XP_KEY_VCPU] = vcpu;
		target->row = xp_intern(&loader->rows, &target->key, sizeof(target->key));
	}
	return target->row != XP_NONE;
}

static void tally_stack(struct xp_tally *tally, const struct xp_site *site)
{
	tally->stacks += site->nr_frames > 1;
	tally->cut += !!(site->flags & XP_STACK_CUT);
	tally->unjoined += !!(site->flags & XP_STACK_UNJOINED);
	tally->guessed += !!(site->flags & XP_STACK_GUESSED);
}

static bool add_batch(struct loader *loader, const struct xp_batch *batch, uint64_t from, uint64_t until)
{
	struct xp_profile *profile = loader->profile;

	for (loader->targets.count = 0; loader->targets.count < batch->site_offsets.count;)
		if (!xp_push(&loader->targets))
			return false;

	xp_each (sample, &batch->samples) {
		const struct xp_site *site = xp_batch_site(batch, sample->site);
		struct target *target = &loader->targets.items[sample->site];

		if (sample->time < from || (sample->time >= until && until != XP_FOREVER))
			continue;
		if (!target->named || sample->time < target->span.from || sample->time > target->span.last)
			name_site(loader, site, sample->time, target);
		if (profile->out_of_memory)
			return false;

		const uint32_t event = target->key.of[XP_KEY_EVENT];

		loader->tally.in_time++;
		profile->events.items[event].idle += site->mode == XENOPROF_MODE_IDLE;
		if (target->domain == XP_NONE)
			continue;
		if (!find_row(loader, sample, target))
			return false;
		loader->rows.entries.items[target->row].value++;
		profile->events.items[event].busy++;
		profile->domains.items[target->domain].samples[site->mode] += !event;
		tally_stack(&loader->tally, site);
	}
	return true;
}

static void add_counts(struct xp_counts *sum, const struct xp_counts *counts)
{
	sum->taken += counts->taken;
	sum->stored += counts->stored;
	sum->lost += counts->lost;
	sum->missed += counts->missed;
	sum->filtered += counts->filtered;
	sum->sampling_ns += counts->sampling_ns;
	sum->throttled_ns += counts->throttled_ns;
}

static void add_host(struct loader *loader, const struct xp_reader_summary *summary)
{
	struct xp_profile *profile = loader->profile;
	const struct xp_host *host = &loader->host;
	struct xp_counts sum = {0};
	uint64_t duration = 0;

	xp_each (known, &host->domains) {
		const uint32_t index = domain_index(loader, known->id);

		if (index == XP_NONE)
			return;
		profile->domains.items[index].name = xp_profile_intern(profile, known->name);
		profile->domains.items[index].role = known->role;
		profile->domains.items[index].type = known->type;
	}
	for (size_t cpu = 0; cpu < host->cpus.count; cpu++) {
		if (cpu == profile->cpus.count && !xp_push(&profile->cpus)) {
			profile->out_of_memory = true;
			return;
		}
		profile->cpus.items[cpu].cpu = cpu;
		add_counts(&profile->cpus.items[cpu], &host->cpus.items[cpu]);
		add_counts(&sum, &host->cpus.items[cpu]);
		duration = MAX(duration, host->cpus.items[cpu].sampling_ns);
	}

	/* Without final counts, all that is known to have been taken is what is here. */
	sum.stored = summary->stored;
	if (!summary->settled)
		sum.taken = sum.stored + sum.lost;
	add_counts(&profile->total, &sum);
	profile->duration_ns += duration;
	profile->settled &= summary->settled;
	profile->has_stacks |= host->depth != 0;
	profile->is_ia64 = host->flags & XP_HOST_IA64;
	profile->source = xp_profile_intern(profile, host->source);
	profile->cpu_model = xp_profile_intern(profile, host->cpu_model);
	profile->cpu_khz = host->cpu_khz;
	profile->separate = host->separate;
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
	return a + MIN(b, XP_FOREVER - a);
}

static bool add_samples(struct loader *loader, struct xp_reader *reader, struct xp_error *error)
{
	const struct xp_batch *batch;

	if (loader->origin == XP_FOREVER)
		loader->origin = xp_reader_summary(reader)->first_time;

	const uint64_t from = loader->query->from ? saturating_sum(loader->origin, loader->query->from) : 0;
	const uint64_t until = saturating_sum(loader->origin, loader->query->until);

	memset(loader->events, 0, sizeof(loader->events));
	for (unsigned int id = 0; id < loader->host.nr_events; id++)
		event_index(loader, (uint8_t)id);
	while (xp_reader_next(reader, from, until, &batch, error)) {
		if (!batch)
			return true;
		if (!add_batch(loader, batch, from, until))
			return xp_no_memory(error);
	}
	return false;
}

static bool add_recording(struct loader *loader, const char *path, struct xp_error *error)
{
	const struct xp_listener listener = {add_notice, loader->profile};
	const struct xp_reader_visitor visitor = xp_host_visitor(&loader->host);
	struct xp_reader *reader = xp_reader_open(path, &visitor, &listener, error);

	loader->resolver =
		reader ? xp_resolver_new(loader->profile, loader->query, &loader->host, &loader->overrides) : NULL;

	const bool ok = reader && (loader->resolver || xp_no_memory(error)) && add_samples(loader, reader, error);

	if (ok) {
		add_host(loader, xp_reader_summary(reader));
		xp_note_recording(loader->profile, &loader->host, xp_reader_summary(reader), path);
	}
	xp_resolver_free(loader->resolver);
	xp_reader_close(reader);
	xp_host_free(&loader->host);
	return ok;
}

static bool check_domain(const struct loader *loader, const char *wanted, struct xp_error *error)
{
	struct xp_profile *profile = loader->profile;
	const uint32_t name = xp_profile_intern(profile, wanted);
	struct xp_buffer known = {0};
	bool found = false;

	xp_each (domain, &profile->domains) {
		found |= xp_domain_matches(wanted, domain->id, domain->name == name ? wanted : NULL);
		xp_put_format(&known, "%s%u%s%s", known.size ? ", " : "", domain->id, domain->name ? " " : "",
			      xp_profile_string(profile, domain->name));
	}
	if (!found)
		xp_set_error(error, "the recording has no domain '%s'. It has: %s", wanted,
			     known.size ? xp_buffer_text(&known) : "none");
	xp_buffer_free(&known);
	return found;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	static const enum xp_key names[] = {XP_KEY_IMAGE, XP_KEY_SYMBOL, XP_KEY_PROCESS};
	const struct xp_row *a = left, *b = right;
	int order = XP_ORDER(a->key.of[XP_KEY_EVENT], b->key.of[XP_KEY_EVENT]);

	if (!order)
		order = XP_ORDER(b->samples, a->samples);
	for (size_t i = 0; !order && i <= XP_KEY_MODE; i++)
		order = XP_ORDER(a->key.of[i], b->key.of[i]);
	for (size_t i = 0; !order && i < XP_COUNT(names); i++)
		order = strcmp(xp_profile_string(context, a->key.of[names[i]]),
			       xp_profile_string(context, b->key.of[names[i]]));
	return order ? order : memcmp(&a->key, &b->key, sizeof(a->key));
}

static bool finish(struct loader *loader, struct xp_error *error)
{
	struct xp_profile *profile = loader->profile;

	xp_sort(&profile->domains, compare_domains);
	xp_each (word, &loader->wanted.words)
		if (!check_domain(loader, *word, error))
			return false;
	xp_each (kernel, &loader->overrides.kernels)
		if (!check_domain(loader, kernel->domain, error))
			return false;

	for (uint32_t i = 0; i < loader->rows.entries.count; i++) {
		struct xp_row *row = xp_push(&profile->rows);

		if (!row)
			return xp_no_memory(error);
		*row = (struct xp_row){*(const struct xp_row_key *)xp_interned_key(&loader->rows, i),
				       loader->rows.entries.items[i].value};
	}
	if (profile->rows.count)
		qsort_r(profile->rows.items, profile->rows.count, sizeof(struct xp_row), compare_rows, profile);
	profile->has_stacks |= loader->tally.stacks != 0;
	xp_note_totals(profile, loader->query, &loader->tally);
	return !profile->out_of_memory || xp_no_memory(error);
}

bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error)
{
	struct loader *loader = calloc(1, sizeof(*loader));
	struct xp_paths paths = {0};

	*profile = (struct xp_profile){.settled = true};
	xp_profile_intern(profile, "");
	if (!loader || profile->out_of_memory) {
		free(loader);
		return xp_no_memory(error);
	}
	loader->profile = profile;
	loader->query = query;
	loader->origin = XP_FOREVER;

	bool ok = (xp_list_split(&loader->wanted, query->domains) || xp_no_memory(error)) &&
		  xp_find_recordings(query->input, &paths, error) &&
		  xp_overrides_load(&loader->overrides, &query->images, error);

	/* One unreadable recording must not hide the others of a session. */
	for (size_t i = 0, failures = 0; ok && i < paths.names.count; i++)
		if (!add_recording(loader, paths.names.items[i], error)) {
			ok = !profile->out_of_memory && ++failures < paths.names.count;
			xp_profile_notice(profile, "Skipped: %s", error->message);
			profile->settled = false;
		}
	ok = ok && finish(loader, error);

	xp_paths_free(&paths);
	xp_overrides_free(&loader->overrides);
	xp_list_free(&loader->wanted);
	xp_interner_free(&loader->rows);
	xp_interner_free(&loader->domain_ids);
	free(loader->targets.items);
	free(loader);
	return ok;
}

void xp_profile_free(struct xp_profile *profile)
{
	xp_interner_free(&profile->strings);
	xp_interner_free(&profile->stacks);
	xp_interner_free(&profile->places);
	xp_interner_free(&profile->notices);
	free(profile->rows.items);
	free(profile->events.items);
	free(profile->domains.items);
	free(profile->cpus.items);
}
