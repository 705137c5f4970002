# The linters. "make format" rewrites what lint-format would refuse.

.PHONY: format lint-format lint-tidy lint-tidy-quick lint-shell lint-python lint-types lint-javascript lint-sparse lint-layers

C_FILES := $(shell find xen linux-dom0 tools tests examples -name '*.[ch]' -not -path 'tests/library/release-*')
SCRIPTS := $(shell grep -r -l -E '^\#(!/bin/(ba)?sh| shellcheck shell=)' .ci scripts tests tools/completion)
PYTHON_SOURCE := $(sort $(shell grep -r -l -E '^\#!.*python' scripts) $(wildcard scripts/*/*.py))
PYTHON := $(PYTHON_SOURCE) $(wildcard tests/*/*.py)
# Their releases disagree. Debian 12 and 13 both have this one.
CLANG_FORMAT := clang-format-19
CLANG_TIDY := clang-tidy-19
tidy = $(addprefix tidy/,$1)

format:
	@$(CLANG_FORMAT) -i $(C_FILES)

lint-format:
	$(CLANG_FORMAT) --dry-run -Werror $(C_FILES)

# Each file with the flags that it is built with. The driver's turn comes with sparse.
TIDY_X86 := $(sort $(X86_SOURCES) $(wildcard tests/model/x86/*.c) tests/bench/sample_cost.c)
TIDY_IA64 := $(wildcard xen/arch/ia64/oprofile/*.c tests/model/ia64/*.c)
TIDY_ARM_MODEL := $(wildcard tests/model/arm/*.c)
TIDY_ARM := $(wildcard xen/arch/arm/oprofile/*.c)
TIDY_TOOLS := $(filter-out $(PROBE).c,$(filter tools/%.c,$(C_FILES))) $(wildcard tests/library/*.c tests/unit/*.c tests/workloads/*.c tests/rig/*.c \
	tests/fuzz/*.c examples/*.c) $(filter-out %/sample_cost.c,$(wildcard tests/bench/*.c))
TIDY_DRIVER := $(wildcard linux-dom0/drivers/xenoprof/*.c)
TIDY_PATCHES := $(wildcard xen/livepatch/*.c tests/patches/*.c)
$(call tidy,$(TIDY_X86)): TIDY_FLAGS := $(X86_CFLAGS)
tidy/tests/model/x86/test_big_host.c: TIDY_FLAGS += -DNR_CPUS=512
$(call tidy,$(TIDY_IA64)): TIDY_FLAGS := $(IA64_CFLAGS)
$(call tidy,$(TIDY_ARM_MODEL)): TIDY_FLAGS := $(ARM_CFLAGS)
$(call tidy,$(TIDY_ARM)): build/rig/xen-arm64-debug/xen
$(call tidy,$(TIDY_ARM)): TIDY_FLAGS := --target=aarch64-linux-gnu -std=gnu99 -nostdinc -D__XEN__ -include xen/config.h -Ixen/include \
	$(addprefix -isystem build/xen-arm64-debug/xen/,include arch/arm/include)
$(call tidy,$(TIDY_TOOLS)): TIDY_FLAGS := $(XP_CFLAGS)
tidy/$(PROBE).c: TIDY_FLAGS := $(BPF_CFLAGS) -Wno-missing-prototypes
KBUILD_FLAGS = $(shell $(MAKE) -s -f linux-dom0/drivers/xenoprof/Kbuild --eval 'flags: ; @echo $$(ccflags-y)' flags \
	src=linux-dom0/drivers/xenoprof srctree=$(wildcard build/debian/dom0/usr/src/linux-headers-*-common))
$(call tidy,$(TIDY_DRIVER)): build/debian/dom0/.done
$(call tidy,$(TIDY_DRIVER)): TIDY_FLAGS = -std=gnu11 -nostdinc -D__KERNEL__ -DMODULE -DKBUILD_MODNAME='"xenoprof"' \
	-DCC_USING_FENTRY $(KBUILD_FLAGS) -include linux/kconfig.h -include linux/compiler_types.h \
	$(foreach tree,$(wildcard build/debian/dom0/usr/src/linux-headers-*), \
		$(foreach part,arch/x86/include include,$(addprefix -isystem $(tree)/$(part),/ /generated /uapi /generated/uapi)))
$(call tidy,$(TIDY_PATCHES)): build/rig/xen-stock/livepatch/.done
$(call tidy,$(TIDY_PATCHES)): TIDY_FLAGS = -std=gnu99 -nostdinc -D__XEN__ -DCONFIG_PROFILER -fcf-protection=branch \
	$(filter -DHAVE_AS_%,$(file <build/payload-stock/source/xen/compile-command)) -include xen/config.h \
	-Ixen/include -isystem build/payload-stock/payload $(addprefix -isystem build/payload-stock/source/xen/, \
		include arch/x86/include $(addprefix arch/x86/include/,generated asm/mach-generic asm/mach-default))

lint-tidy: $(call tidy,$(TIDY_X86) $(TIDY_IA64) $(TIDY_ARM_MODEL) $(TIDY_ARM) $(TIDY_TOOLS) $(PROBE).c $(TIDY_DRIVER) $(TIDY_PATCHES))

# The static analyser takes most of the time. This keeps it for the code that runs in Xen or a kernel.
lint-tidy-quick: lint-tidy
lint-tidy-quick: TIDY_OPTIONS = $(if $(filter xen/% linux-dom0/%,$*),,'--checks=-clang-analyzer-*')

tidy/%: $(EMPTY_HEADERS)/.done
	$(CLANG_TIDY) --quiet $(TIDY_OPTIONS) $* -- $(TIDY_FLAGS) -fno-caret-diagnostics

lint-shell:
	shellcheck -x -P SCRIPTDIR -P scripts -P tests/cli $(SCRIPTS)

lint-python:
	pyflakes3 $(PYTHON)
	pycodestyle --max-line-length=120 $(PYTHON)

lint-types:
	mypy $(PYTHON_SOURCE)
	NODE_PATH=/usr/share/nodejs tsc --project $(PAGE)

# Debian's eslint finds its modules by itself only under Debian's node.
lint-javascript:
	NODE_PATH=/usr/share/nodejs eslint --format unix $(PAGE) tests/cli

lint-sparse: build/debian/dom0/.done
	$(RIG)/driver dom0 build/driver-sparse C=2 CF=-Wsparse-error

# It reads the symbols of the objects too.
lint-layers: $(call objects,$(filter tools/%.c,$(C_FILES)))
	scripts/check-layers
