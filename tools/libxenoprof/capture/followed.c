// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the processes that the user has named, and keeps track of their children. */
#include "capture/followed.h"

static void set_followed(struct xp_followed *followed, uint32_t pid, bool is_followed)
{
	const uint32_t index = xp_intern(&followed->pids, &pid, sizeof(pid));

	if (index != XP_NONE)
		followed->pids.entries.items[index].value = is_followed;
}

/* 0 if it has gone. */
static uint32_t process_of(const struct xp_followed *followed, uint32_t id)
{
	struct xp_proc_entry task;
	const uint32_t number = xp_proc_find(&followed->proc, id, &task) ? xp_proc_process_of(&task) : 0;

	return number ? xp_proc_own_id(&followed->proc, number) : 0;
}

static bool add_process(struct xp_followed *followed, const char *word, struct xp_error *error)
{
	uint64_t id;

	if (!xp_parse_number(word, 10, INT_MAX, &id) || !id)
		return xp_fail_option(error, XP_OPTION_PIDS, "%s takes the ids of processes, and '%s' is not one",
				      xp_option_name(XP_OPTION_PIDS), word);
	if (!followed->proc.is_usable)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "a process cannot be followed without /proc; mount one for the recorder");

	const uint32_t pid = process_of(followed, (uint32_t)id);

	if (!pid)
		return xp_fail(error, XP_ERROR_NOT_FOUND, "there is no running process %s in this domain; see: ps -e",
			       word);
	if (!xp_follows_all(followed) && xp_is_followed(followed, pid))
		return true;

	uint32_t *slot = xp_push(&followed->named);

	if (!slot)
		return xp_no_memory(error);
	*slot = pid;
	set_followed(followed, pid, true);
	return true;
}

static bool add_list(struct xp_followed *followed, const char *text, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	if (ok && !list.words.count)
		ok = add_process(followed, text, error);
	xp_each (word, &list.words)
		ok = ok && add_process(followed, *word, error);
	xp_list_free(&list);
	return ok;
}

bool xp_followed_open(struct xp_followed *followed, const char *const *lists, struct xp_error *error)
{
	if (lists)
		followed->proc = xp_look_at_proc();
	for (; lists && *lists; lists++)
		if (!add_list(followed, *lists, error))
			return false;
	return true;
}

bool xp_is_followed(const struct xp_followed *followed, uint32_t pid)
{
	if (xp_follows_all(followed))
		return true;

	const uint32_t index = xp_intern_find(&followed->pids, &pid, sizeof(pid));

	return index != XP_NONE && followed->pids.entries.items[index].value;
}

void xp_followed_note_fork(struct xp_followed *followed, uint32_t parent, uint32_t child)
{
	const bool is_parent_followed = xp_is_followed(followed, parent);

	if (is_parent_followed != xp_is_followed(followed, child))
		set_followed(followed, child, is_parent_followed);
}

static void add_threads(const struct xp_followed *followed, uint32_t pid, struct xp_pids *tids)
{
	struct xp_proc_entry process;

	if (!xp_proc_find(&followed->proc, pid, &process))
		return;

	const struct xp_pids numbers = xp_proc_threads(&process);

	xp_each (number, &numbers) {
		const uint32_t tid = xp_proc_own_thread_id(&followed->proc, (uint32_t)*number);
		pid_t *slot = tid ? xp_push(tids) : NULL;

		if (slot)
			*slot = (pid_t)tid;
	}
	free(numbers.items);
}

struct xp_pids xp_followed_threads(const struct xp_followed *followed)
{
	struct xp_pids tids = {0};

	xp_each (pid, &followed->named)
		add_threads(followed, *pid, &tids);
	return tids;
}

bool xp_followed_are_running(struct xp_followed *followed)
{
	struct xp_proc_entry process;

	xp_each (pid, &followed->named) {
		if (xp_is_followed(followed, *pid) && xp_proc_find(&followed->proc, *pid, &process))
			return true;
		*pid = 0;
	}
	return false;
}

void xp_followed_free(struct xp_followed *followed)
{
	free(followed->named.items);
	xp_interner_free(&followed->pids);
}
