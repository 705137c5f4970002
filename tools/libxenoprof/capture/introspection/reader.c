// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader's own loop: find the kernel once, and then do a round of work whenever the parent asks. */
#include <unistd.h>

#include "capture/introspection/reader.h"
#include "capture/introspection/sampled.h"
#include "capture/sandbox.h"

enum { SOCKET = 0, PAGES_PER_ROUND = 32768 };

/* All that the child keeps. */
struct reader {
	struct xp_exchange *exchange;
	const struct xp_reader_config *config;
	struct xp_guest guest;
	struct xp_buffer modules; /* the list that was last sent */
	struct xp_sampled sampled;
	struct xp_reply reply; /* the latest */
};

/* Once the parent has gone, so does the child. */
static void await_reply(struct reader *reader)
{
	if (read(SOCKET, &reader->reply, sizeof(reader->reply)) != sizeof(reader->reply))
		_exit(0);
}

/* After a failed allocation, what was found may have holes that would misname code. So nothing more is sent. */
static void send_message(struct reader *reader, struct xp_message message)
{
	if (xp_out_of_memory())
		_exit(1);
	if (write(SOCKET, &message, sizeof(message)) != sizeof(message))
		_exit(0);
	await_reply(reader);
}

static void send_payload(struct reader *reader, struct xp_message message, const void *payload)
{
	if (message.size > XP_PAYLOAD_SIZE)
		_exit(1);
	if (message.size)
		memcpy(reader->exchange->payload, payload, message.size);
	send_message(reader, message);
}

static void send_error(struct reader *reader, enum xp_message_kind kind, const struct xp_error *error)
{
	send_payload(reader, (struct xp_message){.kind = kind, .size = strlen(error->message)}, error->message);
}

/* And free it. One that is empty is not sent. */
static void send_buffer(struct reader *reader, enum xp_message_kind kind, struct xp_buffer *buffer)
{
	if (buffer->size)
		send_payload(reader, (struct xp_message){.kind = kind, .size = buffer->size}, buffer->data);
	xp_buffer_free(buffer);
}

static void send_reads(struct reader *reader, const struct xp_read_list *list)
{
	send_payload(reader, (struct xp_message){.kind = XP_FOUND_READS, .size = sizeof(*list)}, list);
}

/* The frame source of the child. */
static void ask_for_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	struct reader *reader = context;
	struct xp_exchange *exchange = reader->exchange;

	memcpy(exchange->frames, frames, count * sizeof(*frames));
	send_message(reader, (struct xp_message){.kind = XP_WANT_FRAMES, .size = count});
	memcpy(pages, exchange->payload, count * XP_PAGE_SIZE);
	for (size_t i = 0; i < count; i++)
		readable[i] = exchange->readable[i];
}

/* Its xp_root_reader. */
static size_t ask_for_file(void *context, const char *path, uint64_t offset, size_t size, uint8_t *out,
			   uint64_t *file_size)
{
	struct reader *reader = context;

	reader->exchange->frames[0] = size;
	send_payload(reader, (struct xp_message){.kind = XP_WANT_FILE, .size = strlen(path), .address = offset}, path);
	memcpy(out, reader->exchange->payload, reader->reply.size);
	*file_size = reader->reply.file_size;
	return reader->reply.size;
}

/* These two free what they have sent. */
static void send_table(struct reader *reader, struct xp_symtab *table)
{
	struct xp_buffer encoded = {0};

	xp_symtab_encode(table, &encoded);
	send_buffer(reader, XP_FOUND_TABLE, &encoded);
	xp_symtab_free(table);
}

static void send_orc(struct reader *reader, struct xp_orc *orc)
{
	struct xp_buffer *both = &orc->ips;

	xp_put(both, orc->entries.data, orc->entries.size);
	send_payload(reader, (struct xp_message){.kind = XP_FOUND_ORC, .size = both->size, .address = orc->ips_address},
		     both->data);
	xp_orc_free(orc);
}

static void send_modules(struct reader *reader)
{
	const struct xp_guest_module *modules = (const void *)reader->modules.data;
	const size_t count = reader->modules.size / sizeof(*modules);
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_MODULES, "modules");
	struct xp_orc orc;

	if (!table)
		_exit(1);
	for (size_t i = 0; i < count; i++)
		if (!xp_guest_add_module_symbols(&reader->guest, &modules[i], table))
			_exit(1);
	xp_symtab_finish(table);
	send_table(reader, table);
	if (!reader->config->depth)
		return;
	for (size_t i = 0; i < count; i++)
		if (xp_guest_read_module_orc(&reader->guest, &modules[i], &orc))
			send_orc(reader, &orc);
}

static bool are_equal(const struct xp_buffer *a, const struct xp_buffer *b)
{
	if (a->size != b->size)
		return false;
	return !a->size || !memcmp(a->data, b->data, a->size);
}

static void send_modules_if_changed(struct reader *reader)
{
	struct xp_buffer list = {0};

	xp_guest_list_modules(&reader->guest, &list);

	const bool has_changed = !are_equal(&list, &reader->modules);

	xp_buffer_free(&reader->modules);
	reader->modules = list;
	if (has_changed)
		send_modules(reader);
}

/* A guest may still be booting, so this tries for as long as the parent lets it. */
static void send_kernel(struct reader *reader)
{
	struct xp_error error;

	for (;;) {
		struct xp_symtab *table = xp_guest_find_kernel(&reader->guest, reader->config->syscall_entry,
							       reader->reply.page_table, &error);

		if (table) {
			send_table(reader, table);
			return;
		}
		send_error(reader, XP_FOUND_NOTHING, &error);
	}
}

/* Where the layout does not allow the exact list, an empty one has the parent ask for snapshots. */
static void send_exact_reads(struct reader *reader)
{
	struct xp_read_list *list = &reader->sampled.lists.exact;
	struct xp_buffer cpus = {0};
	struct xp_error error;

	if (!reader->config->wants_reads)
		return;
	if (reader->config->wants_cpus) {
		xp_guest_list_cpus(&reader->guest, &cpus);
		send_buffer(reader, XP_FOUND_CPUS, &cpus);
	}
	if (xp_guest_check_tasks(&reader->guest, &error))
		xp_make_exact_list(&reader->guest, reader->config->is_polled, list);
	else
		send_error(reader, XP_FOUND_GAP, &error);
	send_reads(reader, list);
	if (list->count && !xp_guest_check_page_cache(&reader->guest, &error))
		send_error(reader, XP_FOUND_GAP, &error);
}

/* The lists come as early as they can, since each makes samples better or cheaper. */
static void take_first_look(struct reader *reader)
{
	struct xp_guest *guest = &reader->guest;
	struct xp_error error;
	struct xp_orc orc;

	await_reply(reader);
	if (reader->config->wants_reads && !reader->config->wants_cpus)
		xp_make_first_list(guest, reader->config->syscall_entry, reader->reply.page_table,
				   &reader->sampled.lists.first);
	send_reads(reader, &reader->sampled.lists.first);
	send_kernel(reader);
	xp_space_forget(&guest->space, PAGES_PER_ROUND);

	const bool has_layout = xp_guest_read_layout(guest, &error);

	if (has_layout)
		send_exact_reads(reader);
	if (reader->config->depth && xp_guest_read_kernel_orc(guest, &orc))
		send_orc(reader, &orc);
	if (!has_layout) {
		send_error(reader, XP_FOUND_NO_LAYOUT, &error);
		_exit(0);
	}
	if (!xp_guest_check_modules(guest, &error))
		send_error(reader, XP_FOUND_GAP, &error);
	if (!xp_guest_check_mappings(guest, &error))
		send_error(reader, XP_FOUND_GAP, &error);
}

static void tell_hot_functions(struct reader *reader, const struct xp_reply *order, struct xp_buffer *facts)
{
	struct xp_buffer bytes = {0};
	struct xp_buffer text = {0};

	for (size_t i = 0; i < order->nr_hot; i++) {
		const struct xp_code_span function = reader->exchange->hot[i];
		struct xp_fact fact = {
			.code = {.owner = XP_CODE_OF_KERNEL, .address = function.start, .time = order->time}};

		bytes.size = 0;
		if (!xp_space_append(&reader->guest.space, function.start, function.size, &bytes))
			continue;
		xp_set_code_bytes(&fact, bytes.data, bytes.size, &text);
		xp_fact_encode(&fact, facts);
	}
	xp_buffer_free(&bytes);
	xp_buffer_free(&text);
}

static void do_round(struct reader *reader)
{
	const struct xp_reply order = reader->reply;
	struct xp_job_results results = {0};
	struct xp_buffer items = {0};

	xp_space_forget(&reader->guest.space, PAGES_PER_ROUND);
	if (order.flags & XP_BEGIN_FILE)
		xp_sampled_forget(&reader->sampled);
	xp_do_jobs(&reader->sampled, reader->exchange->jobs, order.size, &results);
	tell_hot_functions(reader, &order, &results.facts);
	send_buffer(reader, XP_FOUND_FACTS, &results.facts);
	send_buffer(reader, XP_FOUND_PIECES, &results.pieces);
	send_buffer(reader, XP_FOUND_ANSWERS, &results.answers);

	if (order.flags & XP_CHECK_MODULES)
		send_modules_if_changed(reader);
	if (order.flags & XP_LIST_PROCESSES)
		xp_guest_list_processes(&reader->guest, &items);
	send_payload(reader, (struct xp_message){.kind = XP_FOUND_ITEMS, .size = items.size}, items.data);
	xp_buffer_free(&items);
}

void xp_read_guest(struct xp_exchange *exchange, const struct xp_reader_config *config)
{
	/* Only the child touches it. On the stack, it would cut the profile of this very process short. */
	static struct reader reader;

	reader.exchange = exchange;
	reader.config = config;
	reader.guest.is_pv = config->is_pv;
	reader.guest.space.arch = config->arch;
	reader.guest.space.source = (struct xp_frame_source){.read = ask_for_frames, .context = &reader};
	reader.sampled = (struct xp_sampled){
		.files = {.guest = &reader.guest,
			  .read_root = config->has_root ? ask_for_file : NULL,
			  .context = &reader,
			  .heat.is_frugal = config->is_frugal},
		.depth = config->depth,
		.last_number = config->first_number,
	};

	/* A mark that came with the fork is the parent's business. */
	xp_take_out_of_memory();
	if (!xp_enter_sandbox(config->arch, XP_MAY_DO_NOTHING_ELSE))
		_exit(1);
	take_first_look(&reader);
	for (;;)
		do_round(&reader);
}
