# The programs that the benchmarks run.

.PHONY: bench-programs

# The overlay as a release of Xen has it: by gcc, with no assertions.
build/obj/x86-release/%.o: %.c | $(EMPTY_HEADERS)/.done
	@mkdir -p $(@D)
	gcc $(X86_CFLAGS) -O2 -Wno-error "-D__has_feature(name)=0" $(if $(filter xen/%,$<),-DMODEL_RELEASE) -MMD -MP -c -o $@ $<

build/bench/sample-cost: $(call variant_objects,x86-release,$(X86_SOURCES) tests/model/x86/fixture.c tests/bench/sample_cost.c)
	@mkdir -p $(@D)
	gcc -fuse-ld=gold -o $@ $^ -lcmocka

bench-programs: $(TOOLS) build/bench/sample-cost
