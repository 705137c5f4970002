// SPDX-License-Identifier: GPL-2.0-or-later
/* When Xen refuses the calls for a domain, or is of a release that the tools cannot serve, that is said. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "source/poll/poller.h"
#include "unit.h"

enum { GUEST = 5 };

/* A Xen with dom0 and one busy HVM guest. The first two are errnos. */
static struct xen {
	int list_refusal, read_refusal;
	uint32_t guest_flags;
} xen;

static int list_domains(xc_interface *handle, uint32_t first, unsigned int most, xc_domaininfo_t *info)
{
	(void)handle, (void)most;
	errno = xen.list_refusal;
	if (xen.list_refusal)
		return -1;
	*info = (xc_domaininfo_t){.domain = GUEST, .flags = XEN_DOMINF_hvm_guest | xen.guest_flags};
	return first <= GUEST;
}

static int describe_vcpu(xc_interface *handle, uint32_t domain, uint32_t vcpu, xc_vcpuinfo_t *info)
{
	(void)handle;
	*info = (xc_vcpuinfo_t){.vcpu = vcpu, .online = 1, .running = 1, .cpu = domain};
	return 0;
}

static int read_vcpu(xc_interface *handle, uint32_t domain, uint16_t type, uint16_t vcpu, void *state, uint32_t size)
{
	(void)handle, (void)domain, (void)type, (void)vcpu, (void)state, (void)size;
	errno = xen.read_refusal;
	return xen.read_refusal ? -1 : 0;
}

static const struct xp_xenctrl xc = {
	.domain_getinfolist = list_domains,
	.vcpu_getinfo = describe_vcpu,
	.domain_hvm_getcontext_partial = read_vcpu,
};

/* Poll a hundred times, and check the recording's notices: one with these words, or none for NULL. */
static void assert_polling_says(struct xen state, const char *words)
{
	const int file = memfd_create("recording", MFD_CLOEXEC);
	char path[PATH_MAX];
	struct xp_error error;

	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", file);

	struct xp_sink sink = {.writer = xp_writer_open(path, NULL)};
	struct xp_poller poller = {.xc = xc,
				   .list = {.ops = &xp_poller_domain_ops, .sink = &sink, .samples_all = true}};

	xen = state;
	poller.list.context = &poller;
	xp_domain_list_update(&poller.list, false);
	for (int i = 0; i < 100; i++)
		xp_poller_tick(&poller, XP_NS_PER_MS);
	assert_int_equal(sink.host.notes.entries.count, words != NULL);
	assert_int_equal(xp_try_polling(&xc, &error), !words);
	if (words) {
		assert_int_equal(xp_host_notice(&sink.host, 0).kind, XP_NOTICE_DOMAIN_UNSAMPLED);
		assert_contains(xp_host_notice(&sink.host, 0).text, words);
	}
	xp_poller_close(&poller);
	xp_sink_close(&sink);
	close(file);
}

TEST(a_refusal_is_noted_once_and_doctor_finds_it_too)
{
	assert_polling_says((struct xen){.read_refusal = EACCES}, "refused a call for domain 5");
	assert_polling_says((struct xen){.list_refusal = EPERM}, "would not list its domains");
}

TEST(a_guest_that_is_only_coming_or_going_is_no_refusal)
{
	assert_polling_says((struct xen){0}, NULL);
	assert_polling_says((struct xen){.read_refusal = ESRCH}, NULL);
	assert_polling_says((struct xen){.read_refusal = EINVAL, .guest_flags = XEN_DOMINF_paused}, NULL);
}

TEST(one_build_serves_the_releases_that_it_knows_and_its_own)
{
	const struct xp_xen_release v17 = {4, 17}, v22 = {4, 22}, v23 = {4, 23}, v13 = {4, 13};
	struct xp_error error;

	assert_true(xp_check_xen_release(v22, v17, &error) && xp_check_xen_release(v17, v22, &error));
	assert_true(xp_check_xen_release(v23, v23, &error));
	assert_false(xp_check_xen_release(v17, v23, &error) || xp_check_xen_release(v23, v17, &error));
	assert_false(xp_check_xen_release(v13, v17, &error));
	assert_contains(error.message, "Build them with the headers of Xen 4.13");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_refusal_is_noted_once_and_doctor_finds_it_too),
		cmocka_unit_test(a_guest_that_is_only_coming_or_going_is_no_refusal),
		cmocka_unit_test(one_build_serves_the_releases_that_it_knows_and_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
