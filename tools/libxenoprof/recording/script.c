// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples as text, out and in. */
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "recording/recording.h"

#define MAX_TEXT_SIZE ((size_t)4 << 30)

static bool note_event(void *context, const struct xp_fact *fact)
{
	if (fact->kind == XP_FACT_EVENT && fact->event.id)
		*(bool *)context = true;
	return true;
}

static void write_batch(const struct xp_batch *batch, bool several_events, FILE *out)
{
	xp_each (sample, &batch->samples) {
		const struct xp_site *site = xp_batch_site(batch, sample->site);

		fprintf(out, "%" PRIu64 " %u %u %u %s", sample->time, sample->cpu, site->domain, sample->vcpu,
			xp_mode_names[site->mode]);
		for (unsigned int i = 0; i < site->nr_frames; i++)
			fprintf(out, " %" PRIx64, site->frames[i]);
		if (several_events)
			fprintf(out, " # event %u", site->event);
		fputc('\n', out);
	}
}

bool xp_write_script(const char *input, FILE *out, const struct xp_listener *listener, struct xp_error *error)
{
	const struct xp_listeners listeners = {.text = listener ? *listener : (struct xp_listener){0}};
	const struct xp_notifier notifier = xp_user_notifier(&listeners);
	struct xp_paths paths = {0};
	bool ok = xp_find_recordings(input, &paths, error);

	for (size_t i = 0; ok && i < paths.names.count; i++) {
		bool several_events = false;
		const struct xp_reader_visitor visitor = {.fact = note_event, .context = &several_events};
		struct xp_reader *reader = xp_reader_open(paths.names.items[i], &visitor, &notifier, error);
		const struct xp_batch *batch;

		ok = reader;
		if (ok && !i)
			fputs("# time_ns cpu domain vcpu mode addresses (hex)\n", out);
		while (ok && (ok = xp_reader_next(reader, XP_EVERY_CHUNK, &batch, error)) && batch && !ferror(out))
			write_batch(batch, several_events, out);
		xp_reader_close(reader);
	}
	xp_paths_free(&paths);
	return ok;
}

/*
 * The text gives the mode of the PC only. A caller leaves Xen when it leaves
 * the PC's 4 GiB, and leaves a kernel in the upper half when it leaves that half.
 */
static unsigned int layer_of_caller(const struct xp_site *site, uint64_t address)
{
	const unsigned int layer = xp_frame_layer(site, site->nr_frames - 1U);

	if (!address || layer == XENOPROF_MODE_USER)
		return layer;
	if (layer == XENOPROF_MODE_XEN && address >> 32 == site->frames[0] >> 32)
		return XENOPROF_MODE_XEN;
	if (address >> 63 || (layer == XENOPROF_MODE_KERNEL && !(site->frames[site->nr_xen] >> 63)))
		return XENOPROF_MODE_KERNEL;
	return XENOPROF_MODE_USER;
}

static bool parse_field(const char *word, const char *name, uint64_t most, uint64_t *value, struct xp_error *error)
{
	if (!word)
		return xp_fail(error, XP_ERROR_TODO, "the %s is missing", name);
	return xp_parse_number(word, 10, most, value) ||
	       xp_fail(error, XP_ERROR_TODO, "the %s '%.40s' is not a whole number from 0 to %" PRIu64, name, word,
		       most);
}

static bool parse_sample(const char *first, char *rest, struct xp_sample *sample, struct xp_site *site,
			 struct xp_error *error)
{
	uint64_t cpu, domain, vcpu, address;
	uint8_t mode = 0;

	if (!parse_field(first, "time", UINT64_MAX, &sample->time, error) ||
	    !parse_field(xp_next_word(&rest), "CPU", UINT16_MAX, &cpu, error) ||
	    !parse_field(xp_next_word(&rest), "domain", XP_MAX_DOMAIN, &domain, error) ||
	    !parse_field(xp_next_word(&rest), "vCPU", UINT16_MAX, &vcpu, error))
		return false;

	const char *word = xp_next_word(&rest);

	while (word && mode < XP_COUNT(xp_mode_names) && strcasecmp(word, xp_mode_names[mode]) != 0)
		mode++;
	if (!word || mode == XP_COUNT(xp_mode_names))
		return xp_fail(error, XP_ERROR_TODO, "the mode '%.40s' is not user, kernel, xen or idle",
			       word ? word : "");

	memset(site, 0, XP_SITE_HEAD);
	site->domain = (uint16_t)domain;
	site->mode = mode;
	sample->cpu = (uint16_t)cpu;
	sample->vcpu = (uint16_t)vcpu;
	while ((word = xp_next_word(&rest))) {
		if (!xp_parse_number(word, 16, UINT64_MAX, &address))
			return xp_fail(error, XP_ERROR_TODO, "the address '%.40s' is not a 64-bit hexadecimal number",
				       word);
		if (site->nr_frames == XP_MAX_FRAMES)
			return xp_fail(error, XP_ERROR_TODO, "there are more than %d addresses", XP_MAX_FRAMES);
		xp_site_add(site, site->nr_frames ? layer_of_caller(site, address) : mode, address);
	}
	if (!site->nr_frames && mode != XENOPROF_MODE_IDLE)
		return xp_fail(error, XP_ERROR_TODO, "the address is missing (0 stands for an unknown one)");
	if (!site->nr_frames)
		xp_site_add(site, mode, 0);
	site->flags = site->frames[0] ? 0 : XP_NO_ADDRESS;
	return true;
}

static bool import_lines(char *text, const char *name, struct xp_writer *writer, struct xp_error *error)
{
	struct xp_fact counts = {.kind = XP_FACT_COUNTS};
	size_t number = 0;

	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_HOST, .texts = {"import"}});
	for (char *line; (line = xp_next_line(&text));) {
		struct xp_sample sample;
		struct xp_site site;
		struct xp_error cause;

		number++;
		*strchrnul(line, '#') = 0;

		const char *first = xp_next_word(&line);

		if (!first)
			continue;
		if (!parse_sample(first, line, &sample, &site, &cause))
			return xp_fail(error, XP_ERROR_TODO,
				       "%s, line %zu: %s. A line is: TIME_NS CPU DOMAIN VCPU MODE ADDRESS..., and # "
				       "starts a comment.",
				       name, number, cause.message);
		xp_write_sample(writer, &sample, &site);
		counts.counts.taken = ++counts.counts.stored;
	}
	xp_write_fact(writer, &counts);
	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_COMPLETE});
	return xp_writer_flush(writer, error) && xp_writer_publish(writer, error);
}

bool xp_import_script(FILE *text, const char *name, const char *output, struct xp_error *error)
{
	struct xp_buffer content = {0};
	struct xp_writer *writer = NULL;
	bool ok = false;

	if (!xp_put_file(&content, fileno(text), MAX_TEXT_SIZE))
		xp_set_error(error, XP_ERROR_TODO, "cannot read %s: %s", name, strerror(errno));
	else if (!content.size)
		xp_set_error(error, XP_ERROR_TODO, "%s is empty, so nothing was imported", name);
	else if (!xp_decode_text(&content))
		xp_set_error(error, XP_ERROR_TODO,
			     "%s is not text. Import takes what 'xenoprof script' prints; a recording needs no import.",
			     name);
	else if ((writer = xp_writer_open(output, error)))
		ok = import_lines((char *)content.data, name, writer, error);
	xp_writer_close(writer);
	xp_buffer_free(&content);
	return ok;
}
