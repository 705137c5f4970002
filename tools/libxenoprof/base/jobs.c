// SPDX-License-Identifier: GPL-2.0-or-later
/* Shares jobs out among threads. The caller prepares some too, whenever the next is not ready to be finished. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "base/jobs.h"
#include "base/memory.h"

enum { STACK_SIZE = 512 << 10 };

enum slot_state { SLOT_UNREADY, SLOT_READY, SLOT_OUT_OF_MEMORY };

/* The state of one call. */
struct pool {
	const struct xp_jobs *jobs;
	unsigned int nr_slots;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t slot_is_ready, slot_is_free;
	size_t nr_begun, nr_finished;
	bool is_over;
	enum slot_state slots[XP_MAX_SLOTS];
};

static bool can_begin(const struct pool *pool)
{
	return pool->nr_begun < pool->jobs->count && pool->nr_begun - pool->nr_finished < pool->nr_slots;
}

/* With the lock held, which it drops meanwhile. */
static void prepare_next(struct pool *pool)
{
	const size_t job = pool->nr_begun++;
	const unsigned int slot = job % pool->nr_slots;

	pthread_mutex_unlock(&pool->lock);
	pool->jobs->prepare(pool->jobs->context, job, slot);
	pthread_mutex_lock(&pool->lock);
	pool->slots[slot] = xp_out_of_memory() ? SLOT_OUT_OF_MEMORY : SLOT_READY;
	pthread_cond_signal(&pool->slot_is_ready);
}

static void *help(void *context)
{
	struct pool *pool = context;

	pthread_mutex_lock(&pool->lock);
	while (!pool->is_over) {
		if (can_begin(pool))
			prepare_next(pool);
		else
			pthread_cond_wait(&pool->slot_is_free, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/* With the lock held, likewise. */
static bool finish_next(struct pool *pool)
{
	const size_t job = pool->nr_finished;
	const unsigned int slot = job % pool->nr_slots;

	while (pool->slots[slot] == SLOT_UNREADY) {
		if (can_begin(pool))
			prepare_next(pool);
		else
			pthread_cond_wait(&pool->slot_is_ready, &pool->lock);
	}
	if (pool->slots[slot] == SLOT_OUT_OF_MEMORY) {
		xp_mark_out_of_memory();
		return false;
	}
	pthread_mutex_unlock(&pool->lock);

	const bool ok = !pool->jobs->finish || pool->jobs->finish(pool->jobs->context, job, slot);

	pthread_mutex_lock(&pool->lock);
	pool->slots[slot] = SLOT_UNREADY;
	pool->nr_finished++;
	pthread_cond_signal(&pool->slot_is_free);
	return ok;
}

static unsigned int count_helpers(const struct xp_jobs *jobs)
{
	cpu_set_t allowed;

	if (jobs->is_small || jobs->count < 2 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	return (unsigned int)MIN(MIN((size_t)CPU_COUNT(&allowed), jobs->count), XP_MAX_THREADS) - 1;
}

/* Returns how many have started. They take no signal, since those are the program's. */
static unsigned int start_helpers(struct pool *pool, pthread_t *helpers, unsigned int wanted)
{
	unsigned int count = 0;
	pthread_attr_t attributes;
	sigset_t all, before;

	if (!wanted || pthread_attr_init(&attributes))
		return 0;
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (count < wanted && !pthread_create(&helpers[count], &attributes, help, pool))
		count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return count;
}

bool xp_run_jobs(const struct xp_jobs *jobs)
{
	const unsigned int wanted = count_helpers(jobs);
	struct pool pool = {
		.jobs = jobs,
		.nr_slots = wanted ? wanted + 1 + XP_MAX_SLOTS - XP_MAX_THREADS : 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.slot_is_ready = PTHREAD_COND_INITIALIZER,
		.slot_is_free = PTHREAD_COND_INITIALIZER,
	};
	pthread_t helpers[XP_MAX_THREADS];
	unsigned int nr_helpers = start_helpers(&pool, helpers, wanted);
	bool ok = true;

	pthread_mutex_lock(&pool.lock);
	while (ok && pool.nr_finished < jobs->count)
		ok = finish_next(&pool);
	pool.is_over = true;
	pthread_cond_broadcast(&pool.slot_is_free);
	pthread_mutex_unlock(&pool.lock);

	while (nr_helpers)
		pthread_join(helpers[--nr_helpers], NULL);
	return ok;
}
