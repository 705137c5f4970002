// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen knows domains by id; their names, and news of them, come from xenstore. */
#include <inttypes.h>
#include <xenstore.h>

#include "capture/domains.h"

void xp_emit_domain(struct xp_sink *output, const struct xenoprof_domain *state, const char *name, uint64_t table)
{
	xp_emit_fact(output, &(struct xp_fact){
				     .kind = XP_FACT_DOMAIN,
				     .domain = {state->domid, state->role, state->type, state->nr_vcpus,
						state->syscall_entry, table},
				     .texts = {name},
			     });
}

struct xp_member *xp_roster_member(const struct xp_roster *roster, uint16_t id)
{
	const uint32_t index = xp_intern_find(&roster->ids, &id, sizeof(id));

	return index < roster->members.count ? &roster->members.items[index] : NULL;
}

/* A name is kept once known: a domain's node goes before the domain does. */
static bool read_name(const struct xp_roster *roster, struct xp_member *member)
{
	char path[48];

	snprintf(path, sizeof(path), "/local/domain/%u/name", member->state.domid);

	char *name = roster->store ? xs_read(roster->store, XBT_NULL, path, NULL) : NULL;
	char *migrating = name ? strstr(name, "--incoming") : NULL;

	if (migrating)
		*migrating = 0;

	const bool changed = name && strncmp(name, member->name, sizeof(member->name) - 1) != 0;

	if (changed)
		snprintf(member->name, sizeof(member->name), "%s", name);
	free(name);
	return changed;
}

static bool wish_applies(const struct xp_wish *wish, const struct xp_member *member)
{
	return xp_domain_matches(wish->domain, member->state.domid, member->name);
}

static uint8_t flags_for(const struct xp_roster *roster, unsigned int role, bool self)
{
	return (self || role == XENOPROF_ROLE_ACTIVE || roster->guest_stacks ? XENOPROF_DOMAIN_STACKS : 0) |
	       (!self && roster->hide_xen ? XENOPROF_DOMAIN_HIDE_XEN : 0);
}

/* A role is never taken back, so a domain that is renamed keeps it. */
static void grant_wishes(struct xp_roster *roster, struct xp_member *member)
{
	const bool self = member->state.domid == roster->self;
	unsigned int role =
		roster->everyone || (self && roster->with_self) ? XENOPROF_ROLE_PASSIVE : member->state.role;

	role = MAX(role, member->state.role);
	xp_each (wish, &roster->wishes) {
		if (!wish_applies(wish, member))
			continue;
		role = MAX(role, wish->role);
		member->table = wish->table ? wish->table : member->table;
	}
	if (self && roster->own_table)
		member->table = roster->own_table;
	if (role == XENOPROF_ROLE_UNLISTED)
		return;
	if (self)
		role = XENOPROF_ROLE_ACTIVE;

	const struct xenoprof_domain grant = {
		.domid = member->state.domid, .role = (uint8_t)role, .flags = flags_for(roster, role, self)};

	if (roster->access.grant(roster->access.context, &grant, NULL))
		member->state.role = (uint8_t)role;
}

static struct xp_member *enrol(struct xp_roster *roster, uint16_t id)
{
	const uint32_t index = xp_intern(&roster->ids, &id, sizeof(id));

	if (index == XP_NONE || (index == roster->members.count && !xp_push(&roster->members))) {
		roster->output->out_of_memory = true;
		return NULL;
	}
	return &roster->members.items[index];
}

static void look(struct xp_roster *roster, bool read_names, bool act)
{
	struct xenoprof_domain next = {0};
	const struct xenoprof_domain *found = &next;

	xp_each (member, &roster->members)
		member->present = false;

	for (; roster->access.next(roster->access.context, &next); next.domid++) {
		struct xp_member *member = enrol(roster, found->domid);

		if (!member)
			return;

		const bool is_new =
			!xp_host_domain(&roster->output->host, found->domid) || found->role != member->state.role;
		const bool booted = found->syscall_entry != member->state.syscall_entry;

		member->state = *found;
		member->present = true;

		const bool renamed = (read_names || is_new || !*member->name) && read_name(roster, member);

		if (act && (is_new || renamed))
			grant_wishes(roster, member);
		if (act && (is_new || renamed || booted))
			xp_emit_domain(roster->output, &member->state, member->name, member->table);
	}
}

void xp_roster_update(struct xp_roster *roster, bool read_names)
{
	look(roster, read_names, true);
	xp_each (member, &roster->members) {
		if (!roster->introspector || member->state.domid == roster->self)
			continue;
		if (!member->present)
			xp_introspector_forget(roster->introspector, member->state.domid);
		else if (member->state.role != XENOPROF_ROLE_UNLISTED)
			xp_introspector_watch(roster->introspector, &member->state);
	}
}

void xp_roster_describe(const struct xp_roster *roster)
{
	xp_each (member, &roster->members) {
		member->samples = 0;
		if (member->present)
			xp_emit_domain(roster->output, &member->state, member->name, member->table);
	}
	xp_introspector_describe(roster->introspector);
}

static bool add_wish(struct xp_roster *roster, const char *domain, unsigned int role, uint64_t table,
		     struct xp_error *error)
{
	struct xp_wish *wish = xp_push(&roster->wishes);
	const struct xp_member *found = NULL;
	struct xp_buffer known = {0};

	if (!wish)
		return xp_no_memory(error);
	*wish = (struct xp_wish){.role = role, .table = table};
	snprintf(wish->domain, sizeof(wish->domain), "%s", domain);

	xp_each (member, &roster->members) {
		if (!member->present)
			continue;
		found = wish_applies(wish, member) ? member : found;
		xp_put_format(&known, "%s%u %s", known.size ? ", " : "", member->state.domid, member->name);
	}
	if (!found)
		xp_set_error(error, XP_ERROR_TODO, "there is no domain '%s'. Start it first, or choose from: %s",
			     domain, xp_buffer_text(&known));
	xp_buffer_free(&known);
	if (!found)
		return false;

	/* A passive domain may be made active later on. */
	xp_each (other, &roster->wishes)
		if (role == XENOPROF_ROLE_PASSIVE && other->role == XENOPROF_ROLE_ACTIVE && wish_applies(other, found))
			return xp_fail(error, XP_ERROR_TODO,
				       "domain %s is in both the active and the passive list. Keep it in one: dom0 "
				       "samples an active domain anyway.",
				       domain);
	return true;
}

static bool add_list(struct xp_roster *roster, const char *text, unsigned int role, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	if (ok && text && !list.words.count)
		ok = xp_fail(error, XP_ERROR_TODO, "the list of domains is empty; give ids or names between commas");
	xp_each (word, &list.words) {
		if (role == XENOPROF_ROLE_PASSIVE && !strcmp(*word, "all"))
			roster->everyone = true;
		else
			ok = ok && add_wish(roster, *word, role, 0, error);
	}
	xp_list_free(&list);
	return ok;
}

static bool add_image(struct xp_roster *roster, const char *option, struct xp_error *error)
{
	char domain[256];
	const char *path;

	if (!xp_split_image_option(XP_OPTION_KERNELS, option, domain, &path, error))
		return false;

	xp_each (known, &roster->output->host.tables)
		if ((*known)->kind == XP_SYMTAB_KERNEL_FILE && !strcmp((*known)->path, path))
			return add_wish(roster, domain, XENOPROF_ROLE_UNLISTED, (*known)->id, error);

	struct xp_symtab *table = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, path, error);

	if (table && (table->flags & XP_SYMTAB_RELOCATABLE)) {
		xp_symtab_free(table);
		return xp_fail(error, XP_ERROR_TODO,
			       "%s is a module. Record with --introspect for modules' names; give this file to the "
			       "report, for its lines.",
			       path);
	}

	return table && add_wish(roster, domain, XENOPROF_ROLE_UNLISTED, xp_emit_symtab(roster->output, table), error);
}

void xp_roster_open(struct xp_roster *roster, bool with_self)
{
	roster->with_self = with_self;
	roster->store = xs_open(0);
	if (!roster->store || !xs_watch(roster->store, "@introduceDomain", "") ||
	    !xs_watch(roster->store, "@releaseDomain", ""))
		xp_emit_notice(roster->output, XP_NOTICE(OTHER),
			       "xenstore does not answer, so domains are known only by their ids.");
}

bool xp_roster_add(struct xp_roster *roster, const struct xp_domain_config *options, struct xp_error *error)
{
	const bool everyone = roster->everyone;
	const size_t nr_wishes = roster->wishes.count;

	look(roster, true, roster->members.count);

	bool ok = add_list(roster, options->active, XENOPROF_ROLE_ACTIVE, error) &&
		  add_list(roster, options->passive, XENOPROF_ROLE_PASSIVE, error);

	for (const char *const *option = options->guest_roots; ok && option && *option; option++) {
		char domain[256];
		const char *unused;

		ok = xp_split_image_option(XP_OPTION_KERNELS, *option, domain, &unused, error) &&
		     add_wish(roster, domain, XENOPROF_ROLE_UNLISTED, 0, error);
	}
	for (const char *const *option = options->kernels; ok && option && *option; option++)
		ok = add_image(roster, *option, error);
	if (!ok) {
		roster->wishes.count = nr_wishes;
		roster->everyone = everyone;
		return false;
	}

	roster->guest_stacks |= options->guest_stacks;
	roster->hide_xen |= options->hide_xen;
	xp_each (member, &roster->members)
		if (member->present) {
			grant_wishes(roster, member);
			xp_emit_domain(roster->output, &member->state, member->name, member->table);
		}

	/* As Xen's default, the role holds from a new domain's first instruction. */
	const struct xenoprof_domain grant = {.domid = XENOPROF_DOMID_DEFAULT,
					      .role = XENOPROF_ROLE_PASSIVE,
					      .flags = flags_for(roster, XENOPROF_ROLE_PASSIVE, false)};

	return !roster->everyone || roster->access.grant(roster->access.context, &grant, error);
}

int xp_roster_descriptor(const struct xp_roster *roster)
{
	return roster->store ? xs_fileno(roster->store) : -1;
}

bool xp_roster_has_news(struct xp_roster *roster)
{
	bool news = false;

	for (char **fired; roster->store && (fired = xs_check_watch(roster->store)); news = true)
		free(fired);
	return news;
}

static const char *state_of(const struct xp_roster *roster, const struct xp_member *member)
{
	if (!member->present)
		return "gone";
	if (member->state.role == XENOPROF_ROLE_UNLISTED)
		return "counted";
	if (member->state.role == XENOPROF_ROLE_PASSIVE || member->state.domid == roster->self)
		return "sampled";
	return member->state.nr_own_rings ? "reading" : "not-reading";
}

void xp_roster_write_status(const struct xp_roster *roster, FILE *out)
{
	static const char *const roles[] = {"unlisted", "passive", "active"};
	struct xp_buffer name = {0};

	fprintf(out, "%-6s %-20s %-8s %-11s %10s %8s %11s %8s\n", "Domain", "Name", "Role", "State", "Samples", "Lost",
		"Own-samples", "Own-lost");
	xp_each (member, &roster->members) {
		const struct xenoprof_domain *state = &member->state;

		name.size = 0;
		xp_put_safe(&name, *member->name ? member->name : "-", " ");
		fprintf(out, "%-6u %-20s %-8s %-11s %10" PRIu64 " %8" PRIu64, state->domid, xp_buffer_text(&name),
			state->domid == roster->self ? "control" : roles[state->role % XP_COUNT(roles)],
			state_of(roster, member), member->samples, state->lost);
		if (state->role == XENOPROF_ROLE_ACTIVE && state->domid != roster->self)
			fprintf(out, " %11" PRIu64 " %8" PRIu64, state->own_stored, state->own_lost);
		fputc('\n', out);
	}
	xp_buffer_free(&name);
}

void xp_roster_close(struct xp_roster *roster)
{
	xp_introspector_close(roster->introspector);
	if (roster->store)
		xs_close(roster->store);
	xp_interner_free(&roster->ids);
	free(roster->wishes.items);
	free(roster->members.items);
}
