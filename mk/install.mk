# make install, and the Debian packages.

.PHONY: manual install-docs install-service

MANUAL := $(patsubst %,build/man/%.1,$(shell sed -n 's/^== //p' tools/manual.txt))
SHARE = $(DESTDIR)$(PREFIX)/share
# Of the release, so that two builds of it give the same pages.
MANUAL_DATE = $(shell date -u +%F -d "$$(sed -n '/^ -- /{s/.*>  //p;q}' debian/changelog)")

# The options and examples come from --help, so that the two cannot disagree.
build/man/%.1: $(TOOLS) tools/manual.txt tools/manual.awk
	@mkdir -p $(@D)
	build/bin/$(subst xenoprof-,xenoprof ,$*) --help | \
		awk -f tools/manual.awk -v page=$* -v version=$(VERSION) -v date=$(MANUAL_DATE) tools/manual.txt - >$@

manual: $(MANUAL)

test-programs: $(DYNAMIC_TOOLS) manual

install: $(DYNAMIC_TOOLS) $(SHARED) install-docs install-overlay install-service
	install -D -t $(DESTDIR)$(PREFIX)/bin $(DYNAMIC_TOOLS)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(SHARED)
	ln -sf $(notdir $(SHARED)) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libxenoprof.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include tools/libxenoprof/include/xenoprof.h
	$(FILL_IN) tools/libxenoprof/xenoprof.pc.in | install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/xenoprof.pc

install-docs: manual
	install -D -m 644 -t $(SHARE)/man/man1 $(MANUAL)
	install -D -m 644 -t $(SHARE)/doc/xenoprof README.md $(wildcard docs/*)
	install -D -m 644 -t $(SHARE)/doc/xenoprof/examples examples/profile.c
	install -D -m 644 -t $(SHARE)/bash-completion/completions tools/completion/xenoprof
	$(foreach tool,$(filter op%,$(TOOL_NAMES)),ln -sf xenoprof $(SHARE)/bash-completion/completions/$(tool);)

# Nothing enables it. Its settings file is only an example here, since make install writes nothing outside PREFIX.
install-service:
	$(FILL_IN) tools/systemd/xenoprof.service | install -D -m 644 /dev/stdin $(DESTDIR)$(PREFIX)/lib/systemd/system/xenoprof.service
	install -D -m 644 -t $(SHARE)/doc/xenoprof/examples tools/systemd/xenoprof.default

# The extension's source, and the scripts that put it into a Xen tree or make a live patch of it.
install-overlay:
	find xen -type f -not -name '.*' -exec install -D -m 644 {} $(SHARE)/xenoprof/{} \;
	for file in $(BUILDER); do install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file $(SHARE)/xenoprof/$$file; done

# The sources that other builds need: that, and the driver for DKMS.
install-sources: install-overlay
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/src/xenoprof-$(VERSION) $(filter-out %/dkms.conf,$(DRIVER))
	$(FILL_IN) $(filter %/dkms.conf,$(DRIVER)) >$(DESTDIR)$(PREFIX)/src/xenoprof-$(VERSION)/dkms.conf

deb:
	@scripts/install-packages tools deb
	rm -rf build/deb
	mkdir -p build/deb/source
	cp -r Makefile README.md COPYING debian docs examples linux-dom0 mk scripts tests tools xen build/deb/source
	cd build/deb/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	@ls build/deb/*.deb
