// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts the addresses of samples into programs and generated code, and has their names asked for in time. */
#include "capture/kept/private.h"
#include "capture/poll_set.h"

/* The longest that the end of a recording waits for names. */
#define FINAL_WAIT_NS (15 * XP_NS_PER_SECOND)

/* Each round but the last may lose a reader to a bad file. */
enum { FINAL_ROUNDS = 4 };

struct xp_kept *xp_kept_new(struct xp_sink *sink)
{
	struct xp_kept *kept = xp_alloc(sizeof(*kept));

	if (!kept)
		return NULL;
	kept->sink = sink;
	kept->reader.arch = xp_host_arch(&sink->host);
	kept->files.processes = &sink->host.processes;
	kept->files.proc = xp_look_at_proc();
	sink->host.mapped_files = &kept->files;
	return kept;
}

void xp_kept_set_clock(struct xp_kept *kept, uint64_t offset)
{
	if (!kept)
		return;
	kept->clock_offset = offset;
	if (!kept->began)
		kept->began = xp_monotonic_ns() + offset;
}

static struct xp_mapping mapping_of(struct xp_kept *kept, const struct xp_fact *fact)
{
	return (struct xp_mapping){
		.start = fact->mapping.start,
		.end = fact->mapping.end,
		.file = xp_processes_file(&kept->sink->host.processes, XP_OWN_FILES,
					  xp_fact_text(fact, XP_FACT_FILE_PATH),
					  xp_fact_text(fact, XP_FACT_FILE_IDENTITY)),
	};
}

void xp_kept_note_change(struct xp_kept *kept, const struct xp_fact *fact)
{
	if (!kept)
		return;
	if (fact->kind == XP_FACT_TASK) {
		kept->stamps[fact->task.pid % XP_NR_PID_BUCKETS]++;
		return;
	}

	const struct xp_mapping mapping = mapping_of(kept, fact);

	kept->stamps[fact->mapping.pid % XP_NR_PID_BUCKETS]++;
	if (mapping.file != XP_NONE)
		xp_mapped_files_note(&kept->files, (uint32_t)fact->mapping.pid, &mapping);
}

void xp_kept_note_new_mapping(struct xp_kept *kept, const struct xp_fact *fact, int fd)
{
	if (!kept) {
		xp_close_fd(fd);
		return;
	}

	const char *path = xp_fact_text(fact, XP_FACT_FILE_PATH);

	if (xp_may_be_generated(path))
		xp_maps_watch(kept, (uint32_t)fact->mapping.pid, fact->mapping.time);
	if (*path == '/')
		xp_mapped_file_hold(&kept->files, mapping_of(kept, fact).file, fd);
}

void xp_kept_note_hidden(struct xp_kept *kept, uint32_t pid)
{
	if (kept)
		xp_intern(&kept->hidden, &pid, sizeof(pid));
}

static const char *advice_on_hidden(void)
{
	if (xp_is_in_user_namespace())
		return "Record from outside this user namespace.";
	if (xp_is_root())
		return "The recorder lacks CAP_SYS_PTRACE, or a security module is in the way.";
	return "Record as root.";
}

/* Once for each file. */
static void explain_if_hidden(struct xp_kept *kept, uint32_t pid)
{
	if (xp_intern_find(&kept->hidden, &pid, sizeof(pid)) == XP_NONE)
		return;
	xp_interner_clear(&kept->hidden);
	xp_emit_notice(kept->sink, XP_NOTICE(PROCESSES_HIDDEN, .count = 1),
		       "Some running processes would not show their mappings, so their functions have no names. %s",
		       advice_on_hidden());
}

static void note_address(struct xp_kept *kept, uint32_t pid, uint64_t address, uint64_t time, bool is_pc)
{
	const uint32_t stamp = kept->stamps[pid % XP_NR_PID_BUCKETS];
	struct xp_seen_address *seen =
		&kept->seen[(address ^ (uint64_t)pid << 40) * XP_HASH_FACTOR >> (64 - XP_SEEN_BITS)];
	const bool is_seen = seen->address == address && seen->pid == pid && seen->stamp == stamp && time >= seen->from;

	if (is_seen && !(is_pc && seen->lacks_file))
		return;

	const struct xp_processes *processes = &kept->sink->host.processes;
	struct xp_span span = XP_ALWAYS;
	const struct xp_mapping *mapping = xp_process_mapping(processes, pid, time, address, &span, NULL);

	if (!mapping) {
		explain_if_hidden(kept, pid);
		return;
	}

	const bool lacks_file = xp_own_code_lacks_file(kept->sink, mapping);
	const struct xp_process_code sampled = {.pid = pid, .address = address, .mapping = mapping};

	if (is_pc && lacks_file)
		xp_own_code_note_process(kept->sink, &kept->files.proc, sampled, kept->clock_offset);
	if (is_seen)
		return;
	if (span.last == XP_FOREVER)
		*seen = (struct xp_seen_address){
			.address = address, .from = span.from, .pid = pid, .stamp = stamp, .lacks_file = lacks_file};
	xp_programs_want(kept, pid, mapping, address, time);
	if (xp_may_be_generated(xp_file_path(processes, mapping->file)))
		xp_maps_want(kept, pid, address, time);
}

/* Returns how many frames it has done: that one, and maybe those after it that lie in the same mapping. */
static unsigned int note_frames(struct xp_kept *kept, const struct xp_site *site, unsigned int first, uint64_t time)
{
	const struct xp_host *host = &kept->sink->host;
	const unsigned int call_site_offset = xp_host_arch(host)->call_site_offset;
	const bool is_pc = !first;
	uint64_t address = site->frames[first] - (is_pc ? 0 : call_site_offset);

	if (!site->frames[first])
		return 1;
	/* For a PC alone, the cache of addresses is the shorter way. */
	if (site->nr_frames == 1) {
		note_address(kept, site->pid, address, time, is_pc);
		return 1;
	}

	const struct xp_found_mapping *found =
		xp_recent_mapping(&kept->mappings, &host->processes, site->pid, time, address);
	struct xp_wants *wants = found ? xp_programs_settled_wants(kept, site->pid, &found->mapping) : NULL;

	if (!wants || (is_pc && xp_own_code_lacks_file(kept->sink, &found->mapping))) {
		note_address(kept, site->pid, address, time, is_pc);
		return 1;
	}

	const struct xp_span around = found->around;
	const uint64_t bias = found->mapping.start - found->mapping.offset;
	const unsigned int end = site->nr_frames;
	unsigned int next = first;

	while (xp_span_has(around, address)) {
		xp_want_offset(wants, address - bias);
		if (++next == end)
			break;
		address = site->frames[next] - call_site_offset;
	}
	return next - first;
}

void xp_kept_note_sample(struct xp_kept *kept, const struct xp_site *site, uint64_t time)
{
	if (!kept || !(site->flags & XP_HAS_TASK))
		return;

	const uint64_t file = xp_sink_capturing_serial(kept->sink);

	if (kept->seen_in != file)
		memset(kept->seen, 0, sizeof(kept->seen));
	kept->seen_in = file;
	for (unsigned int i = (unsigned int)site->nr_xen + site->nr_kernel; i < site->nr_frames;)
		i += note_frames(kept, site, i, time);
}

void xp_kept_serve(struct xp_kept *kept)
{
	if (!kept)
		return;
	xp_symbol_reader_serve(&kept->reader);
	xp_maps_follow(kept, false);
	xp_mapped_files_release(&kept->files, false);
}

void xp_kept_ask(struct xp_kept *kept)
{
	if (!kept)
		return;

	const uint64_t current = xp_sink_serial(kept->sink);

	xp_maps_follow(kept, true);
	for (uint64_t file = kept->sink->outgoing ? current - 1 : current; file <= current; file++) {
		xp_programs_ask(kept, file);
		xp_maps_ask(kept, file);
	}
}

void xp_kept_finish(struct xp_kept *kept)
{
	if (!kept)
		return;

	const uint64_t deadline = xp_monotonic_ns() + FINAL_WAIT_NS;

	for (unsigned int round = 0; round < FINAL_ROUNDS; round++) {
		xp_kept_ask(kept);
		if (!kept->reader.pending.count)
			break;
		xp_symbol_reader_wait(&kept->reader, deadline);
	}
	if (kept->reader.pending.count)
		xp_emit_notice(kept->sink, XP_NOTICE(SYMBOLS_UNREADABLE, .count = 1),
			       "Some programs' symbols took too long to read, so the recording does not keep them.");
	xp_symbol_reader_stop(&kept->reader);
	xp_maps_free(kept);
	xp_mapped_files_release(&kept->files, true);
	kept->seen_in = 0;
}

int xp_kept_awaited_fd(const struct xp_kept *kept)
{
	if (!kept || !kept->sink->outgoing || !xp_symbol_reader_owes(&kept->reader, xp_sink_serial(kept->sink) - 1))
		return -1;
	return kept->reader.socket;
}

void xp_kept_close_outgoing(struct xp_kept *kept)
{
	if (!kept)
		return;
	xp_programs_close_file(kept, xp_sink_serial(kept->sink) - 1);
	xp_maps_close_file(kept, xp_sink_serial(kept->sink) - 1);
}

void xp_kept_forget(struct xp_kept *kept)
{
	if (!kept)
		return;
	xp_interner_clear(&kept->hidden);
	xp_own_code_clear(&kept->sink->own_code);
	xp_mapped_files_renumber(&kept->files);
	xp_programs_renumber(kept);
}

void xp_kept_free(struct xp_kept *kept)
{
	if (!kept)
		return;
	xp_symbol_reader_stop(&kept->reader);
	xp_programs_free(kept);
	xp_maps_free(kept);
	xp_mapped_files_free(&kept->files);
	xp_interner_free(&kept->hidden);
	kept->sink->host.mapped_files = NULL;
	free(kept);
}
