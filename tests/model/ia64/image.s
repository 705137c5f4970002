// Three functions, each in a page of its own. Linked once for each of Xen, a kernel and a program.
	.macro function name
	.align 4096
	.global \name
	.proc \name
\name:
	.rept 4
	{ .mii; adds r8 = 1, r8; adds r9 = 1, r9; adds r10 = 1, r10 ;; }
	.endr
	br.ret.sptk.many rp
	.endp \name
	.endm

	.explicit
	.text
	function sixty
	function thirty
	function ten
