# shellcheck shell=bash
# OProfile's own sample files, beside what its opreport printed for them.
. "$(dirname "$0")/setup.sh"

CASES=${OPROFILE_CASES:-$TOP/../shared/cases/oprofile-0.9.9}
if [ ! -f "$CASES/cases.tsv" ]; then
	skip "OProfile's cases: set OPROFILE_CASES to their directory"
	finish
	exit
fi

matches_case() (
	set -o pipefail
	cd "$1" && opreport "${@:3}" | grep -v '^CPU: \|^Counted ' | diff - "$CASES/expected/$2.txt"
)

while IFS=$'\t' read -r name line; do
	read -ra words <<<"$line"
	check "opreport $line" matches_case "$CASES" "$name" "${words[@]}"
done <"$CASES/cases.tsv"

to_json "$CASES/archive"
holds 'xenoprof report reads the same samples' archive.json \
	"total(true) == $(awk '$1 ~ /^[0-9]+$/ { sum += $1 } END { print sum }' "$CASES/expected/symbols.txt") and .rows[0].symbol != null"
must oparchive -o archive "archive:$CASES/archive"
check 'oparchive keeps them' matches_case . symbols archive:./archive -l
must opreport "archive:$CASES/archive" -l --xml -o report.xml
check 'the XML is well formed' xmllint --noout report.xml

find archive/var/lib/oprofile/samples -type f | sort | head -n 1 | xargs -d '\n' truncate -s 50
shows 'a cut sample file is named, and the others are read' 'Skipped ./archive/var/.*not a sample file' opreport archive:./archive -l

finish
