# make portable: the commands for a host with glibc 2.17, which need nothing else there but Xen's own libraries.
#
# The usual objects are linked against that glibc, with every other library inside them.

PORTABLE := build/portable/xenoprof-$(VERSION)
SYSROOT ?= build/portable/conda/x86_64-conda-linux-gnu/sysroot

system_files = $(foreach name,$1,$(shell $(CC) -print-file-name=$(name)))
PORTABLE_CC = $(CC) --sysroot=$(abspath $(SYSROOT)) -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/usr/lib64 -s
PORTABLE_ARCHIVES = $(call system_files,$(BFD_ARCHIVES) \
	$(patsubst %,lib%.a,bpf dw elf zstd z bz2 lzma lz4 json-c popt ncursesw tinfo pfm))
XEN_LIBRARIES = $(call system_files,$(patsubst %,libxen%.so,call store foreignmemory))
PORTABLE_TOOLS := $(addprefix $(PORTABLE)/bin/,$(TOOL_NAMES))
PFM_INSIDE := build/obj/portable/pfm.o
OLD_GLIBC := $(call objects,tools/portable/old_glibc.c)
ELFUTILS_TREES := build/obj/portable/libtrees.a

$(SYSROOT)/lib64/libc.so.6:
	@command -v micromamba >/dev/null || { echo "make portable needs micromamba, to get conda-forge's glibc 2.17;" \
		"or give the folder of one in SYSROOT" >&2; exit 1; }
	micromamba create -y -p $(abspath build/portable/conda) --override-channels -c conda-forge \
		sysroot_linux-64=2.17 >/dev/null

$(foreach tool,$(TOOL_NAMES),$(eval $(PORTABLE)/bin/$(tool): $(call objects,$(SOURCES_$(tool)) $(COMMON_SOURCES))))

# libpfm4 is inside each command too, so its functions are looked up there.
$(PFM_INSIDE): tools/libxenoprof/capture/pfm.c build/obj/system
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -DPFM_LIBRARY=NULL $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# An archive that comes last, so that it is taken only where elfutils lacks it.
$(ELFUTILS_TREES): $(call objects,tools/portable/elfutils_trees.c)
	@mkdir -p $(@D)
	$(AR) rcs $@ $<

$(PORTABLE_TOOLS): build/lib/libxenoprof.a $(PFM_INSIDE) $(OLD_GLIBC) $(ELFUTILS_TREES) | $(SYSROOT)/lib64/libc.so.6
	@mkdir -p $(@D)
	$(PORTABLE_CC) -o $@ $(filter %.o,$^) build/lib/libxenoprof.a $(PORTABLE_ARCHIVES) $(ELFUTILS_TREES) \
		-Wl,--undefined=pfm_initialize,--export-dynamic-symbol='pfm_*' \
		-Wl,--as-needed,--allow-shlib-undefined $(XEN_LIBRARIES) -lm -ldl -lpthread

$(PORTABLE)-linux-x86_64.tar.gz: $(PORTABLE_TOOLS) manual
	$(MAKE) -s install-sources install-docs DESTDIR=$(PORTABLE) PREFIX=
	tar -c -z -f $@ --owner=0 --group=0 -C $(dir $(PORTABLE)) $(notdir $(PORTABLE))

portable:
	@scripts/install-packages tools portable
	@$(MAKE) -s $(JOBS) $(PORTABLE)-linux-x86_64.tar.gz
	@ls $(PORTABLE)-*.tar.gz
