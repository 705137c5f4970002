# Read after Xen's own Makefile: make the generated headers, save the compiler's command, and build nothing of Xen.

.PHONY: payload-headers
# Xen has asm-generic from 4.18 on.
payload-headers: outputmakefile $(filter asm-generic,$(PHONY))
	$(Q)$(MAKE) $(build)=tools
	$(Q)$(MAKE) $(build)=include all
	$(Q)$(MAKE) $(build)=arch/$(SRCARCH) include
	$(Q)$(MAKE) $(build)=. arch/$(SRCARCH)/include/asm/asm-offsets.h
	$(file >compile-command,$(CC) $(XEN_CFLAGS) $(CFLAGS_stack_boundary))
