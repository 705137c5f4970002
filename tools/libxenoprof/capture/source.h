/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A source: something that puts samples, VM exits or run states into a recording.
 *
 * A session drives a list of sources through this table, and knows nothing else of them. Its calls come in this order:
 *
 *     open, describe_host, describe
 *     start, collect and account..., stop, sync          each run of sampling
 *     collect, forget, describe_host, describe,          each rotation, in a run or between two
 *     mark, account, cut
 *     close
 *
 * Sources are opened and started in the list's order, and stopped and closed in the reverse. One source of a session
 * takes the samples, and it alone has describe_host and read_counts.
 *
 * To add a source, fill in a table in a folder of source/, and have source/session.c choose it.
 */
#ifndef XP_CAPTURE_SOURCE_H
#define XP_CAPTURE_SOURCE_H

#include "capture/config.h"
#include "capture/cpu.h"
#include "capture/sink.h"

/* The host as the sampling source sees it. The session makes the recording's host fact from this. */
struct xp_host_info {
	struct xp_cpu cpu;
	uint64_t cpu_khz;
	uint16_t domain;	  /* where the recorder runs */
	unsigned int depth;	  /* of the stacks that are really taken */
	unsigned int flags;	  /* enum xp_host_flag */
	const char *xen_build_id; /* or NULL */
};

/* The moments at which a source writes down how vCPUs have spent their time. */
enum xp_account_step {
	XP_ACCOUNT_BEGIN, /* sampling has started: only note where the counters stand */
	XP_ACCOUNT_GO_ON,
	XP_ACCOUNT_END, /* the file or the run ends, so nothing may be held back */
};

/* The operations of one kind of source. Those from get_fd on may be NULL. */
struct xp_source_ops {
	const char *name; /* as a recording has it */
	/* The longest that its buffers may wait for collect(). */
	unsigned int collect_interval_ms;
	/* Of its state, which the session allocates, zeroes and frees. */
	size_t state_size;

	/* Claim what it needs, check the config, and emit its events and symbol tables. The sink outlives it. */
	bool (*open)(void *state, const struct xp_capture_config *config, struct xp_sink *sink, struct xp_error *error);
	/* Begin to capture. A failure leaves it stopped. */
	bool (*start)(void *state, struct xp_error *error);
	/* Move what has been captured into the sink, without waiting. It is called while stopped too. */
	void (*collect)(void *state);
	/* End the capture, and collect the rest or leave that to sync(). */
	bool (*stop)(void *state, struct xp_error *error);
	/* Release everything, even while it captures, or when open() has failed half-way. */
	void (*close)(void *state);

	/* A descriptor that is readable when collect() should not wait for its interval. It never changes. */
	int (*get_fd)(const void *state);
	/* Fill in the host. */
	void (*describe_host)(const void *state, struct xp_host_info *host);
	/* Emit the facts that each file must begin with, such as the domains and the processes that there are. */
	void (*describe)(void *state);
	/* Now, by the clock of its samples. Without it, that is xp_monotonic_ns(). */
	uint64_t (*get_time)(const void *state);
	/* Free what is known of guests and programs that have gone. */
	void (*forget)(void *state);
	/* The outgoing file ends now: note how far the buffers have come. It must be quick, as other sources wait. */
	void (*mark)(void *state);
	/* Give that file what was captured until then, and ask for the names that it still needs. */
	void (*cut)(void *state);
	/* Whether those have yet to come. collect() brings them. */
	bool (*is_catching_up)(const void *state);
	/* Sampling has stopped: emit the samples that were held back, and all that names them. It may block. */
	void (*sync)(void *state);
	/* Sample more domains. A refusal changes nothing. */
	bool (*add_domains)(void *state, const struct xp_domain_config *domains, struct xp_error *error);
	/* One CPU's counts since open(), where taken = stored + lost. False past the last CPU. */
	bool (*read_counts)(void *state, unsigned int cpu, struct xp_counts *counts);
	/* Emit how vCPUs have spent the time since the last call, and what has changed in their settings. */
	void (*account)(void *state, enum xp_account_step step, uint64_t time);
	/* Fill in its part of the cost since open(). */
	void (*get_cost)(void *state, struct xp_cost *cost);
	/* Say for people what is being sampled, with its counts. */
	void (*write_status)(void *state, FILE *out);
};

/* The collect_interval_ms of a source whose descriptor tells when its buffers fill. */
#define XP_COLLECT_INTERVAL_MS 250
/* How often a source looks for new domains and modules. */
#define XP_RESCAN_INTERVAL_NS XP_NS_PER_SECOND

#endif
