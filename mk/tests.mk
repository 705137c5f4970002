# The programs that the tests run.

.PHONY: live-programs test-programs
WORKLOADS := build/tests/workload

live-programs: $(WORKLOADS) build/tests/raw-caller

# At a fixed address, so that a test can know a passive guest's functions.
build/tests/workload: tests/workloads/workload.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -O1 -no-pie -fomit-frame-pointer -fno-optimize-sibling-calls -o $@ $<

build/tests/raw-caller: tests/workloads/raw-caller.c build/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $^ -lxenctrl
