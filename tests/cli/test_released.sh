# shellcheck shell=bash
# A program that was compiled against the header of release 0.1 runs on today's library.
. "$(dirname "$0")/setup.sh"

LIBRARY=$BUILD/lib/libxenoprof.so.0
RELEASE=$TOP/tests/library/release-0.1

# compile OUTPUT HEADER_DIRECTORY
compile() {
	cc -Wall -Werror -I"$2" -o "$1" "$TOP/tests/library/released.c" "$LIBRARY" -Wl,-rpath,"$BUILD/lib"
}

released_names() {
	grep -o -E '\<xp_[a-z_]+\(' "$RELEASE/xenoprof.h" | tr -d '(' | sort
}

# names_of_version FILE: those that it has, or needs, in the released version of the library.
names_of_version() {
	nm -D "$1" | sed -n -E 's/.* (xp_[a-z_]+)@@?XENOPROF_0$/\1/p' | sort
}

must compile old "$RELEASE"
check "its source still compiles with today's header" compile new "$TOP/tools/libxenoprof/include"
check 'every released function is there, in its version' diff <(released_names) <(names_of_version "$LIBRARY")
check 'and the program calls each one' diff <(released_names) <(names_of_version old)
shows 'it knows the layouts' '^xp_record_options.image_filter [0-9]+ 8$' ./old layout
check 'no field has moved, and no constant has changed' diff <(./old layout) <(./new layout)

for program in old new; do
	mkdir "$program.out"
	shows "$program: a report" '^1,244,100.0000$' env -C "$program.out" "../$program" read "$DATA/format-1.data" "$DATA/samples.txt"
	also "$program: its listener" '^told: Sampling with the timer'
	also "$program: a diff" '^0.0000,1,100.0000,100.0000,244,244,1$'
	also "$program: exits, with the options behind the report's" '^Trace: .* at 1000 MHz'
	also "$program: opreport" '^45 .*chacha_permute'
	also "$program: samples as text" '^2100000000 0 2 0 user 401000$'
	also "$program: an error" '^refused: there is no recording at missing.data'
	check "$program: both archives" test -f "$program.out/archive/xenoprof.data" -a -f "$program.out/oparchive/xenoprof.data"
done

needs_perf_event
shows 'it records' '^stored [1-9]' ./old record first.data
to_json second.data
holds 'into the file that it rotated to' second.json 'adds_up'

finish
