# The overlay's real sources, built for the host against tests/model/xen.h.

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
EMPTY_HEADERS := build/tests/empty-headers
MODEL_CFLAGS := -std=gnu17 -O1 -g -Wall -Wextra $(WERROR) -Wno-unused-parameter -Wno-missing-field-initializers \
	$(XP_CPPFLAGS) -Ixen/include -I$(EMPTY_HEADERS) -include tests/model/xen.h
MODEL_SOURCES := $(wildcard xen/common/*.c tests/model/*.c)
X86_CFLAGS := $(MODEL_CFLAGS) -DMODEL_ARCH_H='"x86/arch.h"'
X86_SOURCES := $(MODEL_SOURCES) $(wildcard xen/arch/x86/oprofile/*.c) tests/model/x86/hardware.c
X86_TESTS := $(patsubst tests/model/x86/%.c,build/tests/programs/%,$(filter-out %/test_threads.c %/test_big_host.c,$(wildcard tests/model/x86/test_*.c)))
MODEL_TESTS := $(X86_TESTS) build/tests/programs/test_threads build/tests/programs/test_big_host

# An empty file for each header that the overlay takes from Xen.
$(EMPTY_HEADERS)/.done: $(shell find xen -name '*.[ch]' -not -path 'xen/livepatch/*')
	for header in $$(sed -n 's/^#include <\(.*\)>.*/\1/p' $^ | sort -u); do \
		[ -e xen/include/$$header ] || [ -e $(@D)/$$header ] || install -D -m 644 /dev/null $(@D)/$$header; \
	done
	touch $@

# variant NAME FLAGS: objects under build/obj/NAME.
define variant
build/obj/$1/%.o: %.c build/obj/system | $$(EMPTY_HEADERS)/.done
	@mkdir -p $$(@D)
	clang $2 -MMD -MP -c -o $$@ $$<
endef
variant_objects = $(patsubst %.c,build/obj/$1/%.o,$2)

$(eval $(call variant,x86,$$(X86_CFLAGS) $$(SANITIZE)))
$(eval $(call variant,x86-fuzz,$$(X86_CFLAGS) $$(SANITIZE) -fsanitize=fuzzer-no-link))
$(eval $(call variant,x86-big,$$(X86_CFLAGS) -DNR_CPUS=512))
$(eval $(call variant,x86-threads,$$(X86_CFLAGS) -fsanitize=thread))

$(X86_TESTS): build/tests/programs/%: build/obj/x86/tests/model/x86/%.o \
		$(call variant_objects,x86,$(X86_SOURCES) tests/model/x86/fixture.c)
	@mkdir -p $(@D)
	clang $(SANITIZE) -o $@ $^ -lcmocka

build/tests/programs/test_threads: $(call variant_objects,x86-threads,$(X86_SOURCES) \
		$(addprefix tests/model/x86/,fixture.c test_threads.c) tools/libxenoprof/source/xen/ring.c) build/lib/libxenoprof.a
	@mkdir -p $(@D)
	clang -fsanitize=thread -o $@ $^ -lcmocka

build/tests/programs/test_big_host: $(call variant_objects,x86-big,$(X86_SOURCES) tests/model/x86/test_big_host.c) \
		build/lib/libxenoprof.a
	@mkdir -p $(@D)
	clang -o $@ $^ -lcmocka

build/tests/fuzz: $(call variant_objects,x86-fuzz,$(X86_SOURCES) tests/model/x86/fuzz.c)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^

# Arm: only the counters and the page walk, for hardware that QEMU lacks.
ARM_CFLAGS := $(MODEL_CFLAGS) -DMODEL_ARCH_H='"arm/arch.h"'
ARM_TESTS := build/tests/programs/test_pmuv3 build/tests/programs/test_arm_walk
MODEL_TESTS += $(ARM_TESTS)

$(eval $(call variant,arm,$$(ARM_CFLAGS) $$(SANITIZE)))

build/tests/programs/test_pmuv3: $(call variant_objects,arm,$(wildcard xen/arch/arm/oprofile/pmu*.c))
build/tests/programs/test_arm_walk: build/obj/arm/xen/arch/arm/oprofile/guest_memory.o
$(ARM_TESTS): build/tests/programs/%: build/obj/arm/tests/model/arm/%.o build/obj/arm/tests/model/arm/hardware.o
	@mkdir -p $(@D)
	clang $(SANITIZE) -o $@ $^ -lcmocka

# ia64. Its assembly is only assembled; the PMU model takes its place.
IA64 := build/debian/ia64/tools/usr/bin/ia64-linux-gnu-
IA64_CFLAGS := $(MODEL_CFLAGS) -DMODEL_ARCH_H='"ia64/arch.h"'
IA64_SOURCES := $(filter-out xen/common/xenoprof_guest_%,$(MODEL_SOURCES)) $(wildcard xen/arch/ia64/oprofile/*.c) tests/model/ia64/hardware.c
IA64_IMAGES := $(addprefix build/tests/ia64/,xen-syms vmlinux program)
IA64_PROGRAMS := build/tests/ia64/scenario build/tests/ia64/registers.o $(IA64_IMAGES)
MODEL_TESTS += build/tests/programs/test_perfmon

$(eval $(call variant,ia64,$$(IA64_CFLAGS) $$(SANITIZE)))
$(eval $(call variant,checked,$$(XP_CFLAGS) -O1 -g $$(SANITIZE)))

build/tests/programs/test_perfmon: $(call variant_objects,ia64,$(IA64_SOURCES) tests/model/ia64/test_perfmon.c)
	@mkdir -p $(@D)
	clang $(SANITIZE) -o $@ $^ -lcmocka

build/tests/ia64/scenario: $(call variant_objects,checked,$(LIB_SOURCES)) \
		$(call variant_objects,ia64,$(IA64_SOURCES) $(addprefix tests/model/ia64/,linux.c scenario.c))
	@mkdir -p $(@D)
	clang $(SANITIZE) -o $@ $^ $(XP_LIBS) \
		$(foreach name,open access close read mmap ioctl xs_open xp_tasks_open,-Xlinker --wrap=$(name))

build/tests/ia64/registers.o: xen/arch/ia64/oprofile/registers.S
build/tests/ia64/image.o: tests/model/ia64/image.s
build/tests/ia64/registers.o build/tests/ia64/image.o: | build/debian/ia64/.done
	@mkdir -p $(@D)
	$(IA64)as -xexplicit --fatal-warnings -o $@ $<

build/tests/ia64/xen-syms: PLACE := -Ttext=0xf000000004000000
build/tests/ia64/vmlinux: PLACE := -Ttext=0xa000000100000000
build/tests/ia64/program: PLACE := -Ttext-segment=0x4000000000000000
$(IA64_IMAGES): build/tests/ia64/image.o
	$(IA64)ld -e sixty $(PLACE) -o $@ $<
