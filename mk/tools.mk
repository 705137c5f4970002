# libxenoprof and the commands.
#
# Each command is linked twice. build/dynamic/ has the one that is installed, which uses libxenoprof.so.
# build/bin/ has a copy with the library inside it, which can be taken to another host as one file.

.PHONY: always

# For another machine: the prefix of its compiler, and the root that has its libraries unless those are installed.
# O is where the results go.
O ?= build
ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc $(if $(CROSS_ROOT),--sysroot=$(CROSS_ROOT))
AR := $(CROSS_COMPILE)ar
PKG_CONFIG := PKG_CONFIG_LIBDIR=$(CROSS_ROOT)/usr/lib/$(shell $(CC) -print-multiarch)/pkgconfig pkg-config
endif

CFLAGS ?= -O2 -g
OBJCOPY ?= $(CROSS_COMPILE)objcopy
PKG_CONFIG ?= pkg-config
BPF_CC ?= clang
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Where the installed commands look for the library. It is relative to themselves, so that they run from any PREFIX
# or DESTDIR without ldconfig. A package sets it to nothing.
RUNPATH ?= $$ORIGIN/$(shell realpath -m --relative-to='$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(LIBDIR)')

VERSION := $(shell sed -n 's/^\#define XP_VERSION "\(.*\)"/\1/p' tools/libxenoprof/include/xenoprof.h)
FILL_IN = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|'
PAGE := tools/libxenoprof/output/page
PROBE := tools/libxenoprof/source/kvm/bpf/probe.bpf
XEN_VERSION := $(subst ., ,$(shell $(PKG_CONFIG) --modversion xencontrol 2>/dev/null))

# Debian names the shared libopcodes for its release, as libopcodes-2.40-system.so.
BINUTILS_RELEASE := $(patsubst libopcodes-%-system.so,%,$(notdir $(realpath $(shell $(CC) -print-file-name=libopcodes.so))))

WARNINGS := -Wall -Wextra $(WERROR) -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla
PUBLIC_CPPFLAGS := -D_GNU_SOURCE -Itools/libxenoprof/include -Itools/common
XP_CPPFLAGS := $(PUBLIC_CPPFLAGS) -Itools/libxenoprof -Ixen/include/public -Ilinux-dom0/drivers/xenoprof \
	-DXP_PAGE_DIRECTORY='"$(PAGE)"' -DXP_XEN_MAJOR=$(word 1,$(XEN_VERSION)) -DXP_XEN_MINOR=$(word 2,$(XEN_VERSION)) \
	-DXP_BINUTILS_RELEASE='"$(BINUTILS_RELEASE)"' -DXP_PROBE_OBJECT='"$(O)/obj/$(PROBE).o"'
# On Arm a plain char would have no sign.
DIALECT := -std=gnu17 -fsigned-char
XP_CFLAGS := $(DIALECT) $(WARNINGS) $(XP_CPPFLAGS)

# The ABI of libbfd changes with every release of binutils, so it is linked statically, and its names are hidden.
# libopcodes comes with it, and libsframe is a part of it from binutils 2.40 on.
SYSTEM_SFRAME := $(filter /%,$(shell $(CC) -print-file-name=libsframe.a))
BFD_ARCHIVES := libopcodes.a libbfd.a libiberty.a $(notdir $(SYSTEM_SFRAME))
XP_LIBS := $(addprefix -l:,$(BFD_ARCHIVES)) $(addprefix -Xlinker --exclude-libs=,$(BFD_ARCHIVES)) \
	-ldw -lelf -lzstd -lz -llzma -llz4 -ljson-c -lbpf -lxencall -lxenstore -lxenforeignmemory -lm
CLI_LIBS := -lpopt -lncursesw -ltinfo

SONAME := libxenoprof.so.0
SHARED := $(O)/lib/libxenoprof.so.$(VERSION)
LIB_SOURCES := $(sort $(shell find tools/libxenoprof -name "*.c" -not -name "*.bpf.c"))
COMMON_SOURCES := $(wildcard tools/common/*.c)
OP_DIR := tools/oprofile-xen-patch
TOOL_NAMES := xenoprof opcontrol oprofiled opreport opannotate oparchive ophelp
TOOLS := $(addprefix $(O)/bin/,$(TOOL_NAMES))
DYNAMIC_TOOLS := $(addprefix $(O)/dynamic/,$(TOOL_NAMES))
SOURCES_xenoprof := $(wildcard tools/xenoprof/*.c)
SOURCES_opcontrol := $(OP_DIR)/opcontrol.c $(OP_DIR)/options.c
SOURCES_oprofiled := $(OP_DIR)/oprofiled.c $(OP_DIR)/options.c
SOURCES_opreport := $(OP_DIR)/opreport.c $(OP_DIR)/profile_options.c
SOURCES_opannotate := $(OP_DIR)/opannotate.c $(OP_DIR)/profile_options.c
SOURCES_oparchive := $(OP_DIR)/oparchive.c
SOURCES_ophelp := $(OP_DIR)/ophelp.c

objects = $(patsubst %.c,$(O)/obj/%.o,$1)

all: $(TOOLS) $(DYNAMIC_TOOLS)

# An upgraded package keeps the dates of its files, so make cannot see it. This file changes with what the objects
# take from the system.
SYSTEM_BFD := $(filter /%,$(shell $(CC) -print-file-name=libbfd.a))
$(O)/obj/system: always
	@mkdir -p $(@D)
	@{ echo Xen $(XEN_VERSION); $(CC) --version; stat -L -c '%s %Y' $(SYSTEM_BFD); } >$@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(O)/obj/%.o: %.c $(O)/obj/system
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -fPIC -fno-semantic-interposition $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The probe for KVM hosts, which the library has inside it. It takes <asm/types.h> from this machine's headers.
BPF_CFLAGS := -target bpf -std=gnu17 -O2 -g -ffreestanding -fdebug-prefix-map=$(CURDIR)=. $(WARNINGS) \
	-Itools/libxenoprof -Ixen/include/public -idirafter /usr/include/$(shell cc -print-multiarch)
$(O)/obj/$(PROBE).o: $(PROBE).c
	@mkdir -p $(@D)
	$(BPF_CC) $(BPF_CFLAGS) -Wno-missing-prototypes -MMD -MP -c -o $@ $<

$(addsuffix /tools/libxenoprof/source/kvm/probe.o,$(O)/obj $(O)/obj/checked $(O)/obj/fuzzed): $(O)/obj/$(PROBE).o

# Of the library, xenoprof can include the public header alone; under the sanitizers too.
PUBLIC_OBJECTS := $(foreach tree,$(O)/obj $(O)/obj/checked,$(patsubst %.c,$(tree)/%.o,$(SOURCES_xenoprof) $(COMMON_SOURCES)))
$(PUBLIC_OBJECTS): private XP_CFLAGS := $(DIALECT) $(WARNINGS) $(PUBLIC_CPPFLAGS)

$(addsuffix /tools/libxenoprof/output/html/page.o,$(O)/obj $(O)/obj/checked $(O)/obj/fuzzed): $(wildcard $(PAGE)/*.*)

$(O)/lib/libxenoprof.a: $(call objects,$(LIB_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(O)/obj/xenoprof.map: tools/libxenoprof/xenoprof.map tools/libxenoprof/include/xenoprof.h
	@mkdir -p $(@D)
	$(FILL_IN) $< >$@

# Their debugging information would add 4 MB to each command.
STRIPPED_BFD := $(O)/obj/bfd/libbfd.a $(O)/obj/bfd/libopcodes.a
$(STRIPPED_BFD): $(O)/obj/system
	@mkdir -p $(@D)
	$(OBJCOPY) --strip-debug $(dir $(SYSTEM_BFD))$(@F) $@

# A copy that can go into a shared library, for the reason that tools/sframe/stderr.c gives.
$(O)/obj/sframe/libsframe.a: $(SYSTEM_SFRAME) $(O)/obj/system
	@mkdir -p $(@D)
	$(OBJCOPY) --redefine-sym stderr=sframe_stderr $< $@

$(SHARED): $(if $(SYSTEM_SFRAME),$(O)/obj/sframe/libsframe.a $(call objects,tools/sframe/stderr.c))
$(SHARED): $(call objects,$(LIB_SOURCES)) $(O)/obj/xenoprof.map $(STRIPPED_BFD)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -L$(O)/obj/bfd -L$(O)/obj/sframe $(LDFLAGS) -shared -o $@ $(filter %.o,$^) \
		-Wl,--as-needed $(XP_LIBS) -Wl,-soname,$(SONAME),--no-undefined,--version-script,$(filter %.map,$^)

$(O)/lib/$(SONAME): $(SHARED)
	ln -sf $(<F) $@

$(foreach tool,$(TOOL_NAMES),$(eval $(O)/bin/$(tool) $(O)/dynamic/$(tool): \
	$(call objects,$(SOURCES_$(tool)) $(COMMON_SOURCES))))

$(TOOLS): $(O)/lib/libxenoprof.a $(STRIPPED_BFD)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -L$(O)/obj/bfd $(LDFLAGS) -o $@ $(filter %.o,$^) $(O)/lib/libxenoprof.a \
		-Wl,--as-needed $(XP_LIBS) $(CLI_LIBS)

# This file changes only when RUNPATH does, and then the commands are linked again.
$(O)/obj/runpath: always
	@mkdir -p $(@D)
	@echo '$(RUNPATH)' | cmp -s - $@ || echo '$(RUNPATH)' >$@

$(DYNAMIC_TOOLS): $(O)/lib/$(SONAME) $(O)/obj/runpath
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(SHARED) -Wl,--as-needed $(CLI_LIBS) \
		$(if $(RUNPATH),-Xlinker --enable-new-dtags -Xlinker -rpath='$(RUNPATH)')

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
