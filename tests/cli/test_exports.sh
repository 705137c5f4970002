# shellcheck shell=bash
# The labels of pprof, the shape of a trace, CSV, names in all of them, and diff. See also test_viewers.sh.
. "$(dirname "$0")/setup.sh"

images=(--xen "$DATA/xen.map" --image "1=$DATA/System.map")
must xenoprof import "$DATA/samples.txt"
export GOCACHE=$OUT/go GOFLAGS=-mod=mod GOPROXY=off
pprof() {
	go tool pprof -symbolize=none -sample_index=samples "$@"
}

must xenoprof report --format pprof -o profile.pb.gz "${images[@]}"
shows 'pprof has our total' 'of 5 total' pprof -top profile.pb.gz
also 'and our functions' '^ +3 60.00% .* 3 60.00% +tcp_sendmsg$'
also 'with their callers' '^ +0 +0% .* 3 60.00% +sock_write$'
for label in domain=1:4 vcpu=1:2 mode=xen:1; do
	shows "and the label ${label%=*}" "accounting for ${label#*:}, " pprof -top -tagfocus="$(sed 's/=/=^/; s/:.*/$/' <<<"$label")" profile.pb.gz
done

must xenoprof report --format trace -o trace.json "${images[@]}"
holds 'each trace event has what the format requires' trace.json \
	'all(.traceEvents[]; (.ph | IN("M", "X", "P")) and (.pid | type == "number") and (.name | type == "string") and (.ph == "M" or ([.ts, .tid] | all(type == "number"))) and (.ph != "X" or .dur > 0))'
holds 'and the functions are there' trace.json '[.traceEvents[] | select(.name == "tcp_sendmsg") | .args.samples] | add == 3'

csv_as_json() {
	python3 -c 'import csv, json, sys; json.dump({"rows": list(csv.DictReader(sys.stdin, strict=True))}, sys.stdout)'
}
xenoprof report --format csv "${images[@]}" 2>/dev/null | csv_as_json >csv.json
holds 'CSV has the rows' csv.json '.rows[0].symbol == "tcp_sendmsg" and ([.rows[].samples | tonumber] | add) == 5'

printf 'ffffffff81000100 T ="a",b;</script>\033[2J\xff\nffffffff81000400 T _etext\n' >$'hostile\n.map'
hostile=(--image $'1=hostile\n.map')
for format in csv trace firefox html pprof; do
	xenoprof report "${hostile[@]}" --format $format 2>&1 >"hostile.$format" | cat - <(echo) >>notices.txt
done
csv_as_json <hostile.csv >csv.json
holds 'a name is one cell of CSV, and no formula' csv.json '.rows[0] | (.symbol | test("^.=\"a\",b;</script>")) and .samples == "3"'
holds 'and one string of a trace' hostile.trace 'any(.traceEvents[]; .name | startswith("=\"a\",b;</script>"))'
holds 'and of the Firefox format' hostile.firefox 'any(.shared.stringArray[]; startswith("=\"a\",b;</script>"))'
pprof -top hostile.pprof >hostile.top
for output in hostile.{csv,trace,firefox,html,top} notices.txt; do
	LC_ALL=C lacks "no escape or bad UTF-8 reaches $output" $'\033|\xff' "$output"
done

samples() {
	for pair in "${@:2}"; do
		seq "${pair#*:}" | sed "s/\$/ 0 1 0 kernel ffffffff81000${pair%:*}/"
	done | xenoprof import - -o "$1.data"
}
samples before 110:5000 210:3000 310:2000
samples after 110:3000 210:5020 310:1980
xenoprof diff before.data after.data --image "1=$DATA/System.map" --format json >diff.json
holds 'diff has what grew and shrank' diff.json '.rows | map({(.symbol): (.change | round)}) | add == {sock_write: 20, tcp_sendmsg: -20, sock_sendto: 0}'
shows 'and marks what is within noise' 'noise.*sock_sendto|sock_sendto.*noise' xenoprof diff before.data after.data --image "1=$DATA/System.map"
cp "$LAST" diff.txt
lacks 'but not the rest' 'noise.*(tcp_sendmsg|sock_write)|(tcp_sendmsg|sock_write).*noise' diff.txt

seq 100000 | sed 's/.*/& 0 1 0 user &/' | xenoprof import - -o long.data
check 'a closed pipe is quiet' [ -z "$({ xenoprof script -i long.data | head -n 1 >/dev/null; } 2>&1)" ]

finish
