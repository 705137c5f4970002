# shellcheck shell=bash
# Reports that are large enough for threads and for the caches of names: they are right, and the same on any number of CPUs.
. "$(dirname "$0")/setup.sh"
export LC_ALL=C

must "$TOP/tests/cli/churn.py" 1
report=(xenoprof report -i churn.data --symfs . --image all=/kernel.map --notes none)

flat() {
	"${report[@]}" --by domain,process,image,symbol --format csv | tr -d '\r' | sed '1d; s/,[^,]*$//' | sort
}

folded() {
	"${report[@]}" --by domain,cpu,process --format folded | sort
}

prints 'each PC has the name of its process, its time and its kernel' flat.expected flat
prints 'and so has each caller' folded.expected folded

one_cpu=$(taskset -c -p $$ | grep -o '[0-9]*$')
is_same_on_one_cpu() {
	"${report[@]}" "$@" >all.out && taskset -c "$one_cpu" "${report[@]}" "$@" >one.out && cmp all.out one.out
}

if (($(nproc) > 1)); then
	for format in folded pprof html; do
		check "$format does not depend on the number of CPUs" is_same_on_one_cpu --format $format
	done
	check 'nor does a long table' is_same_on_one_cpu --by cpu,process,pid,address,symbol
	check '  which has several blocks of rows' test "$(wc -l <all.out)" -gt 9000
else
	skip 'reports on several CPUs: this machine has one'
fi

# Its rows are laid out in blocks, and only some are measured.
into table "${report[@]}" --by symbol,process,address,image
columns_of_image() {
	awk '/Image$/ { column = index($0, "Image"); next }
		!NF { column = 0 }
		column && /^ +[0-9.]+% / { rows++; bad += substr($0, column - 1, 2) !~ /^ [^ ]/ }
		END { exit bad || rows < 3000 }' table
}
check 'the columns of a long table line up' columns_of_image

finish
