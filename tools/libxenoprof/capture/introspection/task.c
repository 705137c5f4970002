// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the lists of reads that find a vCPU's current task, and decodes their findings. */
#include "capture/introspection/task.h"

enum { FIRST_LIST = 1, EXACT_LIST };

enum { GLANCE_BUDGET = 512 };
/* The part of a task_struct that the first list copies. Debian's have what is needed between 1,100 and 4,000. */
enum { COPY_FROM = 1024, COPY_SIZE = 4096 };

/* The reads of the exact list, in its order. Xen needs the fewest lookups if those of one object are together. */
enum read_id {
	TASK,
	TID,
	PID,
	MM,
	PARENT,
	LEADER,
	YIELDS,
	PREEMPTIONS,
	EXEC_ID,
	THREAD_NAME,
	START_TIME,
	NAME,
	CODE_START,
	CODE_END,
	STACK_START,
	VDSO,
	PROGRAM_FILE,
	TABLE_POINTER,
	PROGRAM,
	PAGE_TABLE,
	/* Only for a vCPU that runs on while it is read. The last two show whether it has switched meanwhile. */
	KERNEL_STACK,
	THREAD_POINTER,
	TASK_AGAIN,
	CPU_SWITCHES,
	NR_READS,
};

_Static_assert(NR_READS <= XENOPROF_MAX_READS, "Xen makes no more reads");

/* A member of the object that an earlier read points to. */
struct step {
	enum read_id base;
	enum xp_member_id member;
};

static const struct step steps[NR_READS] = {
	[TID] = {TASK, XP_TASK_TID},
	[PID] = {TASK, XP_TASK_PID},
	[MM] = {TASK, XP_TASK_MM},
	[PARENT] = {TASK, XP_TASK_PARENT},
	[LEADER] = {TASK, XP_TASK_LEADER},
	[YIELDS] = {TASK, XP_TASK_YIELDS},
	[PREEMPTIONS] = {TASK, XP_TASK_PREEMPTIONS},
	[EXEC_ID] = {TASK, XP_TASK_EXEC_ID},
	[THREAD_NAME] = {TASK, XP_TASK_NAME},
	[START_TIME] = {LEADER, XP_TASK_START_TIME},
	[NAME] = {LEADER, XP_TASK_NAME},
	[CODE_START] = {MM, XP_MM_CODE_START},
	[CODE_END] = {MM, XP_MM_CODE_END},
	[STACK_START] = {MM, XP_MM_STACK_START},
	[VDSO] = {MM, XP_MM_VDSO},
	[PROGRAM_FILE] = {MM, XP_MM_PROGRAM},
	[TABLE_POINTER] = {MM, XP_MM_PAGE_TABLE},
	[PROGRAM] = {PROGRAM_FILE, XP_FILE_INODE},
	[KERNEL_STACK] = {TASK, XP_TASK_STACK},
	[THREAD_POINTER] = {TASK, XP_TASK_THREAD_POINTER},
};

/* The value of each read; 0 if it failed. */
struct values {
	uint64_t of[NR_READS];
	char name[XP_TASK_NAME_SIZE], thread_name[XP_TASK_NAME_SIZE];
	bool knows_space, is_in_exec;
};

static uint64_t current_task_offset(const struct xp_guest *guest)
{
	if (guest->addresses[XP_AT_CURRENT_TASK])
		return guest->addresses[XP_AT_CURRENT_TASK];
	return guest->addresses[XP_AT_HOT_DATA] + guest->members[XP_HOT_CURRENT_TASK].offset;
}

/* Returns 0 if this table shows no such code. */
static uint64_t glance(struct xp_space *space, uint64_t syscall_entry, uint64_t page_table)
{
	xp_space_forget(space, GLANCE_BUDGET);
	if (!xp_space_keep_kernel_half(space, page_table))
		return 0;
	return xp_guest_glance(space, xp_guest_find_text(space, syscall_entry));
}

void xp_make_first_list(struct xp_guest *guest, uint64_t syscall_entry, uint64_t page_table, struct xp_read_list *list)
{
	const uint64_t user_bit = guest->space.arch->kpti_user_bit;
	uint64_t offset = glance(&guest->space, syscall_entry, page_table);

	if (!offset && (page_table & user_bit))
		offset = glance(&guest->space, syscall_entry, page_table & ~user_bit);
	*list = (struct xp_read_list){
		.id = FIRST_LIST,
		.count = offset ? 2 : 0,
		.reads = {{.base = XENOPROF_BASE_CPU, .offset = offset, .size = sizeof(uint64_t)},
			  {.base = TASK, .offset = COPY_FROM, .size = COPY_SIZE}},
	};
}

static uint16_t size_of(const struct xp_guest *guest, enum read_id id)
{
	const uint32_t size = guest->members[steps[id].member].size;

	return (uint16_t)MAX(MIN(size, steps[id].member == XP_TASK_NAME ? XP_TASK_NAME_SIZE : sizeof(uint64_t)), 1);
}

static struct xenoprof_read read_of_member(const struct xp_guest *guest, enum read_id id)
{
	return (struct xenoprof_read){
		.base = (uint8_t)steps[id].base,
		.offset = guest->members[steps[id].member].offset,
		.size = size_of(guest, id),
	};
}

static struct xenoprof_read read_of_cpu(uint64_t offset)
{
	return (struct xenoprof_read){.base = XENOPROF_BASE_CPU, .offset = offset, .size = sizeof(uint64_t)};
}

void xp_make_exact_list(const struct xp_guest *guest, bool is_polled, struct xp_read_list *list)
{
	*list = (struct xp_read_list){.id = EXACT_LIST, .count = PAGE_TABLE + 1};
	list->reads[TASK] = read_of_cpu(current_task_offset(guest));
	for (enum read_id id = TID; id < PAGE_TABLE; id++)
		list->reads[id] = read_of_member(guest, id);
	list->reads[PAGE_TABLE] = (struct xenoprof_read){
		.base = TABLE_POINTER,
		.size = sizeof(uint64_t),
		.flags = XENOPROF_READ_ADDRESS,
	};
	if (!is_polled || !xp_guest_shows_switches(guest))
		return;

	list->count = NR_READS;
	list->reads[KERNEL_STACK] = read_of_member(guest, KERNEL_STACK);
	list->reads[THREAD_POINTER] = read_of_member(guest, THREAD_POINTER);
	list->reads[TASK_AGAIN] = list->reads[TASK];
	list->reads[CPU_SWITCHES] =
		read_of_cpu(guest->addresses[XP_AT_RUN_QUEUE] + guest->members[XP_QUEUE_SWITCHES].offset);
}

static void take_value(struct values *values, enum read_id id, const void *bytes, size_t size)
{
	if (id == NAME)
		memcpy(values->name, bytes, size);
	else if (id == THREAD_NAME)
		memcpy(values->thread_name, bytes, size);
	else
		values->of[id] = xp_load(bytes, size);
}

static bool decode_exact(const struct xp_read_list *list, const struct xenoprof_findings *findings,
			 struct values *values)
{
	const uint32_t of_the_task = (1U << CODE_START) - 1;
	const uint64_t *words = (const uint64_t *)(findings + 1);
	size_t at = 0;

	if (!list->count || (findings->failed & of_the_task))
		return false;
	for (enum read_id id = TASK; id < list->count; id++) {
		const size_t size = list->reads[id].size;

		if (findings->failed & 1U << id)
			continue;
		if (at + howmany(size, sizeof(*words)) > findings->nr_words)
			return false;
		take_value(values, id, words + at, size);
		at += howmany(size, sizeof(*words));
	}
	values->knows_space = !(findings->failed & 1U << PAGE_TABLE);
	return true;
}

/* Make one of the exact list's reads now. */
static void read_late(struct xp_guest *guest, struct values *values, enum read_id id)
{
	const uint64_t address = values->of[steps[id].base] + guest->members[steps[id].member].offset;
	uint8_t bytes[XP_TASK_NAME_SIZE];

	if (xp_space_read_kernel(&guest->space, address, bytes, size_of(guest, id)))
		take_value(values, id, bytes, size_of(guest, id));
}

static bool has_space(struct xp_guest *guest, uint64_t task, uint64_t pid, uint64_t mm, uint64_t exec_id)
{
	if (!mm || xp_guest_member(guest, task, XP_TASK_MM) != mm)
		return false;
	return xp_guest_member(guest, task, XP_TASK_PID) == pid &&
	       xp_guest_member(guest, task, XP_TASK_EXEC_ID) == exec_id;
}

/* What lies outside the copy can still be read, for as long as the process is there. */
static void complete_first(struct xp_guest *guest, struct values *values)
{
	uint64_t *of = values->of;

	if (of[LEADER] != of[TASK]) {
		memset(values->name, 0, sizeof(values->name));
		if (xp_guest_member(guest, of[LEADER], XP_TASK_TID) != of[PID] ||
		    xp_guest_member(guest, of[LEADER], XP_TASK_EXEC_ID) != of[EXEC_ID])
			return;
		read_late(guest, values, START_TIME);
		read_late(guest, values, NAME);
	}
	if (!has_space(guest, of[LEADER], of[PID], of[MM], of[EXEC_ID]))
		return;
	for (enum read_id id = CODE_START; id < PAGE_TABLE; id++)
		read_late(guest, values, id);
	values->knows_space = xp_space_translate(&guest->space, 0, of[TABLE_POINTER], &of[PAGE_TABLE]);
}

static bool has_copied_flag(const uint8_t *copy, const struct xp_member_place *flag)
{
	const uint64_t at = (uint64_t)flag->offset - COPY_FROM;

	return flag->size && at < COPY_SIZE && (copy[at] >> flag->bit & 1);
}

static bool decode_first(struct xp_guest *guest, const struct xp_read_list *list,
			 const struct xenoprof_findings *findings, struct values *values)
{
	const uint64_t *words = (const uint64_t *)(findings + 1);
	const uint8_t *copy = (const uint8_t *)(words + 1);

	/* The glance may have guessed wrong. */
	if (list->reads[TASK].offset != current_task_offset(guest))
		return false;
	if (findings->nr_words != 1 + COPY_SIZE / sizeof(*words))
		return false;
	values->of[TASK] = words[0];
	for (enum read_id id = TID; id < CODE_START; id++) {
		const uint64_t at = (uint64_t)guest->members[steps[id].member].offset - COPY_FROM;

		if (at > (uint64_t)COPY_SIZE - size_of(guest, id))
			return false;
		take_value(values, id, copy + at, size_of(guest, id));
	}
	values->is_in_exec = has_copied_flag(copy, &guest->members[XP_TASK_IN_EXEC]);
	complete_first(guest, values);
	return true;
}

bool xp_decode_task(struct xp_guest *guest, const struct xp_task_lists *lists, const struct xenoprof_findings *findings,
		    struct xp_guest_task *task)
{
	struct values values = {0};
	const uint64_t *of = values.of;
	const bool is_decoded = findings->id == EXACT_LIST ? decode_exact(&lists->exact, findings, &values)
							   : decode_first(guest, &lists->first, findings, &values);

	if (!is_decoded)
		return false;
	*task = (struct xp_guest_task){
		.process = {.pid = of[PID], .start_time = of[START_TIME], .exec_id = of[EXEC_ID], .mm = of[MM]},
		.address = of[TASK],
		.leader = of[LEADER],
		.parent = of[PARENT],
		.tid = of[TID],
		.nr_switches = of[YIELDS] + of[PREEMPTIONS],
		.knows_space = values.knows_space,
		.is_in_exec = values.is_in_exec,
		.page_table = of[PAGE_TABLE],
		.code_start = of[CODE_START],
		.code_end = of[CODE_END],
		.stack_start = of[STACK_START],
		.vdso = of[VDSO],
		.program = of[PROGRAM],
		.kernel_stack = of[KERNEL_STACK],
		.thread_pointer = of[THREAD_POINTER],
		.nr_cpu_switches = of[CPU_SWITCHES],
		.was_read_whole = of[TASK_AGAIN] == of[TASK],
	};

	/* Each CPU has an idle task, with a name of its own. */
	const char *name = of[PID] ? values.name : "swapper";

	memcpy(task->process.name, name, strnlen(name, XP_TASK_NAME_SIZE - 1));
	memcpy(task->thread_name, values.thread_name, strnlen(values.thread_name, XP_TASK_NAME_SIZE - 1));
	return true;
}

/* The kernel moves to the next task's page table before it moves to that task. */
bool xp_task_has_table(const struct xp_guest *guest, const struct xp_guest_task *task, uint64_t page_table)
{
	const uint64_t user_bit = guest->is_pv ? 0 : guest->space.arch->kpti_user_bit;

	return !task->knows_space || !page_table || page_table == task->page_table ||
	       page_table == (task->page_table | user_bit);
}

bool xp_task_lives(struct xp_guest *guest, const struct xp_guest_task *task)
{
	const struct xp_process_key *process = &task->process;

	return has_space(guest, task->address, process->pid, process->mm, process->exec_id) ||
	       has_space(guest, task->leader, process->pid, process->mm, process->exec_id);
}
