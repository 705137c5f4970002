// SPDX-License-Identifier: GPL-2.0-or-later
/* KVM's machines, their names, and the way from its tracepoints to exits and run states. It needs no KVM. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/trace/follow.h"
#include "base/scratch.h"
#include "source/kvm/translator.h"
#include "unit.h"

#define ENTRY UINT64_C(0xffffffff81a00080)
#define SECOND XP_NS_PER_SECOND

/* No process has these ids. */
enum { QEMU = 5000000, VCPU_0, VCPU_1, OTHER, IDLE = 0 };
enum { PREEMPTED = 0x100, SLEEPS = 1, DIES = 0x10, VMX = 1, SVM = 2, START = 1000 };

static struct xp_sink sink;
static struct xp_machines machines;
static struct xp_translator translator;
static struct xp_machine *machine;
static int recording;

/* What the reader of the trace has found. */
static struct xp_trace_totals totals;
static XP_VECTOR(struct xp_exit) exits;

static int set_up(void **state)
{
	char path[PATH_MAX];

	(void)state;
	recording = memfd_create("recording", MFD_CLOEXEC);
	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", recording);
	sink = (struct xp_sink){.writer = xp_writer_open(path, NULL)};
	machines = (struct xp_machines){.sink = &sink};
	translator = (struct xp_translator){.machines = &machines};
	machine = xp_machines_add(&machines, QEMU, 1);
	xp_machine_add_vcpu(&machines, machine, 0, VCPU_0, 1);
	return xp_translator_start(&translator, 2, START) ? 0 : -1;
}

static int tear_down(void **state)
{
	(void)state;
	xp_translator_free(&translator);
	xp_machines_free(&machines);
	xp_sink_close(&sink);
	close(recording);
	free(totals.vcpus.items);
	free(exits.items);
	memset(&totals, 0, sizeof(totals));
	memset(&exits, 0, sizeof(exits));
	return 0;
}

#define FIRE(at, on_cpu, thread, which, ...) \
	xp_translate(&translator, &(struct xp_kernel_event){.time = (at), \
							    .cpu = (on_cpu), \
							    .pid = QEMU, \
							    .tid = (thread), \
							    .tracepoint = XP_ON_##which, \
							    .fields = {__VA_ARGS__}})

static bool keep_exit(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit)
{
	(void)context, (void)vcpu;
	*xp_push(&exits) = *exit;
	return true;
}

static void gather(struct xp_buffer *payloads)
{
	const struct xp_buffer *bytes = &translator.out.bytes;

	xp_vcpu_trace_gather(payloads, &(struct xp_cursor){.at = bytes->data, .end = bytes->data + bytes->size});
	xp_vcpu_trace_clear(&translator.out);
}

static void follow_after(struct xp_buffer payloads, uint64_t end)
{
	xp_translator_mark_time(&translator, end);
	gather(&payloads);

	struct xp_event_stream *stream = xp_vcpu_trace_decode(&payloads);

	assert_true(xp_follow_trace(stream, (struct xp_trace_window){.until = XP_FOREVER},
				    &(struct xp_trace_visitor){.exit = keep_exit}, &totals));
	assert_int_equal(stream->skipped_bytes, 0);
	stream->close(stream);
	xp_buffer_free(&payloads);
}

static void follow(uint64_t end)
{
	follow_after((struct xp_buffer){0}, end);
}

static void assert_times(uint16_t domain, uint16_t id, uint64_t running, uint64_t runnable, uint64_t blocked)
{
	xp_each (vcpu, &totals.vcpus) {
		if (vcpu->domain != domain || vcpu->id != id)
			continue;
		assert_int_equal(vcpu->times[XP_RUNNING], running);
		assert_int_equal(vcpu->times[XP_RUNNABLE], runnable);
		assert_int_equal(vcpu->times[XP_BLOCKED], blocked);
		return;
	}
	fail_msg("no vCPU %u of domain %u", id, domain);
}

TEST(a_vcpu_runs_waits_behind_the_host_and_sleeps)
{
	FIRE(1010, 0, VCPU_0, EXIT, 0x7b, ENTRY, SVM);
	FIRE(1012, 0, VCPU_0, PORT, 0x3f8, 1);
	FIRE(1015, 0, VCPU_0, WAKEUP, VCPU_0);
	FIRE(1020, 0, VCPU_0, SWITCH, VCPU_0, PREEMPTED, OTHER);
	FIRE(1120, 0, OTHER, SWITCH, OTHER, SLEEPS, VCPU_0);
	FIRE(1125, 0, VCPU_0, ENTRY, 0);
	FIRE(1200, 0, VCPU_0, SWITCH, VCPU_0, SLEEPS, IDLE);
	FIRE(1700, 0, IDLE, WAKEUP, VCPU_0);
	FIRE(1707, 1, IDLE, SWITCH, IDLE, 0, VCPU_0);
	follow(2000);

	assert_times(1, 0, 20 + 80 + 293, 100 + 7, 500);
	assert_times(0, 0, 100, 0, 900);
	assert_int_equal(exits.count, 1);
	assert_true(exits.items[0].handling == 15 && exits.items[0].descheduled == 100 && exits.items[0].pc == ENTRY);
	assert_true(exits.items[0].details[XP_DETAIL_PORT] == 0x3f8 && exits.items[0].is_write);
}

TEST(what_one_cpu_traced_before_all_did_is_left_out)
{
	FIRE(START - 20, 0, VCPU_0, EXIT, 0x60, 0, SVM);
	FIRE(START - 10, 0, VCPU_0, ENTRY, 0);
	FIRE(START + 10, 0, VCPU_0, EXIT, 0x60, 0, SVM);
	FIRE(START + 16, 0, VCPU_0, ENTRY, 0);
	follow(2000);
	assert_true(exits.count == 1 && exits.items[0].handling == 6);
}

TEST(intels_flags_are_no_part_of_a_reason_and_amds_high_codes_are)
{
	FIRE(1010, 0, VCPU_0, EXIT, 1 << 27 | 48, 0, VMX);
	FIRE(1020, 0, VCPU_0, ENTRY, 0);
	FIRE(1030, 0, VCPU_0, EXIT, UINT32_MAX, 0, SVM);
	FIRE(1040, 0, VCPU_0, ENTRY, 0);
	follow(2000);
	assert_true(exits.count == 2 && exits.items[0].reason == 48 && exits.items[1].reason == UINT32_MAX);
}

TEST(an_msr_that_is_traced_before_its_exit_belongs_to_that_and_to_no_later_one)
{
	FIRE(1010, 0, VCPU_0, MSR, 0x6e0, 1);
	FIRE(1011, 0, VCPU_0, EXIT, 0x7c, 0, SVM);
	FIRE(1020, 0, VCPU_0, ENTRY, 0);
	FIRE(1030, 0, VCPU_0, MSR, 0x830, 1);
	FIRE(1031, 0, VCPU_0, ENTRY, 0);
	FIRE(1040, 0, VCPU_0, EXIT, 0x60, 0, SVM);
	FIRE(1050, 0, VCPU_0, ENTRY, 0);
	follow(2000);
	assert_int_equal(exits.count, 2);
	assert_true(exits.items[0].has_detail == 1 << XP_DETAIL_MSR && exits.items[0].details[XP_DETAIL_MSR] == 0x6e0);
	assert_int_equal(exits.items[1].has_detail, 0);
}

TEST(a_vcpu_that_comes_and_goes_has_no_time_outside_its_life)
{
	FIRE(1100, 1, IDLE, SWITCH, IDLE, 0, VCPU_1);
	FIRE(1150, 1, VCPU_1, ENTRY, 4);
	FIRE(1400, 1, VCPU_1, SWITCH, VCPU_1, DIES, IDLE);
	follow(2000);
	assert_times(1, 1, 250, 0, 0);
	assert_times(0, 1, 50, 0, 950);
	assert_int_equal(machine->vcpus.items[1].id, 4);
}

TEST(nothing_is_timed_across_a_loss_which_counts_once)
{
	FIRE(1010, 0, VCPU_0, EXIT, 0x60, 0, SVM);
	FIRE(1010, 0, IDLE, GAP, 1400, 0, 0);
	FIRE(1010, 0, IDLE, GAP, 1500, 77, 1);
	FIRE(1500, 0, VCPU_0, ENTRY, 0);
	follow(2000);
	assert_true(exits.count == 0 && totals.unmatched == 1 && totals.gaps == 1 && totals.lost_records == 77);
	assert_times(1, 0, 10 + 500, 0, 0);
}

TEST(nor_across_a_damaged_chunk)
{
	struct xp_buffer payloads = {0};

	FIRE(1010, 1, VCPU_0, EXIT, 0x60, 0, SVM);
	gather(&payloads);
	xp_vcpu_trace_gather(&payloads, &(struct xp_cursor){.failed = true});
	FIRE(1500, 1, VCPU_0, ENTRY, 0);
	follow_after(payloads, 2000);
	assert_true(exits.count == 0 && totals.unmatched == 1 && totals.gaps == 1);
}

TEST(a_new_file_knows_the_state_of_a_vcpu_that_never_changes_it)
{
	FIRE(1100, 1, IDLE, SWITCH, IDLE, 0, VCPU_0);
	xp_vcpu_trace_clear(&translator.out);
	xp_translator_begin_file(&translator, 1500);
	follow(2000);
	assert_times(1, 0, 500, 0, 0);
}

static struct xp_machine *note_entry(struct xp_machine *of, uint32_t id, uint64_t entry, uint64_t time)
{
	return xp_machine_note_state(&machines, of, &(struct xp_kvm_state){.id = id, .syscall_entry = entry}, time);
}

TEST(another_boot_is_another_domain_with_the_same_threads)
{
	xp_machine_add_vcpu(&machines, machine, 1, VCPU_1, 1);
	assert_ptr_equal(note_entry(machine, 0, ENTRY, 1001), machine);
	assert_ptr_equal(note_entry(machine, 1, 0, 1002), machine);
	FIRE(1100, 0, VCPU_0, ENTRY, 0);

	struct xp_machine *again = note_entry(machine, 0, 0, 1300);

	assert_true(again->domain == 2 && again->vcpus.count == 2 && !xp_machine_lives(machine));
	assert_ptr_equal(xp_machine_at(&machines, QEMU, 1299), machine);
	assert_ptr_equal(xp_vcpu_of_thread(&machines, VCPU_1, 1300).machine, again);
	assert_ptr_equal(note_entry(machine, 0, 0, 1290), again);
	FIRE(1310, 0, VCPU_0, ENTRY, 0);
	follow(2000);
	assert_times(1, 0, 310, 0, 0);
	assert_times(2, 0, 690, 0, 0);

	xp_machines_forget(&machines, 1);
	assert_ptr_equal(xp_vcpu_of_thread(&machines, VCPU_0, 1500).machine, again);
}

TEST(a_guest_that_keeps_changing_its_entry_gets_few_domains_and_no_wrong_names)
{
	unsigned int nr_in_doubt = 0;

	for (uint64_t time = SECOND; time < 11 * SECOND; time += SECOND / 100)
		nr_in_doubt += !note_entry(xp_machine_at(&machines, QEMU, time), 0, ENTRY + time / 1000, time);
	assert_int_equal(machines.last_domain, 6);
	assert_int_equal(nr_in_doubt, 1000 - 6);
}

TEST(a_pid_that_is_used_again_is_a_new_machine)
{
	xp_machine_end(&machines, machine, 1500);
	assert_ptr_equal(xp_machines_add(&machines, QEMU, 1499), machine);
	assert_null(xp_vcpu_of_thread(&machines, VCPU_0, 1500).vcpu);
	assert_int_equal(xp_machines_add(&machines, QEMU, 1600)->domain, 2);
	assert_null(xp_machines_add(&machines, 0, 1600));
}

#define assert_name(words, wanted) \
	do { \
		char name[XP_DOMAIN_NAME_SIZE]; \
\
		assert_int_equal(xp_parse_qemu_name(words, sizeof(words), name), *(wanted) != 0); \
		assert_string_equal(name, wanted); \
	} while (0)

TEST(names_are_read_as_qemu_reads_them)
{
	assert_name("qemu\0-name\0web\0-m\0002G", "web");
	assert_name("qemu\0-name\0guest=web,debug-threads=on\0-S", "web");
	assert_name("kvm\0-id\000100\0--name\0web,debug-threads=on", "web");
	assert_name("qemu\0-name\0process=p,guest=a,,b=c,,,debug-threads=on", "a,b=c,");
	assert_name("qemu\0-name\0first\0-name\0guest=last\0-name\0debug-threads=on", "last");
	assert_name("qemu\0-name\0-name", "-name");
	assert_name("qemu\0-name\0process=only", "");
	assert_name("qemu\0-name", "");
	assert_int_equal(xp_vcpu_of_thread_name("CPU 12/KVM\n"), 12);
	assert_int_equal(xp_vcpu_of_thread_name("fc_vcpu 3\n"), 3);
	assert_int_equal(xp_vcpu_of_thread_name("CPU hog\n"), XP_NONE);
	assert_int_equal(xp_vcpu_of_thread_name("vcpu99999\n"), XP_NONE);
}

static void describe_tracepoint(const char *root, const char *name, int id, const char *fields)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/events/sched/%s", root, name);
	assert_true(xp_make_directories(path, NULL));
	snprintf(path, sizeof(path), "%s/events/sched/%s/format", root, name);

	FILE *file = fopen(path, "we");

	fprintf(file,
		"name: %s\nID: %d\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n%s\n"
		"print fmt: \"%%d\", unknown_to_the_library(REC->pid)\n",
		name, id, fields);
	fclose(file);
}

TEST(fields_are_where_the_kernel_says_that_they_are)
{
	const uint8_t raw[24] = {0x2c, 1, [8] = 9, [12] = 7, [16] = 1, [17] = 1};
	struct xp_tracepoints tracepoints;
	struct xp_kernel_event event;
	struct xp_error error;
	char root[PATH_MAX];

	snprintf(root, sizeof(root), "%s/tracefs-XXXXXX", xp_temporary_directory());
	assert_non_null(mkdtemp(root));
	assert_false(xp_tracepoints_read(&tracepoints, root, false, &error));
	assert_contains(error.message, "mount -t tracefs");

	describe_tracepoint(root, "sched_switch", 300,
			    "\tfield:pid_t next_pid;\toffset:8;\tsize:4;\tsigned:1;\n"
			    "\tfield:pid_t prev_pid;\toffset:12;\tsize:4;\tsigned:1;\n"
			    "\tfield:long prev_state;\toffset:16;\tsize:8;\tsigned:1;\n");
	describe_tracepoint(root, "sched_wakeup", 301, "\tfield:pid_t task;\toffset:8;\tsize:4;\tsigned:1;\n");
	assert_false(xp_tracepoints_read(&tracepoints, root, false, &error));
	assert_contains(error.message, "sched_wakeup has no number called pid");

	describe_tracepoint(root, "sched_wakeup", 301, "\tfield:pid_t pid;\toffset:8;\tsize:4;\tsigned:1;\n");
	assert_true(xp_tracepoints_read(&tracepoints, root, false, &error));
	assert_true(xp_tracepoints_decode(&tracepoints, raw, sizeof(raw), &event));
	assert_true(event.tracepoint == XP_ON_SWITCH && event.fields[0] == 7 && event.fields[1] == 257 &&
		    event.fields[2] == 9);
	assert_false(xp_tracepoints_decode(&tracepoints, raw, sizeof(raw) - 1, &event));
	assert_false(xp_tracepoints_decode(&tracepoints, raw + 1, sizeof(raw) - 1, &event));
	assert_true(xp_remove_tree(root, NULL));
}

#define WITH_MACHINE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_MACHINE(a_vcpu_runs_waits_behind_the_host_and_sleeps),
		WITH_MACHINE(what_one_cpu_traced_before_all_did_is_left_out),
		WITH_MACHINE(intels_flags_are_no_part_of_a_reason_and_amds_high_codes_are),
		WITH_MACHINE(an_msr_that_is_traced_before_its_exit_belongs_to_that_and_to_no_later_one),
		WITH_MACHINE(a_vcpu_that_comes_and_goes_has_no_time_outside_its_life),
		WITH_MACHINE(nothing_is_timed_across_a_loss_which_counts_once),
		WITH_MACHINE(nor_across_a_damaged_chunk),
		WITH_MACHINE(a_new_file_knows_the_state_of_a_vcpu_that_never_changes_it),
		WITH_MACHINE(another_boot_is_another_domain_with_the_same_threads),
		WITH_MACHINE(a_guest_that_keeps_changing_its_entry_gets_few_domains_and_no_wrong_names),
		WITH_MACHINE(a_pid_that_is_used_again_is_a_new_machine),
		cmocka_unit_test(names_are_read_as_qemu_reads_them),
		cmocka_unit_test(fields_are_where_the_kernel_says_that_they_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
