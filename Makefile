# make            the tools, into build/bin/
# make demo       set up, boot Xen under QEMU, profile it and print the report
# make check      set up, lint, and run every test
# make soak       the long live tests
# make fuzz       fuzz the hypercall for FUZZ_SECONDS
# make xen-patch XEN_SRC=DIR     put the overlay into a Xen source tree

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all demo check soak fuzz xen-patch clean distclean

JOBS := -j$(shell nproc)

all:

include mk/tools.mk mk/rig.mk mk/model.mk mk/tests.mk mk/lint.mk

demo:
	@scripts/install-packages tools rig
	@$(MAKE) -s $(JOBS) $(WORKLOADS)
	@tests/demo/run

check:
	@scripts/install-packages tools rig qemu check
	@$(MAKE) -s $(JOBS) test-programs rig
	@tests/run

soak:
	@scripts/install-packages tools rig qemu check
	@$(MAKE) -s $(JOBS) test-programs rig
	@tests/run soak

xen-patch:
	@scripts/xen-patch "$(XEN_SRC)"

# Keeps the downloads, Xen and QEMU.
clean:
	rm -rf build/bin build/obj build/lib build/tests build/results build/demo

distclean:
	rm -rf build
