# libxenoprof and the commands.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla
XP_CPPFLAGS := -D_GNU_SOURCE -Itools/libxenoprof/include -Itools/libxenoprof -Itools/common \
	-Ixen/include/public -Ilinux-dom0/drivers/xenoprof
XP_CFLAGS := -std=gnu17 $(WARNINGS) $(XP_CPPFLAGS)
XP_LIBS := -lbfd -ldw -lelf -lzstd -lz -ljson-c -lpfm -lxenstore -lpopt

LIB_SOURCES := $(wildcard tools/libxenoprof/*/*.c)
COMMON_SOURCES := $(wildcard tools/common/*.c)
OP_DIR := tools/oprofile-xen-patch
TOOLS := $(addprefix build/bin/,xenoprof opcontrol oprofiled opreport ophelp)

objects = $(patsubst %.c,build/obj/%.o,$1)

all: $(TOOLS)

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/lib/libxenoprof.a: $(call objects,$(LIB_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

build/bin/xenoprof: $(call objects,$(wildcard tools/xenoprof/*.c))
build/bin/opcontrol: $(call objects,$(OP_DIR)/opcontrol.c $(OP_DIR)/options.c)
build/bin/oprofiled: $(call objects,$(OP_DIR)/oprofiled.c $(OP_DIR)/options.c)
build/bin/opreport: $(call objects,$(OP_DIR)/opreport.c)
build/bin/ophelp: $(call objects,$(OP_DIR)/ophelp.c)

$(TOOLS): $(call objects,$(COMMON_SOURCES)) build/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) build/lib/libxenoprof.a -Wl,--as-needed $(XP_LIBS)

-include $(shell find build/obj -name '*.d' 2>/dev/null)
