/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every kind of notice: its constant, its name and its severity. Programs and recordings keep the names. */
#ifndef XP_BASE_NOTICE_KINDS_H
#define XP_BASE_NOTICE_KINDS_H

/* clang-format off */
#define XP_NOTICE_KINDS(each) \
	/* While recording */ \
	each(OTHER, "other", INFO) \
	each(SOURCE_FALLBACK, "source-fallback", INFO) \
	each(TIMER_FALLBACK, "timer-fallback", INFO) \
	each(PERIOD_GUESSED, "period-guessed", INFO) \
	each(OPTION_UNUSED, "option-unused", INFO) \
	each(NOT_SAMPLING, "not-sampling", INFO) \
	each(USER_MODE_ONLY, "user-mode-only", FIGURES) \
	each(DRIVER_SILENT, "driver-silent", FIGURES) \
	each(RING_CORRUPT, "ring-corrupt", FIGURES) \
	each(DOMAIN_UNSAMPLED, "domain-unsampled", FIGURES) \
	each(CPU_UNSAMPLED, "cpu-unsampled", FIGURES) \
	each(STACKS_UNAVAILABLE, "stacks-unavailable", NAMES) \
	each(UNWIND_TABLES_MISSING, "unwind-tables-missing", NAMES) \
	each(SYMBOLS_UNREADABLE, "symbols-unreadable", NAMES) \
	each(TASKS_LOST, "tasks-lost", NAMES) \
	each(NAMESPACE, "namespace", NAMES) \
	each(PROCESSES_HIDDEN, "processes-hidden", NAMES) \
	each(KVM_GUESTS, "kvm-guests", NAMES) \
	each(XENSTORE_SILENT, "xenstore-silent", NAMES) \
	each(INTROSPECTION_FAILED, "introspection-failed", NAMES) \
	each(INTROSPECTION_BEHIND, "introspection-behind", NAMES) \
	each(SETTINGS_UNREAD, "settings-unread", INFO) \
	each(PUSH, "push", INFO) \
	each(PUSH_FAILED, "push-failed", FIGURES) \
	each(TRACE_BUFFERS_KEPT, "trace-buffers-kept", INFO) \
	each(TRACE_SHARED, "trace-shared", FIGURES) \
	each(LIVE_PATCH, "live-patch", INFO) \
	each(DAEMON, "daemon", INFO) \
	each(DAEMON_FAILED, "daemon-failed", FIGURES) \
	/* Of a file */ \
	each(DAMAGED, "damaged", FIGURES) \
	each(INPUT_UNUSED, "input-unused", INFO) \
	each(INPUT_SKIPPED, "input-skipped", FIGURES) \
	each(DAY_ASSUMED, "day-assumed", INFO) \
	each(TIME_OUTSIDE, "time-outside", INFO) \
	each(DOMAINS_MERGED, "domains-merged", NAMES) \
	each(UNFINISHED, "unfinished", FIGURES) \
	/* Of names */ \
	each(XEN_UNNAMED, "xen-unnamed", NAMES) \
	each(XEN_WRONG_BUILD, "xen-wrong-build", NAMES) \
	each(XEN_UNVERIFIED, "xen-unverified", NAMES) \
	each(XEN_HIDDEN, "xen-hidden", NAMES) \
	each(DOMAIN_UNLISTED, "domain-unlisted", NAMES) \
	each(KERNEL_UNNAMED, "kernel-unnamed", NAMES) \
	each(KERNEL_WRONG_BUILD, "kernel-wrong-build", NAMES) \
	each(KERNEL_FILE_UNUSED, "kernel-file-unused", INFO) \
	each(KERNEL_UNPLACED, "kernel-unplaced", NAMES) \
	each(KERNEL_UNVERIFIED, "kernel-unverified", NAMES) \
	each(KERNEL_SLIDE_UNKNOWN, "kernel-slide-unknown", NAMES) \
	each(MODULE_UNPLACED, "module-unplaced", NAMES) \
	each(GUEST_ROOT_MISSING, "guest-root-missing", NAMES) \
	each(GUEST_PROGRAMS_UNNAMED, "guest-programs-unnamed", NAMES) \
	each(GUEST_PROCESS_UNSEEN, "guest-process-unseen", NAMES) \
	each(PROGRAM_UNREADABLE, "program-unreadable", NAMES) \
	each(PROGRAM_WRONG_BUILD, "program-wrong-build", NAMES) \
	each(PROGRAM_UNVERIFIED, "program-unverified", NAMES) \
	each(PROGRAM_STRIPPED, "program-stripped", NAMES) \
	each(PROGRAM_GENERATED, "program-generated", NAMES) \
	each(DEBUGINFOD_FAILED, "debuginfod-failed", NAMES) \
	each(LINES_MISSING, "lines-missing", NAMES) \
	each(LINES_UNVERIFIED, "lines-unverified", NAMES) \
	/* Of a profile's figures */ \
	each(SAMPLES_LOST, "samples-lost", FIGURES) \
	each(THROTTLED, "throttled", FIGURES) \
	each(TICKS_MISSED, "ticks-missed", FIGURES) \
	each(POLLS_MISSED, "polls-missed", FIGURES) \
	each(POLL_PAUSES, "poll-pauses", INFO) \
	each(POLL_MISSES_XEN, "poll-misses-xen", INFO) \
	each(CPU_FAILED, "cpu-failed", FIGURES) \
	each(EVENT_EMPTY, "event-empty", INFO) \
	each(EVENTS_OMITTED, "events-omitted", INFO) \
	each(EVENTS_DIFFER, "events-differ", FIGURES) \
	each(FILTERED, "filtered", FIGURES) \
	each(HYPERCALLS_UNKNOWN, "hypercalls-unknown", NAMES) \
	each(NO_FRAME_POINTERS, "no-frame-pointers", NAMES) \
	each(NO_STACKS, "no-stacks", NAMES) \
	each(STACKS_CUT, "stacks-cut", NAMES) \
	each(STACKS_UNJOINED, "stacks-unjoined", NAMES) \
	each(STACKS_APPROXIMATE, "stacks-approximate", NAMES) \
	each(STACKS_GUESSED, "stacks-guessed", NAMES) \
	/* Why a report is empty */ \
	each(EMPTY_IDLE, "empty-idle", FIGURES) \
	each(EMPTY_LOST, "empty-lost", FIGURES) \
	each(EMPTY_NONE_TAKEN, "empty-none-taken", FIGURES) \
	each(EMPTY_TOO_SHORT, "empty-too-short", FIGURES) \
	each(EMPTY_NO_EVENT, "empty-no-event", FIGURES) \
	each(EMPTY_MODES, "empty-modes", FIGURES) \
	each(EMPTY_IN_GUEST, "empty-in-guest", FIGURES) \
	each(EMPTY_NEVER_STARTED, "empty-never-started", FIGURES) \
	each(EMPTY_TIME, "empty-time", FIGURES) \
	each(EMPTY_DOMAINS, "empty-domains", FIGURES) \
	each(EMPTY_FILTERS, "empty-filters", FIGURES) \
	/* Of an annotation */ \
	each(CODE_MISSING, "code-missing", NAMES) \
	each(CODE_UNVERIFIED, "code-unverified", NAMES) \
	each(CODE_DIFFERS, "code-differs", FIGURES) \
	each(CODE_TOO_LONG, "code-too-long", FIGURES) \
	each(SOURCE_MISSING, "source-missing", NAMES) \
	each(SOURCE_TOO_LARGE, "source-too-large", NAMES) \
	each(FUNCTIONS_ALIKE, "functions-alike", FIGURES) \
	/* Of a diff */ \
	each(SOURCES_DIFFER, "sources-differ", FIGURES) \
	each(DURATIONS_DIFFER, "durations-differ", FIGURES) \
	each(CPUS_DIFFER, "cpus-differ", FIGURES) \
	each(TOO_FEW_TO_COMPARE, "too-few-to-compare", FIGURES) \
	/* Of exits and waits */ \
	each(VENDOR_ASSUMED, "vendor-assumed", NAMES) \
	each(CLOCK_ASSUMED, "clock-assumed", FIGURES) \
	each(EXITS_NO_GUEST, "exits-no-guest", INFO) \
	each(EXITS_NO_HVM, "exits-no-hvm", INFO) \
	each(EXITS_UNPAIRED, "exits-unpaired", FIGURES) \
	each(EXITS_NOT_TRACED, "exits-not-traced", FIGURES) \
	each(HYPERCALLS_UNTIMED, "hypercalls-untimed", INFO) \
	each(WAITS_NO_GUEST, "waits-no-guest", INFO) \
	each(WAITS_NOT_TRACED, "waits-not-traced", FIGURES) \
	each(AFFINITY_ASSUMED, "affinity-assumed", INFO) \
	each(POLL_ADDS_WAITS, "poll-adds-waits", INFO) \
	each(TRACE_GAPS, "trace-gaps", FIGURES) \
	each(TRACE_CORRUPT, "trace-corrupt", FIGURES) \
	each(TRACE_UNREAD, "trace-unread", FIGURES) \
	/* Of an export */ \
	each(EXPORT_LARGE, "export-large", FIGURES) \
	each(EXPORT_DENSE, "export-dense", INFO) \
	/* Of OProfile's files and layouts */ \
	each(OPROFILE_LIMIT, "oprofile-limit", INFO)
/* clang-format on */

#endif
