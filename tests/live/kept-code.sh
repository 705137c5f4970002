# shellcheck shell=sh
# The hot code of an introspected guest, and of dom0's kernel, is annotated from the recording alone.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_guests
mkdir nothing
# Polling names programs only after the first look.
first_look=0
xenoprof record -o probe.data --source xen -- true 2>/dev/null || first_look=8

# is_kept TITLE RECORDING DOMAIN FUNCTION PATTERN: some instruction matches.
is_kept() {
	into code.json xenoprof annotate "$4" -i "$2" --domain "$3" --symfs nothing --format json
	holds "$1" code.json ".code_file == null and .samples > 10 and ([.rows[].samples] | add) == .samples and all(.rows[]; .instruction | test(\"bad\") | not)
		and any(.rows[]; .instruction | test(\"$5\")) and (notes(\"within an instruction\") | not)"
}

for guest in $KINDS; do
	must guest-run "$guest" 'cp /usr/local/bin/workload /tmp/own'
	must xenoprof record -o "$guest.data" --introspect --domains "0,$guest" -- sh -ec "sleep $first_look
		guest-run $guest '/tmp/own callers 1; /tmp/own kernel 1; /tmp/own threads 0.5'"
	is_kept "$guest: a function of its kernel" "$guest.data" "$guest" chacha_permute "$ROTATE"
	is_kept "$guest: a function of its program" "$guest.data" "$guest" callee "$BRANCH"'.*<callee\\+'
	into threads.json xenoprof report -i "$guest.data" --domain "$guest" --by pid,thread,symbol --format json
	holds "$guest: a thread has its own name" threads.json \
		'total(.thread != .pid and .thread_name == "second") > 30 and total(.thread == .pid and .thread_name == "second") == 0'
done

must xenoprof record -o dom0.data -- workload kernel 1
is_kept "dom0's kernel" dom0.data 0 chacha_permute "$ROTATE"

finish
