# shellcheck shell=sh
# Microcode is loaded during a counter session, on a Xen that panics at an unknown NMI. The CPU is an Opteron_G3.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

words() {
	for word; do
		for shift in 0 8 16 24; do
			printf '%b' "\\0$(printf %o $((word >> shift & 255)))"
		done
	done
}

# AMD's container: its magic, a table that gives this CPU an id, and for that id a header with a newer revision.
{
	words 0x414d44
	words 0 32 0x100f23 0 0 0x1022 0 0 0 0
	words 1 64 0 0x1000066 0 0 0 0 0x1022 0 0 0 0 0 0 0 0 0
} >microcode.bin

# Xen stops every CPU and borrows the NMI callback. The emulated CPU then ignores the update, which Xen reports.
must xenoprof record -o during.data -e cycles:period=100000 -- \
	sh -c 'for i in 1 2 3 4 5; do xen-ucode microcode.bin; done; workload split 1'
shows 'Xen got as far as to load it each time' '^5$' sh -c 'xl dmesg | grep -c "microcode: CPU0 update rev"'
to_json during.data
holds 'and the session went on' during.json 'total(in_split) > 5000 and splits and adds_up'

finish
