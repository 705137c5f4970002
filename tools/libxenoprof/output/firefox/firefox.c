// SPDX-License-Identifier: GPL-2.0-or-later
/* The Firefox Profiler's processed format. It is too large to build, and so is printed, but for its head. */
#include "output/firefox/firefox.h"
#include "output/provenance.h"

/* The first in which threads share their stacks. The viewer upgrades every version that it has had. */
enum { PROCESSED_VERSION = 60, GECKO_VERSION = 32 };
/* Of more, the viewer shows the busiest. */
enum { MOST_OPEN_THREADS = 32 };

static void add_categories(json_object *meta)
{
	static const char *const categories[XP_NR_CATEGORIES][2] = {
		[XP_CATEGORY_OTHER] = {"Other", "grey"},
		[XP_CATEGORY_OF_MODE + XENOPROF_MODE_USER] = {"User", "green"},
		[XP_CATEGORY_OF_MODE + XENOPROF_MODE_KERNEL] = {"Kernel", "orange"},
		[XP_CATEGORY_OF_MODE + XENOPROF_MODE_XEN] = {"Xen", "blue"},
		[XP_CATEGORY_PROCESS] = {"Process", "darkgrey"},
	};
	json_object *array = xp_json_add_array(meta, "categories");

	for (size_t i = 0; i < XP_NR_CATEGORIES; i++) {
		json_object *category = xp_json_add_object(array, NULL);

		xp_json_add_text(category, "name", categories[i][0]);
		xp_json_add_text(category, "color", categories[i][1]);
		xp_json_add_text(xp_json_add_array(category, "subcategories"), NULL, "Other");
	}
}

static void add_marker_schema(json_object *meta)
{
	json_object *schema = xp_json_add_object(xp_json_add_array(meta, "markerSchema"), NULL);
	json_object *display = xp_json_add_array(schema, "display");

	xp_json_add_text(schema, "name", "Steal");
	xp_json_add_text(schema, "description", "The vCPU wanted a CPU, and had none.");
	xp_json_add_array(schema, "fields");
	xp_json_add_text(display, NULL, "marker-chart");
	xp_json_add_text(display, NULL, "marker-table");
	xp_json_add_text(display, NULL, "timeline-overview");
}

/* The viewer shows them under "Profile Info". */
static void add_notes(json_object *meta, const struct xp_note_list *notes)
{
	json_object *section = xp_json_add_object(xp_json_add_array(meta, "extra"), NULL);
	json_object *entries = xp_json_add_array(section, "entries");

	xp_json_add_text(section, "label", "Notes");
	for (uint32_t line = 1; line < xp_strings_count(&notes->all); line++) {
		json_object *entry = xp_json_add_object(entries, NULL);

		xp_json_add_text(entry, "label", "Note");
		xp_json_add_text(entry, "format", "string");
		xp_json_add_text(entry, "value", xp_string(&notes->all, line));
	}
}

/* So that it opens on the whole host. */
static void open_all_threads(json_object *meta, size_t count)
{
	json_object *visible = xp_json_add_array(meta, "initialVisibleThreads");
	json_object *selected = xp_json_add_array(meta, "initialSelectedThreads");

	for (size_t i = 0; i < count; i++) {
		xp_json_add_number(visible, NULL, i);
		xp_json_add_number(selected, NULL, i);
	}
}

static void add_host(json_object *meta, const struct xp_profile *profile)
{
	struct xp_buffer product = {0};

	xp_put_provenance(&product, &profile->provenance);
	xp_json_add_text(meta, "product", product.size ? xp_buffer_text(&product) : "xenoprof");
	xp_json_add_text(meta, "importedFrom", "xenoprof");
	if (profile->cpu_model)
		xp_json_add_text(meta, "CPUName", xp_profile_string(profile, profile->cpu_model));
	xp_buffer_free(&product);
}

static void add_times(json_object *meta, const struct xp_report_view *view)
{
	const struct xp_timeline *timeline = view->timeline;
	const uint64_t from = xp_timeline_elapsed(timeline, timeline->span.from);
	const uint64_t until = xp_timeline_elapsed(timeline, timeline->span.until);
	json_object *units = xp_json_add_object(meta, "sampleUnits");

	xp_json_add_real(meta, "interval", (double)timeline->sample_ns / XP_NS_PER_MS);
	xp_json_add_number(meta, "startTime", xp_rebase(view->profile->provenance.from, from, 0) / XP_NS_PER_MS);
	xp_json_add_number(meta, "profilingStartTime", from / XP_NS_PER_MS);
	xp_json_add_number(meta, "profilingEndTime", until / XP_NS_PER_MS + 1);
	xp_json_add_text(units, "time", "ms");
	xp_json_add_text(units, "eventDelay", "ms");
	xp_json_add_text(units, "threadCPUDelta", "\u00b5s");
}

static void write_meta(const struct xp_firefox *firefox)
{
	static const char *const flags[] = {"symbolicated", "symbolicationNotSupported", "usesOnlyOneStackType",
					    "sourceCodeIsNotOnSearchfox", "keepProfileThreadOrder"};
	json_object *meta = json_object_new_object();

	xp_json_add_number(meta, "version", GECKO_VERSION);
	xp_json_add_number(meta, "preprocessedProfileVersion", PROCESSED_VERSION);
	xp_json_add_number(meta, "processType", 0);
	xp_json_add_number(meta, "stackwalk", 0);
	for (size_t i = 0; i < XP_COUNT(flags); i++)
		xp_json_add(meta, flags[i], json_object_new_boolean(true));
	add_host(meta, firefox->view->profile);
	add_times(meta, firefox->view);
	add_categories(meta);
	add_marker_schema(meta);
	add_notes(meta, firefox->view->notes);
	if (firefox->threads.count <= MOST_OPEN_THREADS)
		open_all_threads(meta, firefox->threads.count);
	xp_json_write(meta, firefox->out);
}

static void add_stacks(struct xp_firefox *firefox)
{
	const struct xp_profile *profile = firefox->view->profile;
	const size_t nr_rows = xp_profile_first_event_rows(profile);
	uint32_t path[XP_MAX_PATH_DEPTH];

	if (!xp_resize(&firefox->row_nodes, profile->rows.count))
		return;
	xp_each_row_in (row, &profile->rows, 0, nr_rows) {
		const size_t depth = xp_frame_table_path(&firefox->frames, profile, row, path);

		firefox->row_nodes.items[row->id] = xp_add_path(&firefox->nodes, path, depth);
	}
}

static void write_profile(const struct xp_firefox *firefox)
{
	fputs("{\"meta\":", firefox->out);
	write_meta(firefox);
	fputc(',', firefox->out);
	xp_write_shared_tables(firefox);
	fputs(",\n\"threads\":[", firefox->out);
	xp_each (thread, &firefox->threads) {
		fputs(thread == firefox->threads.items ? "\n" : ",\n", firefox->out);
		xp_write_thread(firefox, thread);
	}
	fputs("]}\n", firefox->out);
}

void xp_write_firefox(const struct xp_report_view *view, FILE *out)
{
	struct xp_firefox firefox = {.view = view, .out = out};

	for (size_t state = 0; state < XP_NR_STATES; state++)
		firefox.state_names[state] = xp_strings_add(&firefox.frames.strings, xp_state_names[state]);
	add_stacks(&firefox);
	xp_find_threads(&firefox);
	if (!xp_out_of_memory())
		write_profile(&firefox);

	xp_each (thread, &firefox.threads)
		free((void *)thread->samples.items);
	free(firefox.threads.items);
	free(firefox.row_nodes.items);
	xp_interner_free(&firefox.nodes);
	xp_frame_table_free(&firefox.frames);
}
