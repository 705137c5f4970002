// SPDX-License-Identifier: GPL-2.0-or-later
/* A fact as bytes: its kind, its count of numbers, its count of texts, and then those numbers and texts. */
#include "recording/facts.h"

/* Release 0.1 wrote this sentence with no kind. It must stay as it is here, however later releases word theirs. */
static const char trace_shared_in_0_1[] =
	"Another program read Xen's trace buffers meanwhile, so exits may be missing or wrongly timed.";

struct xp_fact xp_notice_fact(const struct xp_raw_notice *notice)
{
	struct xp_fact fact = {
		.kind = XP_FACT_NOTE,
		.note = {.count = notice->count, .has_domain = notice->has_domain, .domain = notice->domain},
	};

	fact.texts[XP_FACT_NOTE_TEXT] = notice->text;
	fact.texts[XP_FACT_NOTE_KIND] = xp_notice_name(notice->kind);
	fact.texts[XP_FACT_NOTE_SUBJECT] = notice->subject ? notice->subject : "";
	return fact;
}

void xp_fact_encode(const struct xp_fact *fact, struct xp_buffer *out)
{
	unsigned int nr_numbers = XP_FACT_NUMBERS;
	unsigned int nr_texts = XP_FACT_TEXTS;

	/* Empty fields at the end need no room, since the reader fills them in. */
	while (nr_numbers && !fact->numbers[nr_numbers - 1])
		nr_numbers--;
	while (nr_texts && !fact->texts[nr_texts - 1])
		nr_texts--;

	xp_put_varint(out, fact->kind);
	xp_put_varint(out, nr_numbers);
	xp_put_varint(out, nr_texts);
	for (unsigned int i = 0; i < nr_numbers; i++)
		xp_put_varint(out, fact->numbers[i]);
	for (unsigned int i = 0; i < nr_texts; i++)
		xp_put_string(out, xp_fact_text(fact, i));
}

/* A report of exits shows only one kind of note, so that one needs its kind in old recordings too. */
static void upgrade_note(struct xp_fact *note)
{
	if (*note->texts[XP_FACT_NOTE_KIND])
		return;
	if (!strcmp(note->texts[XP_FACT_NOTE_TEXT], trace_shared_in_0_1))
		note->texts[XP_FACT_NOTE_KIND] = xp_notice_name(XP_NOTICE_TRACE_SHARED);
}

bool xp_fact_decode(struct xp_cursor *in, struct xp_fact *fact)
{
	const uint64_t kind = xp_get_bounded(in, INT32_MAX);
	const uint64_t nr_numbers = xp_get_bounded(in, UINT8_MAX);
	const uint64_t nr_texts = xp_get_bounded(in, UINT8_MAX);

	*fact = (struct xp_fact){.kind = (enum xp_fact_kind)kind};
	for (size_t i = 0; i < XP_FACT_TEXTS; i++)
		fact->texts[i] = "";

	/* Fields that a later release has added are read and dropped. */
	for (size_t i = 0; i < nr_numbers; i++) {
		const uint64_t number = xp_get_varint(in);

		if (i < XP_FACT_NUMBERS)
			fact->numbers[i] = number;
	}
	for (size_t i = 0; i < nr_texts; i++) {
		const char *text = xp_get_string(in);

		if (i < XP_FACT_TEXTS)
			fact->texts[i] = text;
	}
	if (in->failed)
		return false;

	if (fact->kind == XP_FACT_NOTE)
		upgrade_note(fact);
	return true;
}
