# libxenoprof and the commands.

CFLAGS ?= -O2 -g
PAGE := tools/libxenoprof/output/page
XEN_RELEASE := $(basename $(shell pkg-config --modversion xencontrol 2>/dev/null))
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla
XP_CPPFLAGS := -D_GNU_SOURCE -Itools/libxenoprof/include -Itools/libxenoprof -Itools/common \
	-Ixen/include/public -Ilinux-dom0/drivers/xenoprof \
	-DXP_PAGE_DIRECTORY='"$(PAGE)"' -DXP_XENCTRL_LIBRARY='"libxenctrl.so.$(XEN_RELEASE)"'
XP_CFLAGS := -std=gnu17 $(WARNINGS) $(XP_CPPFLAGS)
XP_LIBS := -lbfd -ldw -lelf -lzstd -lz -llzma -llz4 -ljson-c -lbpf -lxenstore -lxenforeignmemory -lm
CLI_LIBS := -lpopt -lncursesw -ltinfo

LIB_SOURCES := $(sort $(shell find tools/libxenoprof -name "*.c"))
COMMON_SOURCES := $(wildcard tools/common/*.c)
OP_DIR := tools/oprofile-xen-patch
TOOL_NAMES := xenoprof opcontrol oprofiled opreport oparchive ophelp
TOOLS := $(addprefix build/bin/,$(TOOL_NAMES))
SOURCES_xenoprof := $(wildcard tools/xenoprof/*.c)
SOURCES_opcontrol := $(OP_DIR)/opcontrol.c $(OP_DIR)/options.c
SOURCES_oprofiled := $(OP_DIR)/oprofiled.c $(OP_DIR)/options.c
SOURCES_opreport := $(OP_DIR)/opreport.c
SOURCES_oparchive := $(OP_DIR)/oparchive.c
SOURCES_ophelp := $(OP_DIR)/ophelp.c

objects = $(patsubst %.c,build/obj/%.o,$1)

all: $(TOOLS)

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) -fPIC -fno-semantic-interposition $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(addsuffix /tools/libxenoprof/output/html.o,build/obj build/obj/checked build/obj/fuzzed): $(wildcard $(PAGE)/*)

build/lib/libxenoprof.a: $(call objects,$(LIB_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(foreach tool,$(TOOL_NAMES),$(eval build/bin/$(tool): $(call objects,$(SOURCES_$(tool)))))

$(TOOLS): $(call objects,$(COMMON_SOURCES)) build/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) build/lib/libxenoprof.a -Wl,--as-needed $(XP_LIBS) $(CLI_LIBS)

-include $(shell find build/obj -name '*.d' 2>/dev/null)
