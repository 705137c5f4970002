# make            the tools, into build/bin/
# make install    and into PREFIX (/usr/local)
# make demo       set up, boot Xen under QEMU, profile it and print the report
# make check      set up, lint, and run every test
# make soak       the long live tests
# make fuzz       fuzz the hypercall for FUZZ_SECONDS
# make xen-patch XEN_SRC=DIR     put the overlay into a Xen source tree; with PATCH=FILE, write a patch

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all install demo check soak fuzz xen-patch clean distclean

JOBS := -j$(shell nproc)

all:

include mk/tools.mk mk/rig.mk mk/model.mk mk/tests.mk mk/bench.mk mk/lint.mk

demo:
	@scripts/install-packages tools rig
	@tests/demo/run

check:
	@scripts/install-packages tools rig qemu check
	@echo "== Building the tools and the tests"
	@$(MAKE) -s $(JOBS) test-programs rig build/rig/qemu-pmu build/debian/xen/.done
	@tests/run

soak:
	@scripts/install-packages tools rig qemu check
	@tests/run soak

FUZZ_SECONDS := 3600

fuzz:
	@scripts/install-packages tools check
	@$(MAKE) -s $(JOBS) build/tests/fuzz
	@mkdir -p build/fuzz/corpus
	cd build/fuzz && ../tests/fuzz -max_total_time=$(FUZZ_SECONDS) -len_control=0 -max_len=2000 corpus

xen-patch:
	@scripts/xen-patch "$(XEN_SRC)" $(if $(PATCH),"$(PATCH)")

# Keeps the downloads, Xen and QEMU.
clean:
	rm -rf build/bin build/obj build/lib build/tests build/results build/demo

distclean:
	rm -rf build
