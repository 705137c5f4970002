# shellcheck shell=bash
# Sample files in OProfile's format, beside what its opreport printed for them. See tests/data/oprofile/README.md.
. "$(dirname "$0")/setup.sh"

archive_digest() (
	cd "$1" && find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum
)

# prints EXPECTED DIRECTORY ARGUMENT...: run in that directory, opreport prints that file.
prints() (
	set -o pipefail
	cd "$2" && opreport "${@:3}" | grep -v '^CPU: \|^Counted ' | diff - "$1"
)

# run_cases LABEL CASES DIRECTORY: CASES has cases.tsv and expected/, and DIRECTORY has archive/.
run_cases() {
	local label=$1 cases=$2 directory=$3 name line words total

	while IFS=$'\t' read -r name line; do
		read -ra words <<<"$line"
		check "$label: opreport $line" prints "$cases/expected/$name.txt" "$directory" "${words[@]}"
	done <"$cases/cases.tsv"

	total=$(awk '$1 ~ /^[0-9]+$/ { sum += $1 } END { print sum }' "$cases/expected/symbols.txt")
	to_json "$directory/archive"
	holds "$label: xenoprof report reads the same samples" archive.json "total(true) == $total and .rows[0].symbol != null"
	must oparchive -o "$label-copy" "archive:$directory/archive"
	check "$label: oparchive keeps them" prints "$cases/expected/symbols.txt" . "archive:./$label-copy" -l
}

must "$TOP/tests/cli/oprofile_archive.py" archive
check 'the archive is the one that OProfile read' diff <(archive_digest archive) "$DATA/oprofile/archive.sha256"
run_cases ours "$DATA/oprofile" "$OUT"
if [ -n "${OPROFILE_CASES:-}" ]; then
	run_cases other "$OPROFILE_CASES" "$OPROFILE_CASES"
fi

# OProfile's opreport ends with status 1 for each of these too.
while IFS='|' read -r line pattern; do
	read -ra words <<<"$line"
	refuses "opreport $line" "$pattern" opreport archive:./archive "${words[@]}"
done <<'END'
-c -d|a call graph has no details
-X -a|XML has no percentages
-l -%|changes nothing in a list of symbols
-w|are about symbols; add -l
-l -s colour|cannot sort by 'colour'
-m colour|cannot merge 'colour'
cpu:0|no samples match
{ session:current } { session:callgraph }|a differential is a list of symbols
-l { session:current|the braces do not pair up
-l { session:current } { session:per-cpu }|do not have the same events, CPUs or tasks
END

must opreport archive:./archive -l --xml -o report.xml
check 'the XML is well formed' xmllint --noout report.xml

touch archive/opt/bin/webd
shows 'a binary that has changed is named' 'names in /opt/bin/webd are unverified' opreport archive:./archive -l

truncate -s 50 'archive/var/lib/oprofile/samples/current/{root}/boot/vmlinux/{dep}/{root}/boot/vmlinux/'*
shows 'a cut sample file is named' 'Skipped ./archive/var/.*vmlinux.*not a sample file' opreport archive:./archive -l
also 'and the others are read' 'do_mmu_update'

finish
