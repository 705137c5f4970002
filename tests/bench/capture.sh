# shellcheck shell=sh
# In dom0: make a dump of a guest's memory, and a trace of 100 MB.
set -e
cd "$OUT"

guest-start guest pvh 'cpus = "1"'
guest-run guest 'workload hypercalls 900 >/dev/null 2>&1 </dev/null &'
xl pause guest
dump save "$(xl domid guest)" 65536 >memory.dump
xl unpause guest

xentrace -D -e 0x2af000 -S 1024 trace.bin 2>/dev/null &
until [ -f trace.bin ] && [ "$(stat -c %s trace.bin)" -ge 100000000 ]; do
	sleep 1
done
kill $!
wait
