// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a function among the bytes that the recorder kept. */
#include "resolve/private.h"

/* What is sought. */
struct search {
	const struct xp_resolver *resolver;
	const struct xp_resolve_request *request;
	const struct xp_resolved_frame *frame;
	const struct xp_mapping *mapping; /* of a program */
	uint64_t sampled_start;		  /* the function's address as it ran */
};

static bool is_of_file(const struct search *search, const struct xp_code_piece *piece)
{
	const struct xp_processes *processes = &search->resolver->host->processes;
	const uint32_t file = search->mapping->file;

	return !strcmp(piece->path, xp_file_path(processes, file)) &&
	       !strcmp(piece->identity, xp_file_identity(processes, file));
}

/* Generated code may be written over, so the bytes must be from after the sample, and while the name still held. */
static bool had_same_function(const struct search *search, const struct xp_code_piece *piece)
{
	const struct xp_resolve_request *request = search->request;
	struct xp_resolved_frame then = {.address = search->frame->address};

	if (piece->pid != request->site->pid || piece->time < request->time)
		return false;
	if (!xp_find_jit_symbol(&search->resolver->generated, piece->pid, piece->time, &then, &XP_ALWAYS))
		return false;
	return then.symbol == search->frame->symbol && then.function == search->frame->function;
}

/* Any process that had the same file mapped will do, wherever it had it. */
static bool place_in_process(const struct search *search, const struct xp_code_piece *piece, uint64_t *start)
{
	const struct xp_mapping *own = search->mapping;
	const struct xp_mapping *theirs = xp_process_mapping(&search->resolver->host->processes, piece->pid,
							     piece->time, piece->address, &XP_ALWAYS, NULL);

	if (search->frame->is_generated) {
		*start = search->sampled_start;
		return had_same_function(search, piece);
	}
	if (!theirs || theirs->file != own->file)
		return false;
	*start = search->sampled_start - own->start + own->offset - theirs->offset + theirs->start;
	return true;
}

/* Whether the piece may have the function, and if so where that starts among its addresses. */
static bool place_in(const struct search *search, const struct xp_code_piece *piece, uint64_t *start)
{
	const struct xp_site *site = search->request->site;

	if (piece->domain != site->domain)
		return false;
	switch (piece->owner) {
	case XP_CODE_OF_KERNEL:
		*start = search->sampled_start;
		return search->frame->layer == XENOPROF_MODE_KERNEL && piece->address == *start;
	case XP_CODE_OF_FILE:
		*start = search->frame->function;
		return search->mapping && is_of_file(search, piece);
	default:
		return search->mapping && (site->flags & XP_HAS_TASK) && place_in_process(search, piece, start);
	}
}

bool xp_find_kept_code(const struct xp_resolver *resolver, const struct xp_resolve_request *request,
		       const struct xp_resolved_frame *frame, struct xp_code_bytes *code)
{
	const uint64_t pc = request->site->frames[request->index];
	const uint64_t size = frame->function_end - frame->function;
	const struct search search = {
		.resolver = resolver,
		.request = request,
		.frame = frame,
		.mapping = frame->layer == XENOPROF_MODE_USER
				   ? xp_resolve_mapping(resolver->host, request, pc, &XP_ALWAYS, &XP_ALWAYS)
				   : NULL,
		.sampled_start = pc - (frame->address - frame->function),
	};

	xp_each (piece, &resolver->host->kept_code.pieces) {
		uint64_t start = 0;

		if (!place_in(&search, piece, &start))
			continue;

		const uint64_t offset = start - piece->address;

		if (offset >= piece->bytes.size || size > piece->bytes.size - offset)
			continue;
		/* Another module may have had that place before. Its bytes were read before this sample. */
		code->bytes.size = 0;
		code->is_32bit = piece->is_32bit;
		xp_put(&code->bytes, piece->bytes.data + offset, size);
		if (piece->time >= request->time)
			break;
	}
	return code->bytes.size != 0;
}
