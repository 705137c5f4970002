// SPDX-License-Identifier: GPL-2.0-or-later
/* The answers of Xen's patcher that the rig cannot bring about at will, and the names of functions in patches. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/patch_symbols.h"
#include "source/livepatch/patcher.h"
#include "source/livepatch/payload.h"
#include "unit.h"

/* A patcher with room for one payload. */
static struct patcher {
	int refusal, upload_refusal; /* errnos */
	unsigned int busy_tries;     /* so many rendezvous fail */
	bool has_payload;
	xen_livepatch_status_t status;
	uint32_t longest_wait_ns;
} xen;

static int fail_with(int cause)
{
	errno = cause;
	return cause ? -1 : 0;
}

/* NOLINTBEGIN(readability-non-const-parameter): the types are libxenctrl's. */
static int get(xc_interface *handle, char *name, xen_livepatch_status_t *status)
{
	(void)handle, (void)name;
	*status = xen.status;
	return fail_with(xen.refusal ? xen.refusal : xen.has_payload ? 0 : ENOENT);
}

static int upload(xc_interface *handle, char *name, unsigned char *payload, uint32_t size, bool force)
{
	(void)handle, (void)name, (void)payload, (void)size;
	assert_false(force);
	xen.has_payload = !xen.upload_refusal;
	xen.status = (xen_livepatch_status_t){.state = LIVEPATCH_STATE_CHECKED};
	return fail_with(xen.upload_refusal);
}

/* Apply and revert. */
static int toggle(xc_interface *handle, char *name, uint32_t timeout_ns, uint32_t flags)
{
	(void)handle, (void)name, (void)flags;
	xen.longest_wait_ns = MAX(xen.longest_wait_ns, timeout_ns);
	xen.status.rc = xen.busy_tries ? -EBUSY : 0;
	if (xen.busy_tries)
		xen.busy_tries--;
	else
		xen.status.state ^= LIVEPATCH_STATE_CHECKED ^ LIVEPATCH_STATE_APPLIED;
	return 0;
}

static int unload(xc_interface *handle, char *name, uint32_t timeout_ns, uint32_t flags)
{
	(void)handle, (void)name, (void)timeout_ns, (void)flags;
	assert_int_equal(xen.status.state, LIVEPATCH_STATE_CHECKED);
	xen.has_payload = false;
	return 0;
}

static int count_others(xc_interface *handle, unsigned int *count, uint32_t *names_size, uint32_t *metadata_size)
{
	(void)handle;
	*count = *names_size = *metadata_size = 0;
	return 0;
}
/* NOLINTEND(readability-non-const-parameter) */

static const struct xp_xenctrl xc = {
	.livepatch_get = get,
	.livepatch_upload = upload,
	.livepatch_apply = toggle,
	.livepatch_revert = toggle,
	.livepatch_unload = unload,
	.livepatch_list_get_sizes = count_others,
};
static const struct xp_buffer payload;

static void assert_refused(struct patcher patcher, const char *words)
{
	struct xp_error error;

	xen = patcher;
	assert_false(xp_patcher_insert(&xc, &payload, &error));
	assert_contains(error.message, words);
	assert_false(xen.has_payload);
}

TEST(each_refusal_has_a_cause_and_a_way_out)
{
	assert_refused((struct patcher){.refusal = ENOSYS},
		       "without live patching (CONFIG_LIVEPATCH). Use --source poll");
	assert_refused((struct patcher){.refusal = EACCES}, "policy must allow livepatch_op");
	assert_refused((struct patcher){.upload_refusal = EPERM}, "takes only signed ones, use --source poll");
	assert_refused((struct patcher){.upload_refusal = EEXIST}, "under another name");
}

TEST(a_missed_rendezvous_is_tried_again_and_at_first_no_longer)
{
	xen = (struct patcher){.busy_tries = 2};
	assert_true(xp_patcher_insert(&xc, &payload, NULL));
	assert_int_equal(xen.status.state, LIVEPATCH_STATE_APPLIED);
	assert_int_equal(xen.longest_wait_ns, 30 * XP_NS_PER_MS);
}

TEST(a_patch_that_cannot_be_reverted_is_not_unloaded)
{
	struct xp_error error;

	xen = (struct patcher){.busy_tries = 9, .has_payload = true, .status.state = LIVEPATCH_STATE_APPLIED};
	assert_false(xp_patcher_remove(&xc, &error));
	assert_contains(error.message, "less busy, run: xenoprof livepatch unload");
	assert_true(xen.has_payload);
	assert_true(xp_patcher_remove(&xc, &error));
	assert_false(xen.has_payload);
}

static void add_symbol(struct xp_patch_symbols *symbols, uint64_t start, uint64_t end, const char *name)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_PATCH_SYMBOL,
		.patch_symbol = {.start = start, .end = end},
		.texts = {[XP_FACT_SYMBOL_NAME] = name, [XP_FACT_SYMBOL_IMAGE] = "xsa.livepatch"},
	};

	assert_true(xp_patch_symbols_apply(symbols, &fact));
}

TEST(an_address_that_two_patches_have_had_gets_no_name)
{
	struct xp_patch_symbols symbols = {0};

	add_symbol(&symbols, 100, 200, "first");
	add_symbol(&symbols, 100, 200, "first");
	assert_string_equal(xp_patch_symbols_find(&symbols, 199)->name, "first");
	assert_null(xp_patch_symbols_find(&symbols, 200));

	add_symbol(&symbols, 150, 250, "second");
	assert_string_equal(xp_patch_symbols_find(&symbols, 149)->name, "first");
	assert_null(xp_patch_symbols_find(&symbols, 150));
	assert_string_equal(xp_patch_symbols_find(&symbols, 200)->name, "second");
	xp_patch_symbols_free(&symbols);
}

TEST(a_payload_that_xen_would_not_take_is_refused_by_its_size)
{
	const int fd = memfd_create("payload", MFD_CLOEXEC);
	struct xp_buffer content = {0};
	struct xp_error error;
	char path[32];

	assert_int_equal(ftruncate(fd, (2 << 20) + 1), 0);
	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", fd);
	assert_false(xp_payload_read(path, "01", &content, &error));
	assert_contains(error.message, "the limit for a live patch that Xen takes is 2 MiB");
	assert_int_equal(content.size, 0);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_refusal_has_a_cause_and_a_way_out),
		cmocka_unit_test(a_missed_rendezvous_is_tried_again_and_at_first_no_longer),
		cmocka_unit_test(a_patch_that_cannot_be_reverted_is_not_unloaded),
		cmocka_unit_test(an_address_that_two_patches_have_had_gets_no_name),
		cmocka_unit_test(a_payload_that_xen_would_not_take_is_refused_by_its_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
