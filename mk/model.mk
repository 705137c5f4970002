# The overlay's real sources, built for the host against tests/model/xen.h.

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
EMPTY_HEADERS := build/tests/empty-headers
MODEL_CFLAGS := -std=gnu17 -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	$(XP_CPPFLAGS) -Ixen/include -I$(EMPTY_HEADERS) -include tests/model/xen.h
MODEL_SOURCES := $(wildcard xen/common/*.c tests/model/*.c)
X86_CFLAGS := $(MODEL_CFLAGS) -DMODEL_ARCH_H='"x86/arch.h"'
X86_SOURCES := $(MODEL_SOURCES) $(wildcard xen/arch/x86/oprofile/*.c) tests/model/x86/hardware.c
X86_TESTS := $(patsubst tests/model/x86/%.c,build/tests/model/%,$(wildcard tests/model/x86/test_*.c))
MODEL_TESTS := $(X86_TESTS) build/tests/model/test_threads

# An empty file for each header that the overlay takes from Xen.
$(EMPTY_HEADERS)/.done: $(shell find xen -name '*.[ch]')
	for header in $$(sed -n 's/^#include <\(.*\)>.*/\1/p' $^ | sort -u); do \
		[ -e xen/include/$$header ] || [ -e $(@D)/$$header ] || install -D -m 644 /dev/null $(@D)/$$header; \
	done
	touch $@

# variant NAME FLAGS: objects under build/obj/NAME.
define variant
build/obj/$1/%.o: %.c | $$(EMPTY_HEADERS)/.done
	@mkdir -p $$(@D)
	clang $2 -MMD -MP -c -o $$@ $$<
endef
variant_objects = $(patsubst %.c,build/obj/$1/%.o,$2)

$(eval $(call variant,x86,$$(X86_CFLAGS) $$(SANITIZE)))
$(eval $(call variant,x86-fuzz,$$(X86_CFLAGS) $$(SANITIZE) -fsanitize=fuzzer-no-link))
$(eval $(call variant,x86-threads,$$(X86_CFLAGS) -fsanitize=thread))

$(X86_TESTS): build/tests/model/%: build/obj/x86/tests/model/x86/%.o \
		$(call variant_objects,x86,$(X86_SOURCES) tests/model/x86/fixture.c)
	@mkdir -p $(@D)
	clang $(SANITIZE) -o $@ $^ -lcmocka

build/tests/model/test_threads: $(call variant_objects,x86-threads,$(X86_SOURCES) \
		$(addprefix tests/model/x86/,fixture.c threads.c) tools/libxenoprof/source/ring.c) build/lib/libxenoprof.a
	@mkdir -p $(@D)
	clang -fsanitize=thread -o $@ $^ -lcmocka

build/tests/fuzz: $(call variant_objects,x86-fuzz,$(X86_SOURCES) tests/model/x86/fuzz.c)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^
