# The parts of the rig. tests/rig/run asks for the ones that it needs.
# The name of a part for another release of Debian than this machine's ends in _12 or _13.

RIG := tests/rig/build
OVERLAY := $(shell find xen -type f -not -path 'xen/arch/ia64/*' -not -path 'xen/arch/arm/*' -not -name .clang-format)
BUILT_IN := $(filter-out xen/livepatch/%,$(OVERLAY))
BUILDER := $(wildcard scripts/livepatch/*.*) scripts/xen-patch
DRIVER := $(wildcard linux-dom0/drivers/xenoprof/*) $(wildcard xen/include/public/*)

.PHONY: rig live-rig
rig: build/rig/dom0.cpio build/rig/guest.cpio build/debian/grub/.done

# All that the boots of "make check" need, with the longest builds first.
live-rig: build/rig/qemu-pmu build/rig/xen-debug/xen build/rig/xen-stock/patches/.done build/rig/xen-arm64-debug/xen \
	arm64-rig rig live-programs

.PRECIOUS: build/debian/%/.done
build/debian/%/.done:
	@$(RIG)/download $*

# release_rules SUFFIX
define release_rules
$(foreach flavour,release debug plain,build/rig/xen-$(flavour)$1/xen): build/rig/xen-%/xen: \
		build/debian/xen$1/.done $(BUILT_IN) scripts/xen-patch $(RIG)/xen
	@$(RIG)/xen $$*

build/rig/xen-bare$1/xen: build/debian/xen$1/.done $(RIG)/xen
	@$(RIG)/xen bare$1

build/rig/xen-stock$1/xen: build/debian/xen-stock$1/.done
	@mkdir -p $$(@D)
	cp $$(<D)/boot/xen-*.config $$@.config
	cp $$(<D)/usr/lib/debug/boot/xen-syms-*-amd64 $$@-syms
	gzip -dc $$(<D)/boot/xen-*.gz >$$@

build/rig/xen-efi$1/xen: build/debian/xen-stock$1/.done
	@mkdir -p $$(@D)
	cp $$(<D)/boot/xen-*.config $$@.config
	cp $$(<D)/boot/xen-*.efi $$@

# For a Xen without the extension: our live patch.
$(foreach flavour,stock efi bare,build/rig/xen-$(flavour)$1/livepatch/.done): build/rig/xen-%/livepatch/.done: \
		build/rig/xen-%/xen build/debian/xen$1/.done $(OVERLAY) $(BUILDER)
	@$(RIG)/payload $$*

build/rig/dom0$1.cpio: build/debian/xen-utils$1/.done

build/rig/device-model$1.cpio: build/debian/device-model$1/.done build/debian/xen-utils$1/.done \
		$(RIG)/device-model $(RIG)/image.sh
	@$(RIG)/device-model $1
endef

$(eval $(call release_rules,))
$(eval $(call release_rules,_12))
$(eval $(call release_rules,_13))

# The live patches that the tests apply beside ours.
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

$(O)/rig/rig-agent: tests/rig/agent.c tests/rig/execute.h
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $< -lxenstore

build/rig/kvm-agent: tests/rig/kvm_agent.c tests/rig/execute.h
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CFLAGS) -o $@ $<

KERNELS := $(foreach kernel,dom0 guest,$(kernel) $(kernel)_12 $(kernel)_13) oldest recent newest
$(foreach kernel,$(KERNELS),build/rig/$(kernel).cpio): build/rig/%.cpio: \
		$(TOOLS) build/rig/rig-agent build/rig/%/xenoprof.ko build/rig/%/vmlinux \
		$(wildcard tests/rig/dom0/* tests/rig/guest/*) tests/rig/boot.sh $(RIG)/initramfs $(RIG)/image.sh
	@$(RIG)/initramfs $*

$(foreach kernel,$(KERNELS),build/rig/kvm-$(kernel).cpio): build/rig/kvm-%.cpio: \
		$(TOOLS) build/rig/kvm-agent build/rig/%/vmlinux \
		$(wildcard tests/rig/kvm/*) tests/rig/boot.sh $(RIG)/kvm-initramfs $(RIG)/image.sh
	@$(RIG)/kvm-initramfs $*
