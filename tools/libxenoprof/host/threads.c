// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps each thread as a list of its names. A new thread has the name of the one that made it. */
#include "host/by_time.h"
#include "host/threads.h"

/* A thread. In the recorder's domain, the process is a pid; in a guest, it is the recorder's number for it. */
struct key {
	uint64_t is_guests, domain, process, tid;
};

/* A thread was made, or was given a name. */
struct naming {
	uint64_t time;
	uint32_t maker;	  /* its tid, or 0. Once it is settled, only the process's first thread is one. */
	uint32_t name;	  /* otherwise, an index in the names; or XP_NONE */
	uint64_t made_at; /* when the maker's name is wanted */
};

/* The history of one key. */
struct xp_thread {
	XP_VECTOR(struct naming) namings; /* by time */
};

bool xp_threads_add(struct xp_threads *threads, const struct xp_fact *fact)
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
		.made_at = fact->thread.time,
	};
	const uint32_t index = xp_intern(&threads->keys, &key, sizeof(key));

	if (naming.name == XP_NONE || index == XP_NONE || !xp_resize(&threads->items, threads->keys.entries.count))
		return false;

	struct naming *slot = xp_push(&threads->items.items[index].namings);

	if (slot)
		*slot = naming;
	return slot;
}

/* The last one until that time, or NULL. */
static struct naming *find_naming(const struct xp_threads *threads, const struct key *key, uint64_t time,
				  struct xp_span *span)
{
	const uint32_t index = xp_intern_find(&threads->keys, key, sizeof(*key));

	if (index >= threads->items.count)
		return NULL;

	const struct xp_thread *thread = &threads->items.items[index];
	const size_t count = xp_count_by_time(&thread->namings, time, time, span);

	return count ? &thread->namings.items[count - 1] : NULL;
}

static bool is_settled(const struct naming *naming, const struct key *key)
{
	return !naming->maker || naming->maker == key->process;
}

/* Those on the way back through a thread's makers. */
struct chain {
	XP_VECTOR(struct naming *) namings;
};

/* All of them get the name of the first. Each is nameless meanwhile, which ends the loop of a damaged recording. */
static void inherit_name(const struct xp_threads *threads, struct key key, struct naming *naming, struct chain *chain)
{
	chain->namings.count = 0;
	while (naming && !is_settled(naming, &key)) {
		struct naming **slot = xp_push(&chain->namings);

		key.tid = naming->maker;
		naming->maker = 0;
		naming->name = XP_NONE;
		if (!slot)
			return;
		*slot = naming;
		naming = find_naming(threads, &key, naming->time, &XP_ALWAYS);
	}
	if (!naming)
		return;
	xp_each (heir, &chain->namings) {
		(*heir)->maker = naming->maker;
		(*heir)->name = naming->name;
		(*heir)->made_at = naming->made_at;
	}
}

void xp_threads_settle(struct xp_threads *threads)
{
	struct chain chain = {0};

	xp_each (thread, &threads->items)
		xp_sort_in(&thread->namings, time, 0);
	xp_each (thread, &threads->items) {
		const struct key *key = xp_interned_key(&threads->keys, (uint32_t)(thread - threads->items.items));

		xp_each (naming, &thread->namings)
			inherit_name(threads, *key, naming, &chain);
	}
	free((void *)chain.namings.items);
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

	if (naming && naming->maker)
		return xp_process_name(processes, naming->maker, naming->made_at, &XP_ALWAYS);
	return naming && naming->name != XP_NONE ? xp_interned_key(&threads->names, naming->name) : NULL;
}

void xp_threads_free(struct xp_threads *threads)
{
	xp_each (thread, &threads->items)
		free(thread->namings.items);
	free(threads->items.items);
	xp_interner_free(&threads->keys);
	xp_interner_free(&threads->names);
}
