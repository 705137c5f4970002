// SPDX-License-Identifier: GPL-2.0-or-later
/* Orders notices, and makes one note of all that are of one kind. */
#include "output/empty_notices.h"
#include "output/notes.h"
#include "output/notices.h"

enum { MAX_KINDS = 5, MAX_LISTED = 3 };

#define MORE_NOTES "%u more notes are left out. To see them, add --notes all."
#define ONE_MORE_NOTE "1 more note is left out. To see it, add --notes all."

/* The first comes first. */
enum rank { RANK_EMPTY, RANK_FIGURES, RANK_MISLEADING, RANK_NAMES, RANK_INFO };

/* A notice, and its place among the notes. */
struct note {
	struct xp_raw_notice notice;
	enum rank rank;
	uint32_t group; /* numbered as they first come */
	uint32_t order;
	uint32_t line; /* among all */
};

static enum rank rank_of(const struct xp_raw_notice *notice)
{
	static const enum rank by_severity[] = {
		[XP_SEVERITY_INFO] = RANK_INFO,
		[XP_SEVERITY_NAMES] = RANK_NAMES,
		[XP_SEVERITY_FIGURES] = RANK_FIGURES,
	};

	switch (notice->kind) {
	case XP_NOTICE_STACKS_CUT:
	case XP_NOTICE_NO_STACKS:
	case XP_NOTICE_HYPERCALLS_UNKNOWN:
	case XP_NOTICE_KERNEL_SLIDE_UNKNOWN:
	case XP_NOTICE_DOMAINS_MERGED:
	case XP_NOTICE_DAY_ASSUMED:
	case XP_NOTICE_TIME_OUTSIDE:
	case XP_NOTICE_POLL_MISSES_XEN:
	case XP_NOTICE_EVENTS_OMITTED:
		return RANK_MISLEADING;
	default:
		return xp_says_why_empty(notice->kind) ? RANK_EMPTY : by_severity[xp_notice_severity(notice->kind)];
	}
}

/* Notices are alike if one sentence could stand for them all. */
static uint32_t group_of(struct xp_interner *groups, const struct xp_raw_notice *notice, uint32_t order)
{
	struct xp_buffer key = {0};
	unsigned int variant = notice->cause;

	if (notice->kind == XP_NOTICE_OTHER)
		variant = order;
	else if (notice->kind == XP_NOTICE_KERNEL_SLIDE_UNKNOWN)
		variant = notice->count != 0;
	else if (notice->kind == XP_NOTICE_STACKS_CUT)
		variant = 0;
	xp_put_format(&key, "%u %u %s", notice->kind, variant, notice->input ? notice->input : "");

	const uint32_t group = key.failed ? XP_NONE : xp_intern(groups, key.data, key.size);

	xp_buffer_free(&key);
	return group;
}

static int compare_notes(const void *left, const void *right)
{
	const struct note *a = left;
	const struct note *b = right;

	if (a->rank != b->rank)
		return XP_ORDER(a->rank, b->rank);
	return a->group != b->group ? XP_ORDER(a->group, b->group) : XP_ORDER(a->order, b->order);
}

/* What tells it from the first of its group, if anything short does. */
static void put_subject(struct xp_buffer *out, const struct xp_raw_notice *notice, const struct xp_raw_notice *first)
{
	if (notice->has_domain && (!first->has_domain || notice->domain != first->domain))
		xp_put_format(out, "domain %u", notice->domain);
	else if (notice->subject && (!first->subject || strcmp(notice->subject, first->subject) != 0))
		xp_put_text(out, xp_basename(notice->subject));
}

static void put_rest(struct xp_buffer *out, const struct note *group, size_t count)
{
	struct xp_buffer subject = {0};
	size_t nr_listed = 0;

	xp_put_format(out, " (%zu more like this", count - 1);
	for (size_t i = 1; i < count && nr_listed < MAX_LISTED; i++) {
		subject.size = 0;
		put_subject(&subject, &group[i].notice, &group->notice);
		if (subject.size)
			xp_put_format(out, "%s%s", nr_listed++ ? ", " : ": ", xp_buffer_text(&subject));
	}
	xp_put_text(out, nr_listed && nr_listed < count - 1 ? ", ...)" : ")");
	xp_buffer_free(&subject);
}

/* The notices of cut stacks are the lines of one account, and there are few. */
static void show_group(struct xp_note_list *notes, const struct note *group, size_t count)
{
	struct xp_buffer text = {0};

	if (count == 1 || group->notice.kind == XP_NOTICE_STACKS_CUT) {
		for (size_t i = 0; i < count; i++)
			xp_strings_add(&notes->shown, xp_string(&notes->all, group[i].line));
		return;
	}
	xp_put_text(&text, xp_string(&notes->all, group->line));
	put_rest(&text, group, count);
	xp_strings_add(&notes->shown, xp_buffer_text(&text));
	xp_buffer_free(&text);
}

static void show_few(struct xp_note_list *notes, const struct note *items, size_t count)
{
	size_t first = 0;

	for (size_t nr_kinds = 0; first < count && nr_kinds < MAX_KINDS; nr_kinds++) {
		size_t end = first;

		while (end < count && items[end].group == items[first].group)
			end++;
		show_group(notes, &items[first], end - first);
		first = end;
	}
	notes->nr_left_out = (uint32_t)(count - first);
}

void xp_make_notes(struct xp_note_list *notes, const struct xp_notices *notices, enum xp_notes choice)
{
	XP_VECTOR(struct note) list = {0};
	struct xp_interner groups = {0};
	size_t nr_distinct = 0;

	if (!xp_resize(&list, xp_notices_count(notices)))
		return;
	for (uint32_t i = 0; i < list.count; i++) {
		const struct xp_raw_notice notice = xp_notices_get(notices, i);

		list.items[i] = (struct note){
			.notice = notice,
			.rank = rank_of(&notice),
			.group = group_of(&groups, &notice, i),
			.order = i,
		};
	}
	xp_sort(&list, compare_notes);
	xp_each (note, &list) {
		note->line = xp_word_notice(note->notice, &notes->all);
		if (note->line > nr_distinct)
			list.items[nr_distinct++] = *note;
	}

	if (xp_resize(&notes->kinds, nr_distinct))
		for (size_t i = 0; i < nr_distinct; i++)
			notes->kinds.items[i] = list.items[i].notice.kind;
	if (choice == XP_NOTES_FEW)
		show_few(notes, list.items, nr_distinct);
	else if (choice != XP_NOTES_NONE)
		xp_strings_copy(&notes->shown, &notes->all);
	xp_interner_free(&groups);
	free(list.items);
}

/* "" if none is. */
static const char *about_left_out(const struct xp_note_list *notes, char text[XP_MESSAGE_SIZE])
{
	if (notes->nr_left_out <= 1)
		return notes->nr_left_out ? ONE_MORE_NOTE : "";
	snprintf(text, XP_MESSAGE_SIZE, MORE_NOTES, notes->nr_left_out);
	return text;
}

void xp_write_notes(const struct xp_note_list *notes, FILE *out)
{
	char text[XP_MESSAGE_SIZE];

	if (xp_strings_count(&notes->shown) > 1)
		fputc('\n', out);
	for (uint32_t line = 1; line < xp_strings_count(&notes->shown); line++)
		fprintf(out, "Note: %s\n", xp_string(&notes->shown, line));
	if (notes->nr_left_out)
		fprintf(out, "%s\n", about_left_out(notes, text));
}

void xp_tell_notes(const struct xp_note_list *notes, const struct xp_listener *listener)
{
	char text[XP_MESSAGE_SIZE];

	/* They may blame a file for what a failed allocation caused. */
	if (!listener->notice || xp_out_of_memory())
		return;
	for (uint32_t line = 1; line < xp_strings_count(&notes->shown); line++)
		listener->notice(listener->context, xp_string(&notes->shown, line));
	if (notes->nr_left_out)
		listener->notice(listener->context, about_left_out(notes, text));
}

void xp_notes_free(struct xp_note_list *notes)
{
	xp_strings_free(&notes->all);
	xp_strings_free(&notes->shown);
	free(notes->kinds.items);
}
