// SPDX-License-Identifier: GPL-2.0-or-later
/* Disassembles each wanted function at its first sample, while the images of that recording are open. */
#include <inttypes.h>

#include "analysis/annotation.h"
#include "arch/disassembler.h"

/* A function of one recording. Its lines and its sysroot are valid only while that is open. */
struct xp_seen_function {
	uint32_t listing;
	struct xp_function_code found;
};

/* What makes two functions one, beside their bytes. It has no padding. */
struct content_head {
	uint64_t start;
	uint32_t image, symbol;
	uint32_t layer, domain;
};

/* A function that is being disassembled. */
struct lister {
	struct xp_annotation *annotation;
	const struct xp_seen_function *function;
	struct xp_buffer text;
};

static struct xp_listing *listing_of(const struct xp_annotation *annotation, const struct xp_seen_function *function)
{
	return &annotation->listings.items[function->listing];
}

static uint32_t add_symbol(struct xp_annotation *annotation, const char *symbol)
{
	return symbol ? xp_name_symbol(&annotation->profile->strings, &annotation->query->naming, symbol) : 0;
}

static struct xp_annotated_line find_line(struct xp_annotation *annotation, const struct xp_function_code *found,
					  uint64_t offset)
{
	const uint64_t linked = found->lines_start + offset;
	const struct xp_source_line source =
		found->lines ? xp_find_source_line(found->lines, linked) : (struct xp_source_line){0};
	char joined[PATH_MAX];

	if (!source.file)
		return (struct xp_annotated_line){.file = XP_NONE};

	const char *directory = source.file[0] == '/' ? NULL : xp_source_directory(found->lines, linked);
	const char *path = directory && xp_join_path(joined, directory, source.file, NULL) ? joined : source.file;

	return (struct xp_annotated_line){
		.path = xp_strings_add(&annotation->profile->strings, path),
		.line = source.line,
		.file = xp_sources_add(&annotation->sources, path, found->sysroot),
	};
}

static uint32_t find_inlined(struct xp_annotation *annotation, const struct xp_function_code *found, uint64_t offset)
{
	struct xp_inlined_call calls[XP_MAX_INLINE_FRAMES];

	if (!found->lines || !xp_inlined_calls(found->lines, found->lines_start + offset, calls, XP_COUNT(calls)))
		return 0;
	return add_symbol(annotation, calls[0].name);
}

/* It goes to that place in the listing. Returns its number, or XP_NONE if out of memory. */
static uint32_t add_instruction(struct xp_annotation *annotation, const struct xp_seen_function *function, size_t place,
				uint64_t address, const char *text)
{
	struct xp_listing *listing = listing_of(annotation, function);
	const uint32_t number = (uint32_t)annotation->instructions.count;
	struct xp_annotated_instruction *added = xp_push(&annotation->instructions);

	if (!added || !xp_push(&listing->instructions))
		return XP_NONE;
	*added = (struct xp_annotated_instruction){
		.address = address,
		.listing = function->listing,
		.text = xp_strings_add(&annotation->profile->strings, text),
		.inlined = find_inlined(annotation, &function->found, address - listing->start),
		.source = find_line(annotation, &function->found, address - listing->start),
	};

	uint32_t *slot = &listing->instructions.items[place];

	memmove(slot + 1, slot, (listing->instructions.count - 1 - place) * sizeof(*slot));
	*slot = number;
	return number;
}

static void put_name(struct lister *lister, uint32_t name, uint64_t offset)
{
	xp_put_format(&lister->text, " <%s", xp_profile_string(lister->annotation->profile, name));
	if (offset)
		xp_put_format(&lister->text, "+%#" PRIx64, offset);
	xp_put_text(&lister->text, ">");
}

static void put_target(struct lister *lister, uint64_t target)
{
	const struct xp_listing *listing = listing_of(lister->annotation, lister->function);
	const struct xp_function_code *found = &lister->function->found;
	uint64_t offset = target - listing->start;

	if (offset < found->code.bytes.size) {
		put_name(lister, listing->symbol, offset);
		return;
	}

	const char *symbol = xp_function_code_target(found, target, &offset);

	if (symbol)
		put_name(lister, add_symbol(lister->annotation, symbol), offset);
}

/* What a module's loader would put into the instruction that lies there; or NULL. */
static const char *find_relocation(const struct xp_code_bytes *code, uint64_t offset, size_t size)
{
	const size_t count = xp_count_up_to(&code->relocations, offset, offset + size - 1);

	if (!count || code->relocations.items[count - 1].offset < offset)
		return NULL;
	return xp_buffer_text(&code->names) + code->relocations.items[count - 1].name;
}

static void take_instruction(void *context, uint64_t address, size_t size, const char *text, const uint64_t *target)
{
	struct lister *lister = context;
	const struct xp_listing *listing = listing_of(lister->annotation, lister->function);
	const char *relocation = find_relocation(&lister->function->found.code, address - listing->start, size);

	/* Before it is relocated, the address in the text means nothing. */
	lister->text.size = 0;
	xp_put(&lister->text, text,
	       relocation && target && strrchr(text, ' ') ? (size_t)(strrchr(text, ' ') - text) : strlen(text));
	if (relocation)
		put_name(lister, add_symbol(lister->annotation, *relocation ? relocation : "?"), 0);
	else if (target)
		put_target(lister, *target);
	add_instruction(lister->annotation, lister->function, listing->instructions.count, address,
			xp_buffer_text(&lister->text));
}

static void disassemble(struct xp_annotation *annotation, const struct xp_seen_function *function)
{
	struct xp_listing *listing = listing_of(annotation, function);
	const struct xp_function_code *found = &function->found;
	struct lister lister = {.annotation = annotation, .function = function};
	const struct xp_disassembly code = {
		.arch = found->arch,
		.is_32bit = found->code.is_32bit,
		.bytes = found->code.bytes.data,
		.size = found->code.bytes.size,
		.address = listing->start,
		.take = take_instruction,
		.context = &lister,
	};

	listing->has_code = xp_disassemble(&code, &annotation->failure);
	if (!listing->has_code)
		annotation->has_failed = true;
	if (found->is_unverified)
		xp_notify(&annotation->query->notifier, XP_NOTICE(CODE_UNVERIFIED, .subject = found->path));
	xp_buffer_free(&lister.text);
}

/* Only their bytes can show that two domains ran the same code. Returns the listing, or XP_NONE if out of memory. */
static uint32_t number_of_content(struct xp_annotation *annotation, const struct xp_sampled_code *sampled,
				  const struct xp_code_bytes *code)
{
	const struct content_head head = {
		.start = sampled->function,
		.image = sampled->frame.image,
		.symbol = sampled->frame.symbol,
		.layer = sampled->frame.layer,
		.domain = code->bytes.size || sampled->frame.layer == XENOPROF_MODE_XEN ? 0 : sampled->domain,
	};
	struct xp_buffer content = {0};

	xp_put(&content, &head, sizeof(head));
	xp_put(&content, code->bytes.data, code->bytes.size);

	const uint32_t number = content.failed ? XP_NONE : xp_intern(&annotation->contents, content.data, content.size);

	xp_buffer_free(&content);
	return number;
}

static void add_listing(struct xp_annotation *annotation, const struct xp_sampled_code *sampled,
			const struct xp_seen_function *function)
{
	const struct xp_function_code *found = &function->found;

	*listing_of(annotation, function) = (struct xp_listing){
		.image = sampled->frame.image,
		.symbol = sampled->frame.symbol,
		.code_path = xp_strings_add(&annotation->profile->strings, found->path),
		.domain = sampled->domain,
		.layer = (uint8_t)sampled->frame.layer,
		.is_in_module = sampled->is_in_module,
		.start = sampled->function,
		.source = find_line(annotation, found, 0),
	};
	if (found->code.bytes.size)
		disassemble(annotation, function);
}

/* NULL if out of memory. */
static const struct xp_seen_function *find_function(struct xp_annotation *annotation,
						    const struct xp_sampled_code *sampled)
{
	const uint64_t key[] = {sampled->scope, sampled->function, sampled->domain,
				(uint64_t)sampled->frame.image << 32 | sampled->frame.symbol, sampled->instance};
	const uint32_t number = xp_out_of_memory() ? XP_NONE : xp_intern(&annotation->seen, key, sizeof(key));

	if (number < annotation->functions.count)
		return &annotation->functions.items[number];

	struct xp_seen_function *function = number == XP_NONE ? NULL : xp_push(&annotation->functions);

	if (!function)
		return NULL;
	sampled->load(sampled, &function->found);
	function->listing = number_of_content(annotation, sampled, &function->found.code);
	if (function->listing < annotation->listings.count) {
		struct xp_listing *listing = listing_of(annotation, function);

		listing->is_shared = listing->is_shared || listing->domain != sampled->domain;
		return function;
	}
	if (function->listing == XP_NONE || !xp_push(&annotation->listings))
		return NULL;
	add_listing(annotation, sampled, function);
	return xp_out_of_memory() ? NULL : function;
}

/* In code that was disassembled, whose instructions are numbered in their order: the one that holds the address. */
static uint32_t find_instruction(const struct xp_annotation *annotation, const struct xp_listing *listing,
				 uint64_t address)
{
	const uint32_t first = listing->instructions.items[0];
	const __typeof__(annotation->instructions) own = {
		.items = &annotation->instructions.items[first],
		.count = listing->instructions.count,
	};
	const size_t nr_begun = xp_count_up_to(&own, address, address);
	const size_t index = MAX(nr_begun, 1) - 1;

	if (address - listing->start >= XP_MAX_CODE_SIZE)
		xp_notify(&annotation->query->notifier,
			  XP_NOTICE(CODE_TOO_LONG, .subject = xp_profile_string(annotation->profile, listing->symbol),
				    .count = XP_MAX_CODE_SIZE));
	else if (own.items[index].address != address)
		xp_notify(&annotation->query->notifier,
			  XP_NOTICE(CODE_DIFFERS, .subject = xp_profile_string(annotation->profile, listing->symbol)));
	return first + (uint32_t)index;
}

/* A listing that has no code has an instruction for each address that was sampled. */
static uint32_t find_or_add_address(struct xp_annotation *annotation, const struct xp_seen_function *function,
				    uint64_t address)
{
	const struct xp_listing *listing = listing_of(annotation, function);
	size_t index = listing->instructions.count;

	while (index && xp_listed_instruction(annotation, listing, index - 1)->address > address)
		index--;
	if (index && xp_listed_instruction(annotation, listing, index - 1)->address == address)
		return listing->instructions.items[index - 1];
	return add_instruction(annotation, function, index, address, NULL);
}

static uint32_t take_sample(void *context, const struct xp_sampled_code *sampled)
{
	struct xp_annotation *annotation = context;
	const struct xp_seen_function *function = find_function(annotation, sampled);

	if (!function)
		return 0;

	const struct xp_listing *listing = listing_of(annotation, function);

	if (listing->has_code)
		return find_instruction(annotation, listing, sampled->address) + 1;
	return find_or_add_address(annotation, function, sampled->address) + 1;
}

void xp_annotation_attach(struct xp_annotation *annotation, struct xp_profile *profile, struct xp_query *query)
{
	annotation->profile = profile;
	annotation->query = query;
	query->keys |= XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_CODE);
	query->hooks.code = take_sample;
	query->hooks.code_context = annotation;
	query->hooks.code_symbols = &annotation->wanted;
}

void xp_annotation_free(struct xp_annotation *annotation)
{
	xp_each (listing, &annotation->listings)
		free(listing->instructions.items);
	xp_each (function, &annotation->functions)
		xp_function_code_free(&function->found);
	free(annotation->listings.items);
	free(annotation->instructions.items);
	free(annotation->functions.items);
	xp_interner_free(&annotation->contents);
	xp_interner_free(&annotation->seen);
	xp_sources_free(&annotation->sources);
	xp_name_filter_free(&annotation->wanted);
}
