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
TOOL_NAMES := xenoprof opcontrol oprofiled opreport ophelp
TOOLS := $(addprefix build/bin/,$(TOOL_NAMES))
SOURCES_xenoprof := $(wildcard tools/xenoprof/*.c)
SOURCES_opcontrol := $(OP_DIR)/opcontrol.c $(OP_DIR)/options.c
SOURCES_oprofiled := $(OP_DIR)/oprofiled.c $(OP_DIR)/options.c
SOURCES_opreport := $(OP_DIR)/opreport.c
SOURCES_ophelp := $(OP_DIR)/ophelp.c

objects = $(patsubst %.c,build/obj/%.o,$1)

all: $(TOOLS)

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(XP_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/lib/libxenoprof.a: $(call objects,$(LIB_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(foreach tool,$(TOOL_NAMES),$(eval build/bin/$(tool): $(call objects,$(SOURCES_$(tool)))))

$(TOOLS): $(call objects,$(COMMON_SOURCES)) build/lib/libxenoprof.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) build/lib/libxenoprof.a -Wl,--as-needed $(XP_LIBS)

PREFIX ?= /usr/local

install: $(TOOLS)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(TOOLS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib build/lib/libxenoprof.a
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include tools/libxenoprof/include/xenoprof.h

-include $(shell find build/obj -name '*.d' 2>/dev/null)
