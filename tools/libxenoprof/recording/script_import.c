// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a recording from samples as text. */
#include <inttypes.h>
#include <strings.h>

#include "base/whole_file.h"
#include "recording/script.h"
#include "recording/writer.h"

static bool is_in_upper_half(uint64_t address)
{
	return address >> 63;
}

static bool are_in_same_4_gib(uint64_t a, uint64_t b)
{
	return a >> 32 == b >> 32;
}

/*
 * The text gives only the mode of the PC, so that of each caller is told from its address. The stack leaves Xen
 * when it leaves the PC's 4 GiB. It leaves the kernel when it leaves the upper half of the address space.
 */
static unsigned int layer_of_caller(const struct xp_site *site, uint64_t address)
{
	const unsigned int callee_layer = xp_frame_layer(site, site->nr_frames - 1U);

	if (!address || callee_layer == XENOPROF_MODE_USER)
		return callee_layer;
	if (callee_layer == XENOPROF_MODE_XEN && are_in_same_4_gib(address, site->frames[0]))
		return XENOPROF_MODE_XEN;
	if (is_in_upper_half(address))
		return XENOPROF_MODE_KERNEL;
	/* If the kernel itself is in the lower half, nothing shows where it ends. */
	if (callee_layer == XENOPROF_MODE_KERNEL && !is_in_upper_half(site->frames[site->nr_xen]))
		return XENOPROF_MODE_KERNEL;
	return XENOPROF_MODE_USER;
}

static bool parse_number(const char *word, const char *name, uint64_t max, uint64_t *value, struct xp_error *error)
{
	if (!word)
		return xp_fail(error, XP_ERROR_BAD_DATA, "the %s is missing", name);
	if (!xp_parse_number(word, 10, max, value))
		return xp_fail(error, XP_ERROR_BAD_DATA, "the %s '%.40s' is not a whole number from 0 to %" PRIu64,
			       name, word, max);
	return true;
}

static bool parse_short(char **line, const char *name, uint16_t max, uint16_t *value, struct xp_error *error)
{
	uint64_t number;

	if (!parse_number(xp_next_word(line), name, max, &number, error))
		return false;
	*value = (uint16_t)number;
	return true;
}

static bool parse_mode(char **line, struct xp_site *site, struct xp_error *error)
{
	const char *word = xp_next_word(line);

	if (!word)
		word = "";
	for (size_t i = 0; i < XP_COUNT(xp_mode_names); i++) {
		if (!strcasecmp(word, xp_mode_names[i])) {
			site->mode = i;
			return true;
		}
	}
	return xp_fail(error, XP_ERROR_BAD_DATA, "the mode '%.40s' is not user, kernel, xen or idle", word);
}

static bool parse_frames(char **line, struct xp_site *site, struct xp_error *error)
{
	for (const char *word = xp_next_word(line); word; word = xp_next_word(line)) {
		uint64_t address;

		if (!xp_parse_number(word, 16, UINT64_MAX, &address))
			return xp_fail(error, XP_ERROR_BAD_DATA,
				       "the address '%.40s' is not a 64-bit hexadecimal number", word);
		if (site->nr_frames == XP_MAX_FRAMES)
			return xp_fail(error, XP_ERROR_LIMIT, "there are more than %d addresses, which is the limit",
				       XP_MAX_FRAMES);
		xp_site_add(site, site->nr_frames ? layer_of_caller(site, address) : site->mode, address);
	}

	if (!site->nr_frames) {
		if (site->mode != XENOPROF_MODE_IDLE)
			return xp_fail(error, XP_ERROR_BAD_DATA,
				       "the address is missing (0 stands for an unknown one)");
		xp_site_add(site, site->mode, 0);
	}
	if (!site->frames[0])
		site->flags = XP_NO_ADDRESS;
	return true;
}

/* line is what follows the first word, which is the time. */
static bool parse_sample(const char *time, char *line, struct xp_sample *sample, struct xp_site *site,
			 struct xp_error *error)
{
	memset(site, 0, XP_SITE_HEAD);
	if (!parse_number(time, "time", UINT64_MAX, &sample->time, error))
		return false;
	if (!parse_short(&line, "CPU", UINT16_MAX, &sample->cpu, error))
		return false;
	if (!parse_short(&line, "domain", XP_MAX_DOMAIN, &site->domain, error))
		return false;
	if (!parse_short(&line, "vCPU", UINT16_MAX, &sample->vcpu, error))
		return false;
	if (!parse_mode(&line, site, error))
		return false;
	return parse_frames(&line, site, error);
}

static bool import_lines(char *text, const char *name, struct xp_writer *writer, struct xp_error *error)
{
	uint64_t nr_samples = 0;
	size_t line_number = 0;

	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_HOST, .texts[XP_FACT_HOST_SOURCE] = "import"});
	for (char *line = xp_next_line(&text); line; line = xp_next_line(&text)) {
		struct xp_sample sample;
		struct xp_site site;
		struct xp_error cause;

		line_number++;
		*strchrnul(line, '#') = '\0';

		const char *first_word = xp_next_word(&line);

		if (!first_word)
			continue;
		if (!parse_sample(first_word, line, &sample, &site, &cause))
			return xp_fail(error, xp_error_code(&cause),
				       "%s, line %zu: %s. A line is: TIME_NS CPU DOMAIN VCPU MODE ADDRESS..., and # "
				       "starts a comment.",
				       name, line_number, cause.message);
		xp_write_sample(writer, &sample, &site);
		nr_samples++;
	}
	xp_write_fact(writer,
		      &(struct xp_fact){.kind = XP_FACT_COUNTS, .counts = {.taken = nr_samples, .stored = nr_samples}});
	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_COMPLETE});
	return true;
}

static bool read_text(FILE *stream, const char *name, struct xp_buffer *text, struct xp_error *error)
{
	const struct xp_size_limit limit = {
		.size = UINT64_C(4) << 30,
		.what = "text to import",
		.advice = "Import it in pieces; a report adds its inputs up.",
	};

	if (!xp_check_file_size(fileno(stream), name, limit, error))
		return false;
	if (!xp_put_stream(text, stream, limit.size))
		return xp_fail_to_read(error, name, limit);
	if (!text->size)
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s is empty, so nothing was imported", name);
	if (!xp_decode_text(text))
		return xp_fail(
			error, XP_ERROR_BAD_DATA,
			"%s is not text. Import takes what 'xenoprof script' prints; a recording needs no import.",
			name);
	return true;
}

bool xp_script_import(FILE *stream, const char *name, const char *output, struct xp_error *error)
{
	struct xp_buffer text = {0};
	struct xp_writer *writer = NULL;
	bool ok = false;

	if (!read_text(stream, name, &text, error))
		goto out;
	writer = xp_writer_open(output, error);
	if (!writer)
		goto out;
	xp_guard_note_input(fileno(stream));
	if (!xp_outfile_check_inputs(xp_writer_file(writer), error))
		goto out;
	if (!import_lines((char *)text.data, name, writer, error))
		goto out;
	if (!xp_writer_flush(writer, error))
		goto out;
	ok = xp_writer_publish(writer, error);
out:
	xp_writer_close(writer);
	xp_buffer_free(&text);
	return ok;
}
