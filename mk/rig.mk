# The parts of the rig. tests/rig/run asks for the ones that it needs.

RIG := tests/rig/build
OVERLAY := $(shell find xen -type f -not -path 'xen/arch/ia64/*' -not -name .clang-format)
BUILT_IN := $(filter-out xen/livepatch/%,$(OVERLAY))
BUILDER := $(wildcard scripts/livepatch/*.*) scripts/xen-patch
DRIVER := $(wildcard linux-dom0/drivers/xenoprof/*) $(wildcard xen/include/public/*)

.PHONY: rig live-rig
rig: build/rig/dom0.cpio build/rig/guest.cpio build/debian/grub/.done

# All that the boots of "make check" need, with the longest builds first.
live-rig: build/rig/qemu-pmu build/rig/xen-debug/xen build/rig/xen-stock/patches/.done rig live-programs

.PRECIOUS: build/debian/%/.done
build/debian/%/.done:
	@$(RIG)/download $*

$(foreach flavour,release debug plain,build/rig/xen-$(flavour)/xen): build/rig/xen-%/xen: \
		build/debian/xen/.done $(BUILT_IN) scripts/xen-patch
	@$(RIG)/xen $*

build/rig/xen-bare/xen: build/debian/xen/.done
	@$(RIG)/xen bare

build/rig/xen-stock/xen: build/debian/xen-stock/.done
	@mkdir -p $(@D)
	cp build/debian/xen-stock/boot/xen-*.config $@.config
	cp build/debian/xen-stock/usr/lib/debug/boot/xen-syms-*-amd64 $@-syms
	gzip -dc build/debian/xen-stock/boot/xen-*.gz >$@

build/rig/xen-efi/xen: build/debian/xen-stock/.done
	@mkdir -p $(@D)
	cp build/debian/xen-stock/boot/xen-*.config $@.config
	cp build/debian/xen-stock/boot/xen-*.efi $@

# For a Xen without the extension: our live patch, and those that the tests apply beside it.
.PRECIOUS: build/rig/xen-%/livepatch/.done
build/rig/xen-%/livepatch/.done: build/rig/xen-%/xen build/debian/xen/.done $(OVERLAY) $(BUILDER)
	@$(RIG)/payload $*

build/rig/xen-%/patches/.done: build/rig/xen-%/livepatch/.done $(wildcard tests/patches/*.*)
	@tests/patches/make_patches.py $*
	@touch $@

build/rig/qemu-pmu: build/debian/qemu/.done $(wildcard tests/rig/qemu-pmu/*)
	@$(RIG)/qemu

build/rig/%/xenoprof.ko: build/debian/%/.done $(DRIVER)
	@$(RIG)/driver $* build/driver-$*
	@mkdir -p $(@D)
	objcopy --strip-debug build/driver-$*/xenoprof.ko $@

build/rig/%/vmlinux: build/debian/%/.done $(RIG)/vmlinux
	@$(RIG)/vmlinux $*

build/rig/rig-agent: tests/rig/agent.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $< -lxenstore

build/rig/dom0.cpio: build/debian/xen-utils/.done
$(foreach kernel,dom0 guest recent,build/rig/$(kernel).cpio): build/rig/%.cpio: \
		$(TOOLS) build/rig/rig-agent build/rig/%/xenoprof.ko build/rig/%/vmlinux \
		$(wildcard tests/rig/dom0/* tests/rig/guest/*) tests/rig/boot.sh $(RIG)/initramfs $(RIG)/image.sh
	@$(RIG)/initramfs $*
