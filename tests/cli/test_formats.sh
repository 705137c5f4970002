# shellcheck shell=bash
# A recording of each format version opens whole. Each was made in the rig, and is never made again.
. "$(dirname "$0")/setup.sh"

for recording in "$DATA"/format-*.data; do
	name=$(basename "$recording" .data)
	to_json "$recording"
	holds "$name: its counts add up" "$name.json" 'adds_up and (notes("damaged") | not)'
	check "$name: its samples and names are as they were" \
		diff <(xenoprof report -i "$recording" --format folded --domain guest 2>/dev/null | sort) <(sort "$DATA/$name.folded")
	holds "$name: dom0's processes keep their names" "$name.json" 'total(.process == "workload") > 0'
	shows "$name: its exits are there" '^1 guest +INTR +[1-9]' xenoprof exits -i "$recording"
done

finish
