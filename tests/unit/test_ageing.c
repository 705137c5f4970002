// SPDX-License-Identifier: GPL-2.0-or-later
/* A series over many rotations, from a source whose one guest is made anew each time, and is named only late. */
#include <unistd.h>

#include "capture/domains.h"
#include "capture/session.h"
#include "capture/source.h"
#include "unit.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define MODULES UINT64_C(0xffffffffc0000000)

enum { NR_SYMBOLS = 2000, FUNCTION_SIZE = 64, NR_ROTATIONS = 1000, YOUNG = 100 };

/* The sanitizer's; only the compiler's own include folder has its header. */
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */

/* The source's state. */
struct world {
	struct xp_domain_list list;
	uint16_t guest;
	bool is_named, is_asked;
};

static struct world *world;
static struct xp_error error;

static bool next_domain(__attribute__((unused)) void *context, struct xenoprof_domain *domain)
{
	if (domain->domid > world->guest)
		return false;
	*domain = (struct xenoprof_domain){.domid = domain->domid ? world->guest : 0};
	return true;
}

static const struct xp_domain_ops domain_ops = {.next = next_domain};

static bool world_open(void *state, __attribute__((unused)) const struct xp_capture_config *config,
		       struct xp_sink *sink, __attribute__((unused)) struct xp_error *failure)
{
	world = state;
	world->list = (struct xp_domain_list){.ops = &domain_ops, .sink = sink, .samples_all = true};
	return true;
}

static bool world_switch(__attribute__((unused)) void *state, __attribute__((unused)) struct xp_error *failure)
{
	return true;
}

static void emit_table(enum xp_symtab_kind kind, uint64_t start, const char *module)
{
	struct xp_symtab *table = xp_symtab_new(kind, "vmlinux");
	char name[32];

	for (unsigned int i = 0; i < NR_SYMBOLS; i++) {
		snprintf(name, sizeof(name), "guest%u_f%u", world->guest, i);
		assert_true(xp_symtab_add(table, start + (uint64_t)i * FUNCTION_SIZE, 0, XP_GLOBAL, name, module));
	}
	xp_symtab_finish(table);
	table->domain = world->guest;
	xp_emit_symtab(world->list.sink, table);
}

/* The guest's tables come only after its file has been cut. */
static void world_collect(__attribute__((unused)) void *state)
{
	xp_domain_list_update(&world->list, false);
	if (!world->is_asked || world->is_named)
		return;
	emit_table(XP_SYMTAB_KERNEL_LIVE, TEXT, NULL);
	emit_table(XP_SYMTAB_MODULES, MODULES, "module");
	world->is_named = true;
}

static void world_close(__attribute__((unused)) void *state)
{
	xp_domain_list_close(&world->list);
}

static void world_describe(__attribute__((unused)) void *state)
{
	xp_domain_list_describe(&world->list);
}

static void world_forget(__attribute__((unused)) void *state)
{
	xp_domain_list_forget(&world->list, NULL);
}

static void world_cut(__attribute__((unused)) void *state)
{
	world->is_asked = true;
}

static bool world_is_catching_up(__attribute__((unused)) const void *state)
{
	return !world->is_named;
}

static const struct xp_source_ops world_ops = {
	.name = "test",
	.state_size = sizeof(struct world),
	.open = world_open,
	.start = world_switch,
	.collect = world_collect,
	.stop = world_switch,
	.close = world_close,
	.describe = world_describe,
	.forget = world_forget,
	.cut = world_cut,
	.is_catching_up = world_is_catching_up,
};

/* One sample: in a module, called from the very end of a function of the kernel's. */
static void live_one_life(struct xp_session *session, char path[PATH_MAX])
{
	struct xp_site site = {.domain = ++world->guest, .mode = XENOPROF_MODE_KERNEL};

	world->is_named = false;
	world->is_asked = false;
	xp_domain_list_update(&world->list, false);
	xp_domain_list_note_unsampled(&world->list, world->guest, "a test");
	xp_site_add(&site, XENOPROF_MODE_KERNEL, MODULES + UINT64_C(7) * FUNCTION_SIZE);
	xp_site_add(&site, XENOPROF_MODE_KERNEL, TEXT + UINT64_C(500) * FUNCTION_SIZE);
	xp_emit_sample(world->list.sink, &(struct xp_sample){.time = xp_monotonic_ns()}, &site);
	snprintf(path, PATH_MAX, "%s", xp_session_path(session));
	assert_true(xp_session_rotate(session, NULL, &error));
}

static void assert_names(const char *path)
{
	struct xp_samples *samples = xp_samples_open(&(struct xp_report_options){.input = path}, &error);
	static const unsigned int functions[] = {7, 499};
	const struct xp_sample_info *sample;
	const struct xp_frame_info *frame;
	char name[32];

	assert_true(samples && xp_samples_next(samples, &sample, &error) && sample);
	for (size_t i = 0; i < XP_COUNT(functions); i++) {
		snprintf(name, sizeof(name), "guest%u_f%u", world->guest, functions[i]);
		assert_true(xp_samples_next_frame(samples, &frame, &error) && frame && frame->symbol);
		assert_string_equal(frame->symbol, name);
	}
	xp_samples_close(samples);
}

static size_t size_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return (size_t)status.st_size;
}

TEST(neither_memory_nor_files_grow_and_each_file_has_its_names)
{
	char directory[] = "/tmp/xenoprof-test-XXXXXX";
	const struct xp_session_config config = {.output = "run", .rotate_ns = XP_FOREVER, .bounds.files = 2};
	size_t young_memory = 0;
	size_t young_size = 0;
	char path[PATH_MAX];

	assert_true(mkdtemp(directory) && !chdir(directory));

	struct xp_session *session = xp_session_create(&config, NULL, &error);

	assert_true(session && xp_session_add_source(session, &world_ops, &config.capture, &error));
	assert_true(xp_session_write_header(session, &error) && xp_session_start(session, &error));
	for (int i = 1; i <= NR_ROTATIONS; i++) {
		live_one_life(session, path);
		assert_names(path);
		if (i != YOUNG)
			continue;
		young_memory = __sanitizer_get_current_allocated_bytes();
		young_size = size_of(path);
	}

	/* About a byte for each rotation. */
	assert_in_range(__sanitizer_get_current_allocated_bytes(), 0, young_memory + NR_ROTATIONS);
	assert_in_range(size_of(path), 0, young_size + 100);
	assert_in_range(young_size, 0, NR_SYMBOLS);
	xp_session_close(session);
	assert_true(xp_remove_tree(directory, &error));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(neither_memory_nor_files_grow_and_each_file_has_its_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
