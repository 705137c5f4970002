/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rows of a profile. There may be millions, so each keeps only the numbers of three parts of its key, which many
 * rows share: the context (such as the domain and the process), the code at the PC, and the stack.
 */
#ifndef XP_ANALYSIS_ROWS_H
#define XP_ANALYSIS_ROWS_H

#include "base/base.h"

/* What samples can be told apart by. Those up to XP_KEY_HYPERCALL are the ones that users name. */
enum xp_key {
	XP_KEY_DOMAIN,
	XP_KEY_VCPU,
	XP_KEY_CPU,
	XP_KEY_MODE,
	XP_KEY_PROCESS,
	XP_KEY_IMAGE,
	XP_KEY_SYMBOL,
	XP_KEY_LINE,
	XP_KEY_EVENT, /* an index into the profile's events */
	XP_KEY_PID,
	XP_KEY_TID,
	XP_KEY_SERVED,	  /* the domain that the work was for */
	XP_KEY_ADDRESS,	  /* for xp_profile_place(), which has only an address; or 0 */
	XP_KEY_HYPERCALL, /* a name; XP_NONE if it is known to be in none */
	XP_KEY_PROGRAM,
	XP_KEY_THREAD_NAME,
	XP_KEY_INLINED, /* 1 for a function that is, in a call graph */
	XP_KEY_CODE,	/* what a query's hook has made of the function, or 0 */
	XP_KEY_STACK,	/* for xp_get_stack() */
	XP_KEY_PLACE,	/* for xp_profile_place(), or 0 */
	XP_NR_KEYS,
};

#define XP_NR_NAMED_KEYS (XP_KEY_HYPERCALL + 1)
#define XP_KEY_BIT(key) (1U << (key))

/* The value of each key. Names are numbers among the profile's strings. A key that was not asked for is 0. */
struct xp_row_key {
	uint32_t of[XP_NR_KEYS];
};

/* The samples that have one value of each key. It is a copy, made when it is asked for. */
struct xp_row {
	struct xp_row_key key;
	uint64_t samples;
	uint64_t late;	/* of those, the ticks that came late */
	uint64_t total; /* in a call graph of totals: with the samples of all that it calls */
	uint32_t id;	/* its number before the rows were sorted, which is the one that a query's hook is given */
};

/* Set all others to 0. */
static inline void xp_keep_keys(struct xp_row_key *key, unsigned int bits)
{
	for (unsigned int each = 0; each < XP_NR_KEYS; each++)
		if (!(bits & XP_KEY_BIT(each)))
			key->of[each] = 0;
}

static inline bool xp_is_domain_key(enum xp_key key)
{
	return key == XP_KEY_DOMAIN || key == XP_KEY_SERVED;
}

static inline bool xp_is_task_id(enum xp_key key)
{
	return key == XP_KEY_PID || key == XP_KEY_TID;
}

/* Whether the key is a pid or a tid, and the row's is not known. */
static inline bool xp_is_unknown_id(const struct xp_row *row, enum xp_key key)
{
	return xp_is_task_id(key) && row->key.of[key] == XP_NONE;
}

/* The keys that are of a row's code. All others but the stack are of its context. */
#define XP_CODE_KEYS \
	(XP_KEY_BIT(XP_KEY_MODE) | XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE) | \
	 XP_KEY_BIT(XP_KEY_ADDRESS) | XP_KEY_BIT(XP_KEY_INLINED) | XP_KEY_BIT(XP_KEY_CODE) | XP_KEY_BIT(XP_KEY_PLACE))

/* A row's key, by the numbers of its parts. */
struct xp_row_parts {
	uint32_t context, code, stack;
};

/* A row as it is kept. */
struct xp_packed_row {
	struct xp_row_parts parts;
	uint64_t samples;
} __attribute__((packed, aligned(4)));

/* All zero is empty. Rows are added first, and then sorted. */
struct xp_rows {
	struct xp_interner contexts, codes; /* of struct xp_row_key, with the other keys 0 */
	XP_VECTOR(struct xp_packed_row) by_id;
	XP_VECTOR(uint64_t) late, totals; /* by id; 0 beyond their ends */
	struct xp_slots slots;		  /* until they are sorted */
	uint32_t *ids;			  /* and from then on: in their order */
	size_t count;			  /* of those */
};

/* Each of these gives XP_NONE if out of memory. The first two take their own keys from the whole. */
uint32_t xp_add_context(struct xp_rows *rows, struct xp_row_key key);
uint32_t xp_add_code(struct xp_rows *rows, struct xp_row_key key);
/* Returns the id. */
uint32_t xp_add_to_row(struct xp_rows *rows, struct xp_row_parts parts, uint64_t samples);
uint32_t xp_add_to_row_of(struct xp_rows *rows, const struct xp_row_key *key, uint64_t samples);
/* Where their slots are many, before rows are added to: soon the one, and later the other. */
void xp_prefetch_rows(const struct xp_rows *rows, const struct xp_row_parts *soon, const struct xp_row_parts *later);
void xp_add_late(struct xp_rows *rows, uint32_t id, uint64_t samples);
void xp_add_total(struct xp_rows *rows, uint32_t id, uint64_t samples);
void xp_rows_free(struct xp_rows *rows);

struct xp_row xp_row_by_id(const struct xp_rows *rows, uint32_t id);
/* By its place in the order. It is quickest to ask for each in turn. */
struct xp_row xp_row_at(const struct xp_rows *rows, size_t index);

static inline const struct xp_packed_row *xp_packed_row_at(const struct xp_rows *rows, size_t index)
{
	enum { PREFETCH_DISTANCE = 64 };

	if (index + PREFETCH_DISTANCE < rows->count)
		xp_prefetch(&rows->by_id.items[rows->ids[index + PREFETCH_DISTANCE]]);
	return &rows->by_id.items[rows->ids[index]];
}

static inline const struct xp_row_key *xp_context_of(const struct xp_rows *rows, uint32_t id)
{
	return xp_interned_key(&rows->contexts, rows->by_id.items[id].parts.context);
}

/* A walk over some rows, in their order. */
struct xp_row_walk {
	struct xp_row row;
	size_t next, end;
};

/* For the macros. row is the first member of a walk. */
static inline bool xp_step_to_row(const struct xp_rows *rows, const struct xp_row *row)
{
	struct xp_row_walk *walk = (struct xp_row_walk *)row;

	if (walk->next >= walk->end)
		return false;
	walk->row = xp_row_at(rows, walk->next++);
	return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): name is a name. It points to a copy, which the next step replaces. */
#define xp_each_row_in(name, rows, first, count) \
	for (const struct xp_row *name = &(struct xp_row_walk){.next = (first), .end = (first) + (count)}.row; \
	     xp_step_to_row(rows, name);)
#define xp_each_row(name, rows) xp_each_row_in (name, rows, 0, (rows)->count)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
