// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes what "perf script" would. Its readers know nothing of domains, so a guest shows in its tasks' names and ids.
 */
#include <inttypes.h>

#include "output/labels.h"
#include "output/named_script.h"

/* Above every pid that Linux has. Readers tell threads apart by their ids alone. */
#define IDS_PER_DOMAIN UINT64_C(10000000)

/* perf's names, by which its readers tell the kernel from programs. */
static const char *name_image(const struct xp_host *host, uint16_t domain, const struct xp_resolved_frame *frame,
			      char text[XP_IMAGE_NAME_SIZE])
{
	(void)host;
	(void)domain;
	if (frame->layer == XENOPROF_MODE_XEN)
		return "[xen]";
	if (frame->layer == XENOPROF_MODE_USER)
		return frame->image;
	if (!frame->is_in_module || !frame->image)
		return "[kernel.kallsyms]";
	if (frame->image[0] == '[')
		return frame->image;
	snprintf(text, XP_IMAGE_NAME_SIZE, "[%.*s]", XP_IMAGE_NAME_SIZE - (int)sizeof("[]"), frame->image);
	return text;
}

void xp_named_script_prepare(struct xp_query *query, struct xp_timeline *timeline)
{
	query->keys = XP_KEY_BIT(XP_KEY_DOMAIN) | XP_KEY_BIT(XP_KEY_PROCESS) | XP_KEY_BIT(XP_KEY_PID) |
		      XP_KEY_BIT(XP_KEY_TID) | XP_KEY_BIT(XP_KEY_THREAD_NAME) | XP_KEY_BIT(XP_KEY_SYMBOL) |
		      XP_KEY_BIT(XP_KEY_STACK);
	query->frame_keys = XP_KEY_BIT(XP_KEY_ADDRESS) | XP_KEY_BIT(XP_KEY_PLACE);
	query->with_inlines = true;
	query->naming.image = name_image;
	xp_timeline_attach(timeline, &query->hooks);
}

/* Readers split the lines at spaces. */
static void put_word(struct xp_buffer *out, const char *text)
{
	for (; *text; text++)
		xp_put(out, *text == ' ' ? "_" : text, 1);
}

static void put_task_name(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row_key *key)
{
	const uint32_t thread = key->of[XP_KEY_THREAD_NAME];
	const char *name = xp_profile_string(profile, thread ? thread : key->of[XP_KEY_PROCESS]);

	/* A line that starts with either of these would be a frame or a comment. */
	if (*name == ' ' || *name == '#')
		xp_put_text(out, "_");
	xp_put_text(out, *name ? name : "[unknown]");
}

static void put_task(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row_key *key)
{
	const uint32_t id = key->of[XP_KEY_DOMAIN];
	const struct xp_profile_domain *domain = xp_profile_domain(profile, id);
	const bool is_own = domain && domain->is_own;
	const uint64_t base = is_own ? 0 : id * IDS_PER_DOMAIN;
	const uint32_t pid = key->of[XP_KEY_PID];
	const uint32_t tid = key->of[XP_KEY_TID] ? key->of[XP_KEY_TID] : pid;

	if (!is_own) {
		xp_put_format(out, "d%u:", id);
		put_word(out, xp_profile_domain_name(profile, id));
		xp_put_text(out, *xp_profile_domain_name(profile, id) ? ":" : "");
	}
	put_task_name(out, profile, key);
	xp_put_format(out, "  %5" PRIu64 "/%-5" PRIu64, base + pid, base + tid);
}

static void put_frame(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_frame *frame)
{
	const struct xp_place *place = frame->place ? xp_profile_place(profile, frame->place) : &(struct xp_place){0};

	xp_put_format(out, "\t%16" PRIx64 " %s", place->address,
		      frame->symbol ? xp_profile_string(profile, frame->symbol) : "[unknown]");
	if (frame->symbol && place->function)
		xp_put_format(out, "+0x%" PRIx64, place->address - place->function);
	xp_put_text(out, " (");
	if (frame->is_inlined)
		xp_put_text(out, "inlined");
	else
		put_word(out, frame->image ? xp_profile_string(profile, frame->image) : "[unknown]");
	xp_put_text(out, ")\n");
}

static void put_sample(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_timed_sample *sample,
		       const struct xp_row *row)
{
	const struct xp_host_event *event = &xp_row_event(profile, row)->event;
	struct xp_stack stack;

	xp_get_stack(&profile->stacks, row->key.of[XP_KEY_STACK], &stack);
	put_task(out, profile, &row->key);
	xp_put_format(out, " [%03u] %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ", sample->cpu,
		      sample->time / XP_NS_PER_SECOND, sample->time % XP_NS_PER_SECOND / 1000, MAX(event->period, 1));
	put_word(out, event->name);
	xp_put_text(out, ": \n");
	for (size_t i = 0; i < stack.depth; i++)
		put_frame(out, profile, &stack.frames[i]);
	xp_put_text(out, "\n");
}

static int compare_samples(const void *left, const void *right)
{
	const struct xp_timed_sample *a = left;
	const struct xp_timed_sample *b = right;

	return a->time != b->time ? XP_ORDER(a->time, b->time) : XP_ORDER(a->cpu, b->cpu);
}

void xp_named_script_write(const struct xp_profile *profile, struct xp_timeline *timeline, FILE *out)
{
	struct xp_buffer text = {0};

	xp_sort(&timeline->samples, compare_samples);
	xp_each (sample, &timeline->samples) {
		const struct xp_row row = xp_row_by_id(&profile->rows, sample->row);

		if (text.failed || ferror(out))
			break;
		text.size = 0;
		put_sample(&text, profile, sample, &row);
		fputs(xp_buffer_text(&text), out);
	}
	xp_buffer_free(&text);
}
