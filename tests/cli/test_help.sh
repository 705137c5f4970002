# shellcheck shell=bash
# --help, and the manual pages and the completion that are made from it.
. "$(dirname "$0")/setup.sh"

export LC_ALL=C.UTF-8
mapfile -t pages < <(sed -n 's/^== //p' "$TOP/tools/manual.txt")

# The names of the options in a text.
options_in() {
	grep -o -E -e '^ +(-., )?--[a-z-]+' "$1" | grep -o -e '--.*' | sort -u
}

# The lines of that section of a formatted page.
section() {
	sed -n "/^$1\$/,/^[A-Za-z]/{/^ /p;/^\$/p}" "$2"
}

describes() {
	[ "$(section DESCRIPTION "$1" | wc -w)" -ge 40 ]
}

# Each example of the help is in the page, on a line of its own between empty ones.
sets_examples_apart() {
	sed -n '/^Examples:/,${/^  [^#]/s/^  //p}' "$1" >wanted.txt
	section EXAMPLES "$2" | awk -v RS= '{ sub(/^ +/, ""); print }' >paragraphs.txt
	[ -s wanted.txt ] && ! grep -v -x -F -f paragraphs.txt wanted.txt
}

# It refers to some of our pages, and to none that is missing.
refers_to_our_pages() {
	section 'SEE ALSO' "$1" | grep -o -E '\b(xenoprof|op)[a-z-]*\(1\)' | sed 's/(1)//' >references.txt
	[ -s references.txt ] && ! grep -v -x -F -f <(printf '%s\n' "${pages[@]}") references.txt
}

has_every_option() {
	options_in "$1" >wanted.txt
	[ -s wanted.txt ] && ! grep -v -x -F -f <(options_in "$2") wanted.txt
}

for page in "${pages[@]}"; do
	read -ra command <<<"${page/-/ }"
	check "${command[*]} has help" "${command[@]}" --help
	cp "$LAST" "$page.help"
	lacks 'which fits 80 columns' '.{80}' "$page.help"
	lacks 'and leaves at least 50 of them to the text' '^ {31}' "$page.help"

	MANWIDTH=80 man --warnings=w -l "$BUILD/man/$page.1" >"$page.man" 2>warnings.txt
	check "$page(1) is formatted with no warning" diff /dev/null warnings.txt
	lacks 'and fits 80 columns' '.{81}' "$page.man"
	check 'it has a description' describes "$page.man"
	check 'every option' has_every_option "$page.help" "$page.man"
	check 'examples that stand apart' sets_examples_apart "$page.help" "$page.man"
	check 'and other pages to see' refers_to_our_pages "$page.man"
done

check 'every command has a page' diff <(printf '%s\n' "${pages[@]}" | sort) <({
	ls "$BUILD/bin"
	sed -n -E '/^Commands:/,/^$/s/^  ([a-z]+) .*/xenoprof-\1/p' xenoprof.help
} | sort)
shows 'a long option has a line to itself' '^ +--format=table\|json\|csv\|folded\|html\|pprof\|trace\|firefox$' xenoprof report --help
also 'and others have their text beside them' '^ +--time=FROM,TO +only this time: seconds of the run, '
lacks 'options that mean nothing any more are left out' 'kernel-range' opcontrol.help
shows 'opcontrol alone gives its help on standard error' '^Actions:$' only_errors opcontrol
refuses 'and so does xenoprof' '^Commands:$' xenoprof

# shellcheck source=/dev/null
. "$TOP/tools/completion/xenoprof"
completes() {
	# shellcheck disable=SC2034
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_xenoprof "$1" "${@: -1}" "${@: -2:1}"
	echo "${COMPREPLY[*]}"
}
shows 'bash completes commands' '^record report annotate top waits exits diff archive script import list doctor livepatch$' completes xenoprof ''
shows 'actions' '^build load unload status$' completes xenoprof livepatch ''
shows 'options' '^--domain$' completes xenoprof report --do
shows 'those with a letter too' '^--input --image$' completes xenoprof report --i
shows 'each only once' '^--list-events$' completes opcontrol --lis
shows 'formats' '^table json csv folded html pprof trace firefox$' completes xenoprof report --format ''
shows 'after = too' '^json$' completes xenoprof diff --format = j
shows 'keys' '^domain,process domain,pid$' completes xenoprof report --by domain,p
shows 'and other choices' '^auto xen poll linux$' completes xenoprof top --source ''

finish
