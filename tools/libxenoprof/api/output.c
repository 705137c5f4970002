// SPDX-License-Identifier: GPL-2.0-or-later
/* An output file as a stream, for a program's reports. */
#include <errno.h>
#include <stdio_ext.h>

#include "base/outfile.h"
#include "recording/reader.h"

/* The file, and the stream that writes to it. */
struct xp_output {
	struct xp_outfile file;
	FILE *stream;
};

static ssize_t write_to_file(void *file, const char *data, size_t size)
{
	return xp_outfile_write(file, data, size) ? (ssize_t)size : 0;
}

static bool open_output(struct xp_output *output, const char *path, struct xp_error *error)
{
	const char *file = strcmp(path, XP_STANDARD_STREAM) ? path : XP_DESCRIPTOR_PATH "1";

	if (xp_file_is_recording(file))
		return xp_fail(error, XP_ERROR_INVALID,
			       "%s is a recording, and the output would destroy it. Name another file.",
			       file == path ? path : "standard output");
	if (!xp_outfile_open(&output->file, path, XP_EARLIER_REPLACED, DEFFILEMODE, error))
		return false;
	output->stream = fopencookie(&output->file, "w", (cookie_io_functions_t){.write = write_to_file});
	if (!output->stream)
		xp_mark_out_of_memory();
	return output->stream;
}

struct xp_output *xp_output_open(const char *path, struct xp_error *error)
{
	struct xp_output *output = xp_alloc(sizeof(*output));
	const bool ok = output && open_output(output, path ? path : XP_STANDARD_STREAM, error);

	if (!xp_check_memory(ok, error)) {
		xp_output_close(output);
		return NULL;
	}
	return output;
}

FILE *xp_output_stream(const struct xp_output *output)
{
	return output->stream;
}

static bool finish(struct xp_output *output, struct xp_error *error)
{
	if (!xp_outfile_check_inputs(&output->file, error))
		return false;
	if (fflush(output->stream) || ferror(output->stream))
		return xp_fail_errno(error, "cannot write %s: %s", output->file.name, strerror(errno));
	return xp_outfile_publish(&output->file, error);
}

bool xp_output_finish(struct xp_output *output, struct xp_error *error)
{
	return xp_check_memory(finish(output, error), error);
}

void xp_output_close(struct xp_output *output)
{
	if (!output)
		return;
	if (output->stream) {
		__fpurge(output->stream);
		fclose(output->stream);
	}
	xp_outfile_close(&output->file);
	free(output);
}
