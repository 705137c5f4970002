# shellcheck shell=sh
# Over 1,000 rotations, with a guest that is made again and again, the recorder and its files do not grow.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

last_number() {
	for file in aged.0*; do :; done
	echo "$file" | sed 's/^aged.0*//'
}

has_come_to() {
	[ "$(last_number)" -ge "$1" ]
}

has_named_guest() {
	xenoprof report -i aged --domain "$1" --by symbol --format csv 2>/dev/null | grep -q '^chacha_permute,'
}

# live_until NUMBER: guests come and go until then. It prints the recorder's memory in KiB, and a file's size.
live_until() {
	until has_come_to "$1"; do
		lives=$((lives + 1))
		must guest-start guest pv
		in_background guest 'workload kernel 600'
		must eventually 120 has_named_guest "$(xl domid guest)"
		must xl destroy guest
	done
	sleep 3
	must eventually 120 has_come_to $(($(last_number) + 5))
	kib=$(awk '/RssAnon/ { print $2 }' "/proc/$recorder/status")
	bytes=$(wc -c <"$(printf aged.%06d $(($(last_number) - 1)))")
	echo "    measured $kib KiB and $bytes bytes after $(last_number) rotations and $lives guests"
}

xenoprof record -o aged -F 250 --guest-stacks --introspect --rotate 0.5 --keep 20 2>aged.txt &
recorder=$! lives=0
must eventually 60 test -e aged.000001
live_until 200
young_kib=$kib young_bytes=$bytes young_lives=$lives
live_until 1000
check 'more guests have lived since' [ $((lives - young_lives)) -ge 5 ]
check "the recorder's memory is level" [ $((kib - young_kib)) -lt 1024 ]
check 'and so is the size of its files' [ "$bytes" -lt $((young_bytes * 3 / 2)) ]
kill $recorder
must wait $recorder
to_json aged
holds 'the last files know only of the last guest, and add up' aged.json 'adds_up and (.domains | length) <= 2'

finish
