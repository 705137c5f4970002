// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof livepatch: makes the live patch, puts it into Xen to stay, and takes it out. */
#include <errno.h>
#include <unistd.h>

#include "commands.h"

#define BUILDER "scripts/livepatch/build.py"

enum { MAX_BUILD_ID_DIGITS = 128 };

enum action { BUILD, LOAD, UNLOAD, STATUS };

/* The options of build, which are passed on by these names. */
enum { XEN_SRC, CONFIG, XEN, OUTPUT, NR_BUILD_OPTIONS };

static const char *build_values[NR_BUILD_OPTIONS];

static struct poptOption build_options[] = {
	[XEN_SRC] = CLI_TEXT("xen-src", 0, &build_values[XEN_SRC], "the source that Xen was built from", "DIR"),
	[CONFIG] = CLI_TEXT("config", 0, &build_values[CONFIG], "its .config", "FILE"),
	[XEN] = CLI_TEXT("xen", 0, &build_values[XEN], "its xen-syms; or xen.efi, if the host boots that", "FILE"),
	[OUTPUT] = CLI_TEXT("output", 'o', &build_values[OUTPUT], "the live patch (where --live-patch looks)", "FILE"),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	CLI_GROUP("Building", build_options),
	CLI_END,
};

/* From this program: where it is installed, in the tree that it was built in, or else in the package. */
static void find_builder(char path[PATH_MAX])
{
	static const char *const places[] = {"../share/xenoprof", "../.."};
	char self[PATH_MAX / 2] = "";

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		cli_die("cannot find this program: %s", strerror(errno));
	for (size_t i = 0; i < CLI_COUNT(places); i++) {
		snprintf(path, PATH_MAX, "%.*s%s/" BUILDER, (int)(basename(self) - self), self, places[i]);
		if (!access(path, F_OK))
			return;
	}
	snprintf(path, PATH_MAX, "/usr/share/xenoprof/" BUILDER);
}

static char *builder_option(const char *name, const char *value)
{
	char *option;

	if (asprintf(&option, "--%s=%s", name, value) < 0)
		cli_die("out of memory");
	return option;
}

static char *option_for_running_xen(void)
{
	struct xp_error error;
	char build_id[MAX_BUILD_ID_DIGITS + 1];

	if (xp_live_patch_target(build_id, sizeof(build_id), &error))
		return builder_option("build-id", build_id);
	cli_say("%s", error.message);
	cli_die("to build for another Xen, give --xen FILE; and unless it is Debian's, --xen-src DIR and --config "
		"FILE");
}

/* It compiles, so it is a script that lies beside the extension's source. */
static _Noreturn void build(void)
{
	char *argv[NR_BUILD_OPTIONS + 2] = {0};
	char builder[PATH_MAX];
	size_t argc = 0;

	find_builder(builder);
	argv[argc++] = builder;
	for (size_t i = 0; i < NR_BUILD_OPTIONS; i++)
		if (build_values[i])
			argv[argc++] = builder_option(build_options[i].longName, build_values[i]);
	if (!build_values[XEN])
		argv[argc] = option_for_running_xen();
	execv(builder, argv);
	cli_die("cannot run %s: %s. Install xenoprof-overlay, or build on another machine (docs/live-patch.md).",
		builder, strerror(errno));
}

static int show_status(void)
{
	struct xp_error error;
	bool is_applied;

	cli_check(xp_write_live_patch_status(stdout, &is_applied, &error), &error);
	return cli_close_output(stdout) || !is_applied;
}

static enum action parse_action(const char *const *operands)
{
	static const char *const names[] = {
		[BUILD] = "build", [LOAD] = "load", [UNLOAD] = "unload", [STATUS] = "status"};

	if (!operands[0])
		cli_die("say what to do: build, load, unload or status. See: xenoprof livepatch --help");

	const enum action action = cli_choice(operands[0], "action", names, CLI_COUNT(names));

	if (operands[1] && action != LOAD)
		cli_die("did not expect '%s'. See: xenoprof livepatch --help", operands[1]);
	for (size_t i = 0; i < NR_BUILD_OPTIONS; i++)
		if (build_values[i] && action != BUILD)
			cli_die("--%s is only for: xenoprof livepatch build", build_options[i].longName);
	return action;
}

static int run_livepatch(const char *const *operands)
{
	struct xp_error error;

	switch (parse_action(operands)) {
	case BUILD:
		build();
	case LOAD:
		cli_check(xp_live_patch_load(operands[1], &cli_listener, &error), &error);
		cli_say("Xen has the extension now. A live patch stays until: xenoprof livepatch unload");
		break;
	case UNLOAD:
		cli_check(xp_live_patch_unload(&error), &error);
		cli_say("Xen is without xenoprof's live patch.");
		break;
	case STATUS:
		return show_status();
	}
	return EXIT_SUCCESS;
}

const struct command livepatch_command = {
	.name = "livepatch",
	.syntax.usage = "build [OPTION]... | load [FILE] | unload | status",
	.syntax.summary = "add the extension to a running Xen, with no reboot",
	.syntax.details = "For one recording, 'xenoprof record --live-patch' loads and unloads it.",
	.syntax.options = options,
	.syntax.examples = {{"Make it for the running Xen, if that is Debian's.", "xenoprof livepatch build"},
			    {"Make it for any Xen, on any machine.",
			     "xenoprof livepatch build --xen-src xen --config config --xen xen-syms"},
			    {"Keep it in for several recordings.", "xenoprof livepatch load"},
			    {"Take it out again.", "xenoprof livepatch unload"}},
	.syntax.max_operands = 2,
	.run = run_livepatch,
};
