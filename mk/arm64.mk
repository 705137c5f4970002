# make arm64: the commands for Arm, into build/arm64/bin/. And the rig's parts for Arm.
#
# The cross compiler and the libraries are Debian's, and are unpacked under build/debian/. Nothing is installed.

.PHONY: arm64 arm64-programs arm64-rig

ARM64_TOOLS := $(abspath build/debian/arm64-compiler/tools/usr/bin)/aarch64-linux-gnu-
ARM64_KIT := build/debian/arm64-compiler/.done build/debian/arm64-root/.done
FOR_ARM64 := O=build/arm64 CROSS_COMPILE=$(ARM64_TOOLS) CROSS_ROOT=$(abspath build/debian/arm64-root)
ARM64_PROGRAMS := $(addprefix build/arm64/,$(addprefix bin/,$(TOOL_NAMES)) rig/rig-agent \
	$(addprefix tests/,workload signed-workload raw-caller counting-guest))

arm64:
	@scripts/install-packages tools arm64
	@$(MAKE) -s $(JOBS) $(ARM64_KIT)
	@$(MAKE) -s $(JOBS) $(FOR_ARM64) all
	@ls build/arm64/bin/*

# Their own rules have them only in the make that is for Arm.
ifeq ($(O),build)
$(ARM64_PROGRAMS): arm64-programs ;
endif
arm64-programs: $(ARM64_KIT)
	@$(MAKE) $(FOR_ARM64) $(ARM64_PROGRAMS)

arm64-rig: build/rig/arm64-dom0.cpio build/rig/arm64-guest.cpio

$(foreach flavour,release debug,build/rig/xen-arm64-$(flavour)/xen): build/rig/xen-%/xen: build/debian/xen/.done \
		build/debian/arm64-compiler/.done $(BUILT_IN) $(wildcard xen/arch/arm/oprofile/*) scripts/xen-patch $(RIG)/xen
	@$(RIG)/xen $*

build/rig/xen-arm64-stock/xen: build/debian/arm64-xen-stock/.done
	@mkdir -p $(@D)
	cp $(<D)/usr/lib/debug/boot/xen-syms-*-arm64 $@-syms
	cp $(<D)/boot/xen-*-arm64 $@

build/rig/arm64-kernel/xenoprof.ko: build/debian/arm64-kernel/.done build/debian/arm64-compiler/.done $(DRIVER)
	@$(RIG)/driver arm64-kernel build/driver-arm64
	@mkdir -p $(@D)
	$(ARM64_TOOLS)objcopy --strip-debug build/driver-arm64/xenoprof.ko $@

build/rig/arm64-dom0.cpio build/rig/arm64-guest.cpio: build/rig/%.cpio: $(ARM64_PROGRAMS) build/rig/arm64-kernel/xenoprof.ko \
		$(wildcard tests/rig/dom0/* tests/rig/guest/*) tests/rig/boot.sh $(RIG)/initramfs $(RIG)/image.sh
	@$(RIG)/initramfs $*
