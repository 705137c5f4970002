/* For ld -r. Xen finds its special sections by name, and those stay as they are. */
SECTIONS {
	/* The label has traps of its own, or Xen would give its name to the first function. */
	.text 0 : { xenoprof_text = .; QUAD(0xcccccccccccccccc) *(.text .text.* .fixup) }
	.rodata 0 : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.*) }
	.data 0 : { *(.data .data.*) }
	/* Apart, so that the build sees it and refuses. */
	.bss.percpu 0 : { *(.bss.percpu .bss.percpu.*) }
	.bss 0 : { *(.bss .bss.*) }
	/DISCARD/ : { *(.comment .note.GNU-stack .note.gnu.property .discard .discard.* .debug_*) }
}
