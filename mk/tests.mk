# The programs that the tests run.

.PHONY: live-programs test-programs

live-programs: build/tests/workload build/tests/raw-caller build/tests/unikernel build/tests/narrow-guest build/tests/tiny-vm \
	build/tests/bare-workload

# At a fixed address, so that a test can know a passive guest's functions.
$(O)/tests/workload: tests/workloads/workload.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -O1 -no-pie -fomit-frame-pointer -fno-optimize-sibling-calls -o $@ $<

# For Arm: with frame pointers, and with signed return addresses on a CPU that has them.
$(O)/tests/signed-workload: tests/workloads/workload.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -O1 -mbranch-protection=standard -fno-optimize-sibling-calls -o $@ $<

$(O)/tests/counting-guest: tests/workloads/counting-guest.S
	@mkdir -p $(@D)
	$(CC) -c -o $@.o $<
	$(OBJCOPY) -O binary $@.o $@

build/tests/bare-workload: build/tests/workload
	$(OBJCOPY) --strip-all $< $@

$(O)/tests/raw-caller: tests/workloads/raw-caller.c $(O)/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $^ -lxenctrl -Wl,--as-needed $(XP_LIBS)

build/tests/unikernel: tests/workloads/unikernel.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables \
		-ffreestanding -nostdlib -static -no-pie -o $@ $<

build/tests/narrow-guest: tests/workloads/narrow-guest.c xen/include/public/xenoprof_abi.h
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -m32 -O1 -ffreestanding -fno-pic -mgeneral-regs-only -nostdlib -static -no-pie \
		-Wl,-Ttext-segment=0x100000,--build-id=none -o $@ $<

build/tests/as-on-4.19 build/tests/tiny-vm: build/tests/%: tests/workloads/%.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $<

build/tests/compress: tests/workloads/compress.c build/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $^ -l:libzstd.a

# It has its own malloc(), so it cannot run under the sanitizers. It uses the library as it is shipped.
build/tests/fail-allocations: tests/library/fail_allocations.c build/lib/$(SONAME)
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $< $(SHARED) -Wl,-rpath,'$$ORIGIN/../lib'

# The library and the commands again, under the sanitizers.
CHECKED_LIB := $(call variant_objects,checked,$(LIB_SOURCES))
CHECKED_TOOLS := $(addprefix build/tests/bin/,$(TOOL_NAMES))
UNIT_TESTS := $(patsubst tests/unit/%.c,build/tests/programs/%,$(wildcard tests/unit/test_*.c))

$(foreach tool,$(TOOL_NAMES),$(eval build/tests/bin/$(tool): $(call variant_objects,checked,$(SOURCES_$(tool)) $(COMMON_SOURCES))))
$(UNIT_TESTS): build/tests/programs/%: build/obj/checked/tests/unit/%.o
build/tests/programs/test_periods: private WRAPPED := -Xlinker --wrap=ioctl

$(CHECKED_TOOLS) $(UNIT_TESTS): $(CHECKED_LIB)
	@mkdir -p $(@D)
	clang $(SANITIZE) -o $@ $^ $(XP_LIBS) $(CLI_LIBS) -lcmocka $(WRAPPED)

$(eval $(call variant,fuzzed,$$(XP_CFLAGS) -O1 -g $$(SANITIZE) -fsanitize=fuzzer-no-link))

build/tests/fuzz-parsers: $(call variant_objects,fuzzed,$(LIB_SOURCES) $(wildcard tests/fuzz/*.c))
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(XP_LIBS)

build/viewers/.done: tests/viewers/package.json tests/viewers/package-lock.json
	@mkdir -p $(@D)
	cp $^ $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

test-programs: all build/tests/as-on-4.19 build/tests/fail-allocations build/tests/fuzz-parsers live-programs $(CHECKED_TOOLS) $(UNIT_TESTS) $(MODEL_TESTS) $(IA64_PROGRAMS) build/tests/fuzz
