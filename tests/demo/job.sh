# shellcheck shell=sh
# The demo, in dom0.
set -e
cd "$OUT"

echo "== Debian's own Xen and dom0 are up. Starting a PV guest and a PVH guest"
guest-start pv-forks pv &
guest-start pvh-random pvh-kaslr
wait $!

cat <<'TEXT'
== Giving each domain its own work:
     dom0        compresses a file with zstd, mostly in user mode; it also runs the recorder
     pv-forks    starts programs in a loop; Xen must check each new page table of a PV guest
     pvh-random  reads /dev/urandom, and so runs mostly in its kernel
   The two guests share CPU 1, and so wait for each other.
TEXT
xl vcpu-pin 0 all 0
xl vcpu-pin pv-forks all 1
xl vcpu-pin pvh-random all 1
guest-run pv-forks 'while :; do /bin/true; done >/dev/null 2>&1 &'
guest-run pvh-random 'dd if=/dev/urandom of=/dev/null bs=256k >/dev/null 2>&1 &'

# No symbol file is given. The guests have the programs that dom0 has, so its root stands for theirs.
set -- xenoprof record --live-patch --guest-stacks --introspect --guest-root pvh-random=/ --exits -F 250 --duration 12 -- compress /bin/busybox
echo "== $*"
"$@" 2>record.log
echo "== xenoprof livepatch status"
xenoprof livepatch status | head -n 1 | tee status.txt
xl pause pv-forks
xl pause pvh-random

echo "== xenoprof report --top 15"
xenoprof report --top 15 | tee report.txt
echo "== xenoprof waits --domain pv-forks"
xenoprof waits --domain pv-forks
echo "== xenoprof exits --domain pvh-random --top 4"
xenoprof exits --domain pvh-random --top 4
xenoprof archive -o archive 2>/dev/null
