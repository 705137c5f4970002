# The programs that the benchmarks run.

.PHONY: bench-programs

# The overlay as a release of Xen has it: by gcc, with no assertions.
build/obj/x86-release/%.o: %.c | $(EMPTY_HEADERS)/.done
	@mkdir -p $(@D)
	gcc $(X86_CFLAGS) -O2 -Wno-error "-D__has_feature(name)=0" $(if $(filter xen/%,$<),-DMODEL_RELEASE) -MMD -MP -c -o $@ $<

build/bench/sample-cost: $(call variant_objects,x86-release,$(X86_SOURCES) tests/model/x86/fixture.c tests/bench/sample_cost.c)
	@mkdir -p $(@D)
	gcc -fuse-ld=gold -o $@ $^ -lcmocka

# perf follows frame pointers, so its workload keeps them.
build/bench/calls: tests/bench/calls.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls -o $@ $<

build/bench/%: tests/bench/%.c build/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $^ -Wl,--as-needed $(XP_LIBS)

bench-programs: $(TOOLS) $(addprefix build/bench/,sample-cost calls synthetic views dump)
