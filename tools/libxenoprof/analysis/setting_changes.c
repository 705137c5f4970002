// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares two hosts setting by setting. Domains are matched by name, since a reboot changes their ids. */
#include <inttypes.h>

#include "analysis/setting_changes.h"

enum { NUMBER_SIZE = sizeof("18446744073709551615%") };

/* The two profiles, and the domain that is being compared. */
struct comparison {
	struct xp_setting_changes *changes;
	const struct xp_usage *before, *after;
	const char *domain; /* "" for the host */
};

/* "" is not known. */
static void compare(const struct comparison *comparison, const char *setting, const char *before, const char *after)
{
	struct xp_setting_changes *changes = comparison->changes;

	if (!*before || !*after || !strcmp(before, after))
		return;

	struct xp_setting_change *change = xp_push(&changes->items);

	if (!change)
		return;
	change->setting = setting;
	change->domain = xp_strings_add(&changes->strings, comparison->domain);
	change->before = xp_strings_add(&changes->strings, before);
	change->after = xp_strings_add(&changes->strings, after);
}

static void compare_texts(const struct comparison *comparison, const char *setting, uint32_t before, uint32_t after,
			  const char *otherwise)
{
	compare(comparison, setting, before ? xp_usage_string(comparison->before, before) : otherwise,
		after ? xp_usage_string(comparison->after, after) : otherwise);
}

/* zero is what stands for 0. */
static void compare_numbers(const struct comparison *comparison, const char *setting, uint64_t before, uint64_t after,
			    const char *zero)
{
	char texts[2][NUMBER_SIZE];

	snprintf(texts[0], NUMBER_SIZE, "%" PRIu64, before);
	snprintf(texts[1], NUMBER_SIZE, "%" PRIu64, after);
	compare(comparison, setting, before ? texts[0] : zero, after ? texts[1] : zero);
}

static void compare_domain(const struct comparison *comparison, const struct xp_domain_usage *before,
			   const struct xp_domain_usage *after)
{
	compare_numbers(comparison, "vcpus", before->nr_vcpus, after->nr_vcpus, "");
	if (!before->has_settings || !after->has_settings)
		return;
	compare_numbers(comparison, "weight", before->weight, after->weight, "none");
	compare_numbers(comparison, "cap", before->cap, after->cap, "none");
	compare_texts(comparison, "pinning", before->pinning, after->pinning, "none");
	compare_numbers(comparison, "pool", before->pool, after->pool, "0");
}

static const char *name_of(const struct xp_usage *usage, const struct xp_domain_usage *domain, char text[NUMBER_SIZE])
{
	if (domain->name)
		return xp_usage_string(usage, domain->name);
	snprintf(text, NUMBER_SIZE, "%u", domain->id);
	return text;
}

/* The value of each name is the index + 1 of the domain that has it before, until one after has taken it. */
static void compare_domains(struct comparison *comparison, struct xp_interner *names)
{
	const struct xp_usage *before = comparison->before;
	char text[NUMBER_SIZE];

	xp_each (domain, &before->domains) {
		const char *name = name_of(before, domain, text);
		const uint32_t index = domain->is_chosen ? xp_intern(names, name, strlen(name)) : XP_NONE;

		if (index != XP_NONE)
			names->entries.items[index].value = (uint64_t)(domain - before->domains.items) + 1;
	}
	xp_each (domain, &comparison->after->domains) {
		comparison->domain = name_of(comparison->after, domain, text);

		const uint32_t index = xp_intern_find(names, comparison->domain, strlen(comparison->domain));
		uint64_t *match = index == XP_NONE ? NULL : &names->entries.items[index].value;

		if (!match && domain->is_chosen)
			compare(comparison, "present", "no", "yes");
		if (!match || !*match)
			continue;
		compare_domain(comparison, &before->domains.items[*match - 1], domain);
		*match = 0;
	}
	for (uint32_t index = 0; index < names->entries.count; index++) {
		comparison->domain = xp_interned_key(names, index);
		if (names->entries.items[index].value)
			compare(comparison, "present", "yes", "no");
	}
	comparison->domain = NULL;
}

void xp_compare_settings(struct xp_setting_changes *changes, const struct xp_profile *before,
			 const struct xp_profile *after)
{
	struct comparison comparison = {
		.changes = changes,
		.before = &before->usage,
		.after = &after->usage,
		.domain = "",
	};
	const struct xp_xen_settings *xen[] = {&before->usage.xen, &after->usage.xen};
	struct xp_interner names = {0};

	compare(&comparison, "cpu_model", xp_profile_string(before, before->cpu_model),
		xp_profile_string(after, after->cpu_model));
	compare_numbers(&comparison, "cpus", xen[0]->nr_cpus, xen[1]->nr_cpus, "");
	compare_texts(&comparison, "version", xen[0]->version, xen[1]->version, "");
	compare_texts(&comparison, "scheduler", xen[0]->scheduler, xen[1]->scheduler, "");
	compare_texts(&comparison, "command_line", xen[0]->command_line, xen[1]->command_line, "");
	/* Only these list every domain of their hosts. */
	if (xen[0]->version && xen[1]->version)
		compare_domains(&comparison, &names);
	xp_interner_free(&names);
}

void xp_setting_changes_free(struct xp_setting_changes *changes)
{
	free(changes->items.items);
	xp_strings_free(&changes->strings);
}
