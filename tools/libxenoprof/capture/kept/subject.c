// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers the places that are wanted of a program or a perf map, and puts them to the reader. */
#include "capture/kept/private.h"

void xp_subject_init(struct xp_subject *subject, struct xp_kept *kept)
{
	*subject = (struct xp_subject){.kept = kept, .id = ++kept->last_id};
}

void xp_subject_want(struct xp_subject *subject, uint64_t place, uint64_t time)
{
	struct xp_wants *wants = xp_wants_of(subject, xp_sink_capturing_serial(subject->kept->sink));

	if (subject->has_failed)
		return;
	if (!wants->places.entries.count || time < wants->earliest_time)
		wants->earliest_time = time;
	xp_intern(&wants->places, &place, sizeof(place));
}

bool xp_subject_has_wants(const struct xp_subject *subject)
{
	return subject->wants[0].places.entries.count || subject->wants[1].places.entries.count;
}

bool xp_subject_is_read(const struct xp_subject *subject)
{
	return subject->life == subject->kept->reader.life + 1;
}

static void end_request(void *context, enum xp_outcome outcome)
{
	struct xp_subject *subject = context;

	subject->nr_pending--;
	if (outcome == XP_REFUSED || outcome == XP_FATAL)
		subject->has_failed = true;
	if (outcome == XP_FATAL)
		xp_emit_notice(
			subject->kept->sink, XP_NOTICE(SYMBOLS_UNREADABLE, .count = 1),
			"The symbols of a program were damaged or too large, so the recording does not keep them.");
	for (size_t i = 0; outcome == XP_LOST && i < XP_COUNT(subject->wants); i++)
		subject->wants[i].nr_asked = 0;
}

static bool send_request(struct xp_subject *subject, struct xp_request *request, struct xp_asker asker)
{
	request->head.subject = subject->id;
	asker.subject = subject;
	asker.end = end_request;
	if (!xp_symbol_reader_ask(&subject->kept->reader, request, asker))
		return false;
	subject->nr_pending++;
	return true;
}

bool xp_subject_read(struct xp_subject *subject, struct xp_request *request)
{
	if (!send_request(subject, request, (struct xp_asker){0}))
		return false;
	subject->life = subject->kept->reader.life + 1;
	return true;
}

size_t xp_subject_ask(struct xp_subject *subject, struct xp_request_head head, struct xp_asker asker, size_t first,
		      size_t end)
{
	const struct xp_interner *wanted = &xp_wants_of(subject, asker.file)->places;

	while (first < end) {
		uint64_t places[XP_MAX_PLACES];
		const size_t count = MIN(end - first, XP_MAX_PLACES);
		struct xp_request request = {.head = head, .body = places, .body_size = count * sizeof(*places)};

		for (size_t i = 0; i < count; i++)
			places[i] = *(const uint64_t *)xp_interned_key(wanted, (uint32_t)(first + i));
		if (!send_request(subject, &request, asker))
			break;
		first += count;
	}
	return first;
}

bool xp_wants_take(struct xp_wants *wants, uint64_t key)
{
	const size_t nr_written = wants->written.entries.count;

	return xp_intern(&wants->written, &key, sizeof(key)) == nr_written;
}

void xp_wants_clear(struct xp_wants *wants)
{
	xp_interner_free(&wants->places);
	xp_interner_free(&wants->written);
	free(wants->known);
	*wants = (struct xp_wants){0};
}

void xp_subject_end(struct xp_subject *subject)
{
	const struct xp_request forget = {.head = {.kind = XP_FORGET_SUBJECT, .subject = subject->id}};

	if (xp_subject_is_read(subject))
		xp_symbol_reader_ask(&subject->kept->reader, &forget, (struct xp_asker){0});
	for (size_t i = 0; i < XP_COUNT(subject->wants); i++)
		xp_wants_clear(&subject->wants[i]);
}
