#!/bin/bash
# compile.sh SECONDS: compile the library's sources, round and round, and keep nothing.
set -e
end=$((SECONDS + $1))
cd "$(dirname "$0")/../.."
for (( ; ; )); do
	for source in tools/libxenoprof/{analysis,base,host,output,resolve}/*.c; do
		((SECONDS < end)) || exit 0
		gcc -O2 -D_GNU_SOURCE -Itools/libxenoprof{,/include} -Ixen/include/public -S -o /dev/null "$source"
	done
done
