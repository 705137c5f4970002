# shellcheck shell=sh
# Checks for the tests in shell. Each adds a line "ok NAME", "FAILED NAME" or "skipped NAME" to $RESULTS.

# No test may ask a server that it has not started.
unset DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH

RESULTS=${RESULTS:-$OUT/results}
LAST=$(mktemp) # the output of the last command that was checked

record_result() {
	echo "$1 $2" | tee -a "$RESULTS"
}

verdict() {
	if [ "$1" = 0 ]; then
		record_result ok "$2"
	else
		record_result FAILED "$2"
		head -n 40 "$LAST" | cut -c 1-400 | sed 's/^/    | /'
	fi
}

skip() {
	record_result skipped "$1"
}

# check NAME COMMAND...: it succeeds.
check() {
	check_name=$1
	shift
	"$@" >"$LAST" 2>&1
	verdict $? "$check_name"
}

# ends_with STATUS NAME PATTERN COMMAND...
ends_with() {
	check_status=$1 check_name=$2 check_pattern=$3
	shift 3
	"$@" >"$LAST" 2>&1
	[ $? = "$check_status" ] && grep -q -E -e "$check_pattern" "$LAST"
	verdict $? "$check_name"
}

# shows NAME PATTERN COMMAND...: it succeeds, and a line of its output matches.
shows() {
	ends_with 0 "$@"
}

# refuses NAME PATTERN COMMAND...: it ends with status 1, and a line of its standard error matches.
refuses() {
	refusal_name=$1 refusal_pattern=$2
	shift 2
	ends_with 1 "$refusal_name" "$refusal_pattern" only_errors "$@"
}

only_errors() {
	"$@" >/dev/null
}

# also NAME PATTERN: another line of the last output matches.
also() {
	grep -q -E -e "$2" "$LAST"
	verdict $? "$1"
}

# lacks NAME PATTERN FILE: the file has something in it, but no line that matches.
lacks() {
	[ -s "$3" ] && ! grep -E -e "$2" "$3" >"$LAST"
	verdict $? "$1"
}

# must COMMAND...: a step that is no test of its own, unless it fails.
must() {
	"$@" >"$LAST" 2>&1 || verdict 1 "step: $*"
}

# into FILE COMMAND...: a step that must succeed and print something, which FILE then holds.
into() {
	into_file=$1
	shift
	{ "$@" >"$into_file" 2>"$LAST" && [ -s "$into_file" ]; } || verdict 1 "step: $*"
}

with_errors() {
	"$@" 2>&1
}

# prints NAME FILE COMMAND...: it succeeds, and its output is what FILE holds.
prints() {
	check_name=$1 check_file=$2
	shift 2
	"$@" >"$check_file.again" 2>"$LAST" && [ -s "$check_file" ] && diff "$check_file" "$check_file.again" >"$LAST"
	verdict $? "$check_name"
}

# eventually SECONDS COMMAND...
eventually() {
	eventually_end=$(($(date +%s) + $1))
	shift
	until "$@"; do
		[ "$(date +%s)" -le "$eventually_end" ] || return 1
		sleep 0.2
	done
}

# For questions about the JSON of a report. near() prints what it measured.
JQ_WORDS='
def total(test): [.rows[] | select(test) | .samples] | add // 0;
def share(part; whole): 100 * total(part and whole) / total(whole);
def near($wanted; $within): debug | (. - $wanted | fabs) <= $within;
def adds_up: .complete and .taken > 0 and .taken == .stored + .lost and all(.cpus[]; .taken == .stored + .lost);
def notes(pattern): any(.notices[]; test(pattern));
def in_split: .symbol == "sixty" or .symbol == "thirty" or .symbol == "ten";
def splits: (share(.symbol == "sixty"; in_split) | near(60; 3)) and (share(.symbol == "thirty"; in_split) | near(30; 3))
	and (share(.symbol == "ten"; in_split) | near(10; 3));
'

# is_true CONDITION: of the JSON on standard input. Plain jq -e would take no input for a yes.
is_true() {
	jq -e -n "$JQ_WORDS input | ($1)"
}

# holds NAME FILE CONDITION
holds() {
	is_true "$3" >"$LAST" 2>&1 <"$2"
	holds_status=$?
	[ $holds_status = 0 ] || jq -c '.rows |= .[:8]' "$2" 2>&1 | fold -w 400 >>"$LAST"
	verdict $holds_status "$1"
	[ $holds_status != 0 ] || sed -n 's/^\["DEBUG:",\(.*\)\]$/    measured \1/p' "$LAST"
}

# to_json RECORDING [OPTION]...: report it into $OUT/NAME.json.
to_json() {
	json_input=$1
	shift
	must xenoprof report -i "$json_input" --by domain,mode,process,image,symbol --format json -o "$OUT/$(basename "$json_input" .data).json" "$@"
}

# Without this line, a test that stopped early would seem to have passed.
finish() {
	echo finished >>"$RESULTS"
	! grep -q ^FAILED "$RESULTS"
}
