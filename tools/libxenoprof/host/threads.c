// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps each thread as a list of its names. A new thread has the name of the one that made it. */
#include "host/threads.h"

/* A damaged recording can make a thread its own maker. */
enum { MAX_MAKERS = 4096 };

/* A thread. In the recorder's domain, the process is a pid; in a guest, it is the recorder's number for it. */
struct key {
	uint64_t is_guests, domain, process, tid;
};

/* A thread was made, or was given a name. */
struct naming {
	uint64_t time;
	uint32_t maker; /* its tid; or 0 */
	uint32_t name;	/* otherwise, an index in the names */
};

/* The history of one key. */
struct xp_thread {
	XP_VECTOR(struct naming) namings; /* by time */
};

static bool add_naming(struct xp_thread *thread, struct naming naming)
{
	struct naming *slot = xp_push(&thread->namings);

	if (!slot)
		return false;
	for (; slot > thread->namings.items && slot[-1].time > naming.time; slot--)
		*slot = slot[-1];
	*slot = naming;
	return true;
}

bool xp_threads_apply(struct xp_threads *threads, const struct xp_fact *fact)
{
	const struct key key = {
		.is_guests = fact->kind == XP_FACT_GUEST_THREAD,
		.domain = fact->thread.domain,
		.process = fact->thread.process,
		.tid = fact->thread.tid,
	};
	const char *name = xp_fact_text(fact, XP_FACT_TEXT);
	const struct naming naming = {
		.time = fact->thread.time,
		.maker = (uint32_t)fact->thread.maker,
		.name = xp_intern(&threads->names, name, strlen(name)),
	};
	const uint32_t index = xp_intern(&threads->keys, &key, sizeof(key));

	if (naming.name == XP_NONE || index == XP_NONE || !xp_resize(&threads->items, threads->keys.entries.count))
		return false;
	return add_naming(&threads->items.items[index], naming);
}

/* The last one until that time, or NULL. */
static const struct naming *find_naming(const struct xp_threads *threads, const struct key *key, uint64_t time,
					struct xp_span *span)
{
	const uint32_t index = xp_intern_find(&threads->keys, key, sizeof(*key));

	if (index >= threads->items.count)
		return NULL;

	const struct xp_thread *thread = &threads->items.items[index];
	const size_t count = xp_count_up_to(&thread->namings, time, time);

	if (count < thread->namings.count)
		xp_span_split(span, time, thread->namings.items[count].time);
	if (!count)
		return NULL;
	xp_span_split(span, time, thread->namings.items[count - 1].time);
	return &thread->namings.items[count - 1];
}

const char *xp_thread_name(const struct xp_threads *threads, const struct xp_processes *processes,
			   const struct xp_site *site, uint64_t time, struct xp_span *span)
{
	struct key key = {.process = site->pid, .tid = site->tid};

	if (!(site->flags & XP_HAS_TASK))
		key = (struct key){
			.is_guests = true, .domain = site->domain, .process = site->page_table, .tid = site->tid};
	else if (xp_processes_are_lost(processes, time, span))
		return NULL;

	const struct naming *naming = find_naming(threads, &key, time, span);

	for (unsigned int i = 0; naming && naming->maker && i < MAX_MAKERS; i++) {
		if (naming->maker == site->pid)
			return xp_process_name(processes, site->pid, naming->time, &XP_ALWAYS);
		key.tid = naming->maker;
		naming = find_naming(threads, &key, naming->time, &XP_ALWAYS);
	}
	return naming && !naming->maker ? xp_interned_key(&threads->names, naming->name) : NULL;
}

void xp_threads_free(struct xp_threads *threads)
{
	xp_each (thread, &threads->items)
		free(thread->namings.items);
	free(threads->items.items);
	xp_interner_free(&threads->keys);
	xp_interner_free(&threads->names);
}
