# make            the tools, into build/bin/
# make install    and into PREFIX (/usr/local), with the library and the manual
# make deb        Debian packages, into build/deb/
# make portable   a tarball of the commands for hosts with an old C library, as XCP-ng is, into build/portable/
# make arm64      the commands for Arm, cross-compiled into build/arm64/bin/
# make demo       set up, boot Xen under QEMU, profile it and print the report
# make check      set up, lint, and run the tests, with five boots of Xen
# make check-all  those, the static analyser, the other boots, and the demo
# make bench      the benchmarks, beside their peers; or only PARTS
# make soak       the long live tests
# make fuzz       fuzz the hypercall for an hour and each parser for 20 minutes; or only TARGETS
# make xen-patch XEN_SRC=DIR     put the overlay into a Xen source tree; with PATCH=FILE, write a patch

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all install install-overlay install-sources deb portable demo check check-all bench soak fuzz xen-patch clean distclean

JOBS := -j$(shell nproc)

# A warning fails the tests, and no other build: a newer compiler has new ones.
check check-all: export WERROR := -Werror

all:

include mk/tools.mk mk/rig.mk mk/arm64.mk mk/model.mk mk/tests.mk mk/bench.mk mk/install.mk mk/portable.mk mk/lint.mk

demo:
	@scripts/install-packages tools rig
	@tests/demo/run

check:
	@scripts/install-packages tools rig qemu check deb portable arm64 arm64-rig
	@tests/run lint unit model cli live

check-all:
	@scripts/install-packages tools rig qemu check deb portable arm64 arm64-rig
	@tests/run lint analysis unit model cli live demo matrix patched hosts kvm arm64

bench:
	@scripts/install-packages tools rig qemu check
	@$(MAKE) -s $(JOBS) bench-programs live-programs rig
	@tests/bench/run.py $(PARTS)

soak:
	@scripts/install-packages tools rig qemu check
	@tests/run soak

fuzz:
	@scripts/install-packages tools check
	@$(MAKE) -s $(JOBS) all build/tests/fuzz build/tests/fuzz-parsers
	@tests/fuzz/run $(TARGETS)

xen-patch:
	@scripts/xen-patch "$(XEN_SRC)" $(if $(PATCH),"$(PATCH)")

# Keeps the downloads, Xen and QEMU.
clean:
	rm -rf build/arm64 build/bin build/dynamic build/obj build/lib build/man build/deb build/portable build/bench build/tests build/results build/demo

distclean:
	rm -rf build
