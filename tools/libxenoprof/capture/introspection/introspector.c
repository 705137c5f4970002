// SPDX-License-Identifier: GPL-2.0-or-later
/* Says when each guest's reader works: once to read its kernel, and from then on only for samples. */
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "capture/introspection/watched.h"
#include "capture/poll_set.h"
#include "host/domain_choice.h"

#define MAX_ROUND_NS (120 * XP_NS_PER_SECOND)
/* While samples fall in modules, they are listed this often. */
#define MODULES_INTERVAL_NS XP_NS_PER_SECOND

/* How long sampling waits for the guests; and after how long a wait at its end gets a notice. */
#define HEAD_START_NS (500 * XP_NS_PER_MS)
#define SILENT_WAIT_NS XP_NS_PER_SECOND
/* How long the rings may be left alone, for the last samples of a file or of a guest. */
#define LAST_SAMPLES_NS (250 * XP_NS_PER_MS)

/* A first look reads a whole kernel. With few at a time, the first guests have their names sooner. */
enum { MAX_FIRST_LOOKS = 4 };
enum { MAX_EVENTS = 16, WAIT_MS = 1 };
/* The samples of all guests that may wait. */
#define MAX_WAITING_SIZE ((size_t)128 << 20)

/* The readers of all guests. */
struct xp_introspector {
	struct xp_watch watch;
	XP_VECTOR(struct xp_watched *) guests; /* by domain; NULL for one that is not watched */
	size_t waiting_size;		       /* or more, until it is next counted */
	uint64_t fell_behind_in;	       /* the serial number of the last file in which it did */
	bool has_told_of_delay;
};

/* NULL if it is not watched. */
static struct xp_watched *find_guest(const struct xp_introspector *introspector, uint16_t domain)
{
	return domain < introspector->guests.count ? introspector->guests.items[domain] : NULL;
}

static enum xp_stage stage_of(const struct xp_watched *guest)
{
	return guest ? guest->stage : XP_STAGE_OVER;
}

static void set_up_guest(struct xp_watch *watch, const struct xenoprof_domain *domain, struct xp_watched *guest)
{
	const struct xp_host *host = &watch->sink->host;
	const struct xp_guest_access *access = &watch->access;
	enum xp_choice choice;
	const char *root = xp_guest_root_of(host, domain->domid, &choice);

	*guest = (struct xp_watched){
		.watch = watch,
		.domain = domain->domid,
		.stage = XP_STAGE_UNSTARTED,
		.hot = {.domain = domain->domid, .heat.is_frugal = watch->sink->is_frugal},
		.log.domain = domain->domid,
		.waiting = {.sink = watch->sink, .unwinder = watch->unwinder, .domain = domain->domid},
	};
	guest->config = (struct xp_reader_config){
		.arch = access->arch_of ? access->arch_of(access->context, domain->domid)
					: xp_arch_for_paging(xp_host_arch(host), domain->paging_control),
		.syscall_entry = domain->syscall_entry,
		.is_pv = domain->type == XENOPROF_TYPE_PV,
		.has_root = root && xp_sysroot_open(NULL, root, &guest->root, NULL),
		.is_frugal = watch->sink->is_frugal,
		.wants_reads = watch->setter.set != NULL,
		.wants_cpus = access->take_cpu != NULL,
		.is_polled = watch->setter.is_polled,
		.depth = watch->unwinder ? host->depth : 0,
		/* A domain may have two readers in one file, whose numbers must not meet. */
		.first_number = watch->nr_readers++ << 32,
	};
}

void xp_introspector_watch(struct xp_introspector *introspector, const struct xenoprof_domain *domain)
{
	if (!domain->syscall_entry || !domain->root || !xp_host_arch(&introspector->watch.sink->host)->walk_page_table)
		return;
	if (domain->domid >= introspector->guests.count && !xp_resize(&introspector->guests, domain->domid + 1U))
		return;

	struct xp_watched *guest = introspector->guests.items[domain->domid];

	if (!guest) {
		guest = xp_alloc(sizeof(*guest));
		if (!guest)
			return;
		introspector->guests.items[domain->domid] = guest;
		set_up_guest(&introspector->watch, domain, guest);
	}
	guest->page_table = domain->root;
}

bool xp_introspector_wants_root(const struct xp_introspector *introspector, uint16_t domain)
{
	const struct xp_watched *guest = introspector ? find_guest(introspector, domain) : NULL;

	return introspector && (!guest || (guest->stage != XP_STAGE_OVER && guest->stage != XP_STAGE_READY));
}

const struct xp_read_list *xp_introspector_reads(const struct xp_introspector *introspector, uint16_t domain)
{
	const struct xp_watched *guest = introspector ? find_guest(introspector, domain) : NULL;

	return guest && guest->reads.count ? &guest->reads : NULL;
}

static bool is_in_module(const struct xp_watched *guest, const struct xp_site *site)
{
	for (unsigned int i = 0; guest->kernel && i < site->nr_kernel; i++)
		if (!xp_symtab_spans(guest->kernel, site->frames[site->nr_xen + i]))
			return true;
	return false;
}

/* Once in a file, since it is when time is shortest. */
static void note_falling_behind(struct xp_introspector *introspector)
{
	struct xp_sink *sink = introspector->watch.sink;

	if (introspector->fell_behind_in == xp_sink_serial(sink))
		return;
	introspector->fell_behind_in = xp_sink_serial(sink);
	xp_emit_notice(
		sink, XP_NOTICE(INTROSPECTION_BEHIND, .count = 1),
		"Introspection fell behind, so some of the guests' samples have no process. Sample less often, or "
		"fewer guests.");
}

void xp_introspector_take(struct xp_introspector *introspector, const struct xp_sample *sample, struct xp_site *site,
			  const struct xp_sample_clues *clues)
{
	struct xp_watched *guest = find_guest(introspector, site->domain);
	struct xp_sink *sink = introspector->watch.sink;
	const bool has_task = guest && guest->reads.count && clues->findings;

	if (guest && !(guest->next_order & XP_CHECK_MODULES) && is_in_module(guest, site))
		guest->next_order |= XP_CHECK_MODULES;
	if (stage_of(guest) != XP_STAGE_OVER)
		xp_hot_kernel_note(&guest->hot, site);
	if (has_task && introspector->waiting_size < MAX_WAITING_SIZE) {
		const size_t before = guest->waiting.jobs.size;

		xp_waiting_add(&guest->waiting, sample, site, clues);
		introspector->waiting_size += guest->waiting.jobs.size - before;
		return;
	}
	if (has_task)
		note_falling_behind(introspector);
	xp_emit_without_task(sink, introspector->watch.unwinder, sample, site, &clues->rest);
}

/* Whether a guest that is between two rounds needs another now, and with what order. */
static bool needs_round(const struct xp_watched *guest, uint64_t now, bool is_urgent, unsigned int *order)
{
	const uint64_t since_look = now + guest->watch->clock_offset - guest->log.ended;
	const bool has_jobs = guest->waiting.jobs.size || guest->hot.addresses.count;

	*order = guest->next_order | XP_CHECK_MODULES;
	if (guest->debt == XP_OWES_BEGINNING)
		return true;
	if (guest->stage != XP_STAGE_READY || !guest->reads.count)
		return now >= guest->due;
	if ((guest->next_order & XP_CHECK_MODULES) && since_look >= MODULES_INTERVAL_NS && now >= guest->due)
		return true;
	*order &= ~(unsigned int)XP_CHECK_MODULES;
	return has_jobs && (is_urgent || now >= guest->due);
}

static unsigned int count_first_looks(const struct xp_introspector *introspector)
{
	unsigned int count = 0;

	xp_each (slot, &introspector->guests)
		if (stage_of(*slot) == XP_STAGE_FIRST_LOOK && (*slot)->began)
			count++;
	return count;
}

/* With is_urgent, samples do not wait for their round to be due. Returns whether any round is under way. */
static bool begin_rounds(struct xp_introspector *introspector, bool is_urgent)
{
	unsigned int nr_first = count_first_looks(introspector);
	bool is_busy = false;

	introspector->waiting_size = 0;
	xp_each (slot, &introspector->guests) {
		struct xp_watched *guest = *slot;
		unsigned int order;

		if (stage_of(guest) == XP_STAGE_UNSTARTED)
			xp_watched_start(guest);
		if (stage_of(guest) == XP_STAGE_OVER)
			continue;

		const uint64_t now = xp_monotonic_ns();
		const bool has_turn = guest->stage != XP_STAGE_GLANCED || nr_first++ < MAX_FIRST_LOOKS;

		if (!guest->began && has_turn && needs_round(guest, now, is_urgent, &order))
			xp_watched_begin_round(guest, order);
		else if (guest->began && now - guest->began > MAX_ROUND_NS)
			xp_watched_give_up(guest, "a look into it took too long");
		introspector->waiting_size += guest->waiting.jobs.size;
		is_busy |= guest->began != 0;
	}
	return is_busy;
}

static void serve_readers(struct xp_introspector *introspector, int wait_ms)
{
	struct epoll_event events[MAX_EVENTS];
	const int count = epoll_wait(introspector->watch.epoll, events, MAX_EVENTS, wait_ms);

	for (int i = 0; i < count; i++) {
		struct xp_watched *guest = events[i].data.ptr;

		if (guest->pid)
			xp_watched_receive(guest);
	}
}

typedef bool guest_test(const struct xp_watched *guest);

/* Its samples have no task, and it is not known to be booting. */
static bool is_unread(const struct xp_watched *guest)
{
	return guest->stage != XP_STAGE_READY && !guest->reads.count && !guest->nr_failed_searches;
}

static bool is_behind(const struct xp_watched *guest)
{
	return guest->debt != XP_OWES_NOTHING;
}

static bool has_jobs(const struct xp_watched *guest)
{
	return guest->stage == XP_STAGE_READY &&
	       (guest->waiting.jobs.size || (guest->reads.count && guest->hot.addresses.count));
}

static bool has_last_jobs(const struct xp_watched *guest)
{
	return guest->has_gone && has_jobs(guest);
}

static unsigned int count_guests(const struct xp_introspector *introspector, guest_test *test)
{
	unsigned int count = 0;

	xp_each (slot, &introspector->guests)
		if (stage_of(*slot) != XP_STAGE_OVER && test(*slot))
			count++;
	return count;
}

/* Serve the readers for as long as any guest passes the test, but no longer than that. Returns how many still do. */
static unsigned int serve_while(struct xp_introspector *introspector, guest_test *test, uint64_t ns)
{
	const uint64_t end = xp_saturating_sum(xp_monotonic_ns(), ns);

	while (count_guests(introspector, test) && xp_monotonic_ns() < end && begin_rounds(introspector, true))
		serve_readers(introspector, WAIT_MS);
	return count_guests(introspector, test);
}

/* Its samples have their tasks with them, so the reader needs nothing more of the guest for those. */
void xp_introspector_stop(struct xp_introspector *introspector, uint16_t domain)
{
	struct xp_watched *guest = find_guest(introspector, domain);

	if (stage_of(guest) == XP_STAGE_OVER)
		return;
	guest->has_gone = true;
	guest->next_order &= ~(unsigned int)XP_CHECK_MODULES;
	guest->debt = XP_OWES_NOTHING;
	serve_while(introspector, has_last_jobs, LAST_SAMPLES_NS);
	xp_watched_stop(guest);
}

void xp_introspector_forget(struct xp_introspector *introspector, uint16_t domain)
{
	struct xp_watched *guest = find_guest(introspector, domain);

	if (!guest)
		return;
	xp_watched_stop(guest);
	free(guest);
	introspector->guests.items[domain] = NULL;
}

void xp_introspector_serve(struct xp_introspector *introspector, uint64_t clock_offset, unsigned int ms)
{
	if (!introspector)
		return;

	const uint64_t end = xp_monotonic_ns() + ms * XP_NS_PER_MS;

	introspector->watch.clock_offset = clock_offset;
	serve_readers(introspector, 0);
	while (begin_rounds(introspector, false) && xp_monotonic_ns() < end)
		serve_readers(introspector, WAIT_MS);

	if (introspector->has_told_of_delay && !count_guests(introspector, is_unread)) {
		introspector->has_told_of_delay = false;
		xp_notifyf(&introspector->watch.sink->notifier, XP_NOTICE(INTROSPECTION_BEHIND),
			   "Introspection has caught up: every guest has been read.");
	}
}

static void ask(struct xp_introspector *introspector)
{
	xp_each (slot, &introspector->guests)
		if (stage_of(*slot) != XP_STAGE_OVER)
			(*slot)->debt = XP_OWES_BEGINNING;
}

bool xp_introspector_is_behind(const struct xp_introspector *introspector)
{
	return introspector && count_guests(introspector, is_behind);
}

void xp_introspector_start(struct xp_introspector *introspector, uint64_t clock_offset)
{
	if (!introspector)
		return;
	introspector->watch.clock_offset = clock_offset;
	ask(introspector);

	const unsigned int nr_unread = serve_while(introspector, is_unread, HEAD_START_NS);

	if (!nr_unread)
		return;
	introspector->has_told_of_delay = true;
	xp_emit_notice(introspector->watch.sink, XP_NOTICE(INTROSPECTION_BEHIND, .count = nr_unread),
		       "Sampling began before %u of the guests had been read. Their first samples have the kernel's "
		       "names, but may lack a process and callers.",
		       nr_unread);
}

static void flush(struct xp_introspector *introspector, uint64_t ns)
{
	serve_while(introspector, has_jobs, ns);
	xp_each (slot, &introspector->guests)
		if (stage_of(*slot) != XP_STAGE_OVER)
			xp_waiting_give_up(&(*slot)->waiting);
}

void xp_introspector_flush(struct xp_introspector *introspector)
{
	if (introspector)
		flush(introspector, XP_FOREVER);
}

void xp_introspector_cut(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	flush(introspector, LAST_SAMPLES_NS);
	xp_each (slot, &introspector->guests) {
		if (!*slot)
			continue;
		(*slot)->next_order |= XP_BEGIN_FILE;
		xp_heat_clear(&(*slot)->hot.heat);
	}
	ask(introspector);
}

void xp_introspector_sync(struct xp_introspector *introspector, uint64_t clock_offset)
{
	if (!introspector)
		return;
	introspector->watch.clock_offset = clock_offset;
	ask(introspector);

	const unsigned int nr_behind = serve_while(introspector, is_behind, SILENT_WAIT_NS);

	if (!nr_behind)
		return;
	xp_notifyf(&introspector->watch.sink->notifier, XP_NOTICE(INTROSPECTION_BEHIND),
		   "Sampling has stopped. Waiting for the last names of %u of the guests.", nr_behind);
	serve_while(introspector, is_behind, XP_FOREVER);
}

void xp_introspector_describe(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	xp_each (slot, &introspector->guests) {
		if (!*slot)
			continue;
		(*slot)->nr_tables = MIN((*slot)->nr_tables, 1);
		(*slot)->waiting.debt = 0;
		xp_snapshot_log_describe(&(*slot)->log, introspector->watch.sink);
	}
}

static bool set_up(struct xp_watch *watch, int outer_epoll, struct xp_error *error)
{
	struct epoll_event event = {.events = EPOLLIN};

	if (!watch->access.read_frames) {
		watch->memory = xp_guest_memory_open(error);
		if (!watch->memory)
			return false;
	}
	watch->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (watch->epoll < 0 || epoll_ctl(outer_epoll, EPOLL_CTL_ADD, watch->epoll, &event))
		return xp_fail_errno(error, "cannot watch the guests' readers: %s", strerror(errno));
	if (watch->unwinder)
		xp_unwinder_note_introspection(watch->unwinder);
	return true;
}

struct xp_introspector *xp_introspector_open(struct xp_sink *sink, struct xp_unwinder *unwinder,
					     struct xp_read_setter setter, struct xp_guest_access access, int epoll,
					     struct xp_error *error)
{
	struct xp_introspector *introspector = xp_alloc(sizeof(*introspector));

	if (!introspector) {
		(void)xp_no_memory(error);
		return NULL;
	}
	introspector->watch =
		(struct xp_watch){.sink = sink, .unwinder = unwinder, .setter = setter, .access = access, .epoll = -1};
	if (!set_up(&introspector->watch, epoll, error)) {
		xp_introspector_close(introspector);
		return NULL;
	}
	return introspector;
}

void xp_introspector_close(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	for (size_t domain = 0; domain < introspector->guests.count; domain++)
		xp_introspector_forget(introspector, (uint16_t)domain);
	free(introspector->guests.items);
	xp_guest_memory_close(introspector->watch.memory);
	xp_close_fd(introspector->watch.epoll);
	free(introspector);
}
