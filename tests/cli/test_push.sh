# shellcheck shell=bash
# record --push, against a stand-in for Pyroscope on loopback; and the service that runs it.
. "$(dirname "$0")/setup.sh"
PATH=$PATH:$BUILD/tests
export no_proxy='*'

nowhere=(xenoprof record --rotate 1 --push http://127.0.0.1:1)
refuses '--push needs a series' '--push is about the files of --rotate' xenoprof record --push http://127.0.0.1:1
refuses 'and --label needs --push' 'give --push too' xenoprof record --label a=b
for url in 127.0.0.1:1 file:///tmp/x 'http://127.0.0.1:1/?a=b' http://; do
	refuses "the address $url" '--push needs the address of a store' xenoprof record --rotate 1 --push "$url"
done
for label in site 1st=a a-b=c =a; do
	refuses "the label $label" 'is not KEY=VALUE' "${nowhere[@]}" --label "$label"
done
for label in a= a=b,c=d 'a=}' $'a=\n'; do
	refuses "a value that would break the name" "the label 'a' needs a value" "${nowhere[@]}" --label "$label"
done
refuses 'a key of ours' "the label 'mode' is taken" "${nowhere[@]}" --label mode=x
refuses 'a key twice' 'given twice' "${nowhere[@]}" --label a=1 --label a=2
refuses 'a bad tenant' "cannot be a tenant's id" "${nowhere[@]}" --push-tenant $'a\r\nb: c'
refuses 'a missing token' 'cannot read the token in nothing' "${nowhere[@]}" --push-token-file nothing
printf 'one\ntwo\n' >two-lines
refuses 'a token of two lines' 'must hold the token alone' "${nowhere[@]}" --push-token-file two-lines
refuses 'a bound that leaves nothing to send' 'with a --keep of 1' "${nowhere[@]}" --keep 1

sed "s|@PREFIX@|$BUILD|" "$TOP/tools/systemd/xenoprof.service" >xenoprof.service
check 'systemd finds no fault in the unit' test -z "$(systemd-analyze verify --man=no ./xenoprof.service 2>&1 | grep xenoprof.service)"
check 'and rates its exposure at most 5 of 10' systemd-analyze security --offline=yes --threshold=50 ./xenoprof.service

needs_perf_event

stores=()
trap 'kill "${stores[@]}"' EXIT
# start_store NAME [CERTIFICATE]: sets store and port.
start_store() {
	store=$1
	mkdir "$store"
	"$TOP/tests/cli/store.py" "$@" 2>"$store/errors" &
	stores+=($!)
	must eventually 60 test -s "$store/port"
	port=$(<"$store/port")
}
# start_pushing BASE OPTION...: sets recorder. It runs until stop_pushing.
start_pushing() {
	rm -f stop
	xenoprof record -o "$1" --rotate 0.2 "${@:2}" -- sh -c 'until [ -e stop ]; do workload split 0.05; done' 2>said.txt &
	recorder=$!
}
stop_pushing() {
	touch stop
	must wait $recorder
}
has_answered() { (($(grep -c "\"status\": $1," "$store/log") >= $2)); }
has_files() { (($(compgen -G "$1.*" | wc -l) >= $2)); }
# Whether a file is sent before its recorder ends depends on the load. Runs with no samples send what is left.
send_the_rest() {
	until has_answered 200 "$(compgen -G "$1.*" | wc -l)" || ((++runs > 9)); do
		must xenoprof record -o "$1" --rotate 60 "${@:2}" -- true
	done
}
log_json() { jq -s '{rows: ., stored: map(select(.status == 200))}' "$store/log" >log.json; }
ONCE_IN_ORDER='def once_in_order: .stored | map(.time_ms) | . == unique and length > 0;'
pprof_total() { go tool pprof -top -nodefraction=0 -sample_index=samples "$@" 2>&1 | sed -n 's/^Showing nodes accounting for \([0-9]*\),.*/\1/p'; }
each_body_is_its_file() {
	local bodies=("$store"/*.pb.gz) files=("$1".*) n ours
	[ ${#bodies[@]} = ${#files[@]} ] || return
	for n in "${!files[@]}"; do
		ours=$(xenoprof report -i "${files[n]}" --format json | jq '.events[0].busy')
		[ "$(pprof_total "${bodies[n]}")" = "$ours" ] || return
	done
}

start_store plain
start_pushing first -g -e timer --push "http://127.0.0.1:$port/" --label 'site=nörth & south' --label rack=7
must eventually 120 has_answered 200 4
stop_pushing
send_the_rest first --push "http://127.0.0.1:$port/ingest" --label 'site=nörth & south' --label rack=7 -e timer
log_json
holds 'each file is taken, once and in order, with the labels' log.json "$ONCE_IN_ORDER once_in_order and .rows == .stored and
	all(.rows[]; .service == \"xenoprof\" and .labels == {host: \"$(uname -n)\", site: \"nörth & south\", rack: \"7\"} and .types == [\"samples\", \"cpu\"])"
check "go tool pprof finds each file's samples in its body" each_body_is_its_file first
shows 'with their stacks' '^ +main$' go tool pprof -traces plain/0002.pb.gz
shows 'and the host' "\): $(uname -n)\$" go tool pprof -tags plain/0002.pb.gz
also 'the domain' '^ *domain:'
also 'and the mode' '\): user$'

start_store outage
echo 503 >outage/answer
start_pushing queued --push "http://127.0.0.1:$port"
must eventually 120 has_answered 503 2
must eventually 120 has_files queued 4
kill -KILL $recorder
touch stop
wait $recorder
check 'that the store is down is said once' [ "$(grep -c 'Cannot send to .*HTTP 503' said.txt)" = 1 ]
echo hang >outage/answer
start_pushing queued --push "http://127.0.0.1:$port"
must eventually 120 has_answered 0 1
check 'a store that hangs holds up no rotation' eventually 50 has_files queued $(($(compgen -G 'queued.*' | wc -l) + 5))
stop_pushing
check 'nor the end, which says what is left' grep 'The last files of queued have not been sent' said.txt
echo '422 pushing IngestInput-pprof failed unavailable: no ingester' >outage/answer
start_pushing queued --push "http://127.0.0.1:$port"
must eventually 120 has_answered 422 2
rm outage/answer
must eventually 120 grep -q 'takes files again' said.txt
stop_pushing
send_the_rest queued --push "http://127.0.0.1:$port"
log_json
holds 'files wait across a kill and restarts, and then go once each, in order' log.json \
	"$ONCE_IN_ORDER once_in_order and (.stored | length) == $(compgen -G 'queued.*' | wc -l) and .rows[0].body == .stored[0].body"

start_store bounded
echo 503 >bounded/answer
start_pushing few --keep 3 --push "http://127.0.0.1:$port"
must eventually 120 has_answered 503 1
# The refused file may be any, so the wait is for later ones to go.
for _ in 1 2; do
	must eventually 120 test ! -e "$(compgen -G 'few.0*' | sort | tail -n 1)"
done
rm bounded/answer
check 'files that the bound has taken first are reported' eventually 120 grep -q 'of the files of few were removed before' said.txt
stop_pushing

for answer in '400 bad name' '413 too large' '422 pushing IngestInput-pprof failed invalid_argument: too old'; do
	start_store "refusing-${answer%% *}"
	echo "$answer" >"$store/answer"
	start_pushing "$store/refused" --push "http://127.0.0.1:$port"
	must eventually 120 has_answered "${answer%% *}" 3
	stop_pushing
	log_json
	holds "a file that gets ${answer%% *} is not sent again" log.json '.rows | map(.body) | length == (unique | length)'
	check 'and the reason is given' grep "refused .*refused.000001, which is not sent again: HTTP ${answer/ /, }" said.txt
done

must openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store -addext subjectAltName=IP:127.0.0.1 \
	-keyout key.pem -out certificate.pem
cat key.pem certificate.pem >both.pem
start_store secure both.pem
echo 'Bearer new-secret' >secure/authorization
echo team-a >secure/tenant
printf 'old-secret\n' >token
start_pushing guarded --push "https://127.0.0.1:$port" --push-token-file token --push-tenant team-a
check 'a certificate that nobody vouches for is refused' eventually 120 grep -q 'certificate.* Check its address' said.txt
stop_pushing
check 'before anything is sent' [ ! -s secure/log ]
start_pushing guarded --push "https://127.0.0.1:$port" --push-token-file token --push-tenant team-a --push-ca-file certificate.pem
must eventually 120 grep -q 'HTTP 401' said.txt
must eventually 120 has_files guarded $(($(compgen -G 'guarded.*' | wc -l) + 5))
check 'a wrong token is reported, and not hammered at' [ "$(wc -l <secure/log)" = 1 ]
printf '\xef\xbb\xbf new-secret \r\n\r\n' >token.new
mv token.new token
must eventually 120 has_answered 200 5
stop_pushing
log_json
holds 'a new one, as Windows saves it, lets the waiting files through TLS to their tenant' log.json \
	"$ONCE_IN_ORDER once_in_order and .rows[0].body == .stored[0].body"
lacks 'no message has the token' secret said.txt

start_store basic
echo "Basic $(printf '1234:p@ss/word' | base64)" >basic/authorization
echo 'p@ss/word' >password
must "$TOP/tests/cli/recordings.py" big.000001 alpha "$(date -Iseconds)" 1 stacks=40000 series=big.000001 event=cache-misses
start_pushing big --push "http://1234@127.0.0.1:$port" --push-token-file password --label host=other
must eventually 120 has_answered 200 3
stop_pushing
log_json
holds "a user's password is sent, and a file beyond the store's limits goes in pieces" log.json \
	"$ONCE_IN_ORDER (.rows[:3] | map([.status, .rows, .labels.host])) == [[200, 16000, \"other\"], [200, 16000, \"other\"], [200, 8000, \"other\"]]
	and (.rows[:3] | map(.time_ms) | unique | length) == 3"
check 'which add up' [ "$(pprof_total basic/000[123].pb.gz)" = 40001 ]

if ((EUID != 0)); then
	skip "the service's command: that needs root"
	finish
	exit
fi

# With the unit's own settings and capabilities.
start_store service
capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' xenoprof.service | sed 's/CAP_/,+/g; s/ //g' | tr '[:upper:]' '[:lower:]')
eval "$(sed -n 's/^#\([A-Z_]*=\)/\1/p' "$TOP/tools/systemd/xenoprof.default")"
check "the settings file shows the unit's defaults" \
	grep -Fx "Environment=ROTATE=$ROTATE KEEP_SIZE=$KEEP_SIZE \"SAMPLING=$SAMPLING\" PUSH=$PUSH" xenoprof.service
# shellcheck disable=SC2034
ROTATE=0.5 PUSH="--push http://127.0.0.1:$port"
setpriv --reuid=nobody --regid=nogroup --clear-groups sh -c 'while :; do :; done' &
stores+=($!)
eval "setpriv --no-new-privs --bounding-set=-all$capabilities $(sed -n 's/^ExecStart=//; s|/var/lib/xenoprof/|service/|p' xenoprof.service | grep record.-o) &"
recorder=$!
must eventually 120 has_answered 200 2
kill $recorder
check "the service's command pushes, and stops cleanly" wait $recorder
into service.json xenoprof report -i service/host --by process,image --format json
holds "and its capabilities are enough to name another user's program" service.json 'adds_up and total(.process == "sh" and .image == "dash") > 0'

finish
