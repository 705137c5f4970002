# make install, and the Debian packages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/^\#define XP_VERSION "\(.*\)"/\1/p' tools/libxenoprof/include/xenoprof.h)
SONAME := libxenoprof.so.0
SHARED := build/lib/libxenoprof.so.$(VERSION)
MANUAL := $(patsubst %,build/man/%.1,$(shell cut -d: -f1 tools/manual.txt))
SHARE = $(DESTDIR)$(PREFIX)/share
FILL_IN = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|'

$(SHARED): $(call objects,$(LIB_SOURCES)) tools/libxenoprof/xenoprof.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) $(XP_LIBS) \
		-Wl,-soname,$(SONAME),--no-undefined,--version-script,$(filter %.map,$^)

# From --help, so that the two cannot disagree.
build/man/%.1: $(TOOLS) tools/manual.txt
	@mkdir -p $(@D)
	help2man --no-info --version-string=$(VERSION) --source="xenoprof $(VERSION)" \
		--name="$$(sed -n 's/^$*: //p' tools/manual.txt)" --output=$@ "build/bin/$(subst xenoprof-,xenoprof ,$*)"
	sed -i '/^\.SH NAME/{n;s/^.* \\- /$* \\- /}; s/^\.TH .* "1"/.TH $(shell echo $* | tr a-z A-Z) "1"/' $@

install: $(TOOLS) $(SHARED) $(MANUAL)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(TOOLS)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(SHARED)
	ln -sf $(notdir $(SHARED)) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libxenoprof.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include tools/libxenoprof/include/xenoprof.h
	$(FILL_IN) tools/libxenoprof/xenoprof.pc.in | install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/xenoprof.pc
	install -D -m 644 -t $(SHARE)/man/man1 $(MANUAL)
	install -D -m 644 -t $(SHARE)/doc/xenoprof README.md $(wildcard docs/*)
	install -D -m 644 -t $(SHARE)/doc/xenoprof/examples examples/profile.c
	install -D -m 644 -t $(SHARE)/bash-completion/completions tools/completion/xenoprof
	$(foreach tool,$(filter op%,$(TOOL_NAMES)),ln -sf xenoprof $(SHARE)/bash-completion/completions/$(tool);)

# The sources that other builds need: the driver for DKMS, and the overlay for Xen.
install-sources:
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/src/xenoprof-$(VERSION) $(filter-out %/dkms.conf,$(DRIVER))
	$(FILL_IN) $(filter %/dkms.conf,$(DRIVER)) >$(DESTDIR)$(PREFIX)/src/xenoprof-$(VERSION)/dkms.conf
	find xen -type f -not -name '.*' -exec install -D -m 644 {} $(SHARE)/xenoprof/{} \;
	install -D scripts/xen-patch $(SHARE)/xenoprof/scripts/xen-patch

deb:
	@scripts/install-packages tools deb
	rm -rf build/deb
	mkdir -p build/deb/source
	cp -r Makefile README.md COPYING debian docs examples linux-dom0 mk scripts tests tools xen build/deb/source
	cd build/deb/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	@ls build/deb/*.deb
