#!/bin/bash
# Programs' stacks are whole below every kind of frame, or else visibly cut, and never have a wrong caller.
. "$(dirname "$0")/setup.sh"
needs_perf_event

# build NAME OPTION...
build() {
	must gcc -D_GNU_SOURCE -O2 -pthread -o "$1" "$TOP/tests/workloads/stacks.c" "${@:2}"
}

build_32bit() {
	must gcc -m32 -O1 -ffreestanding -fno-pie -static -nostdlib -o "$1" "$TOP/tests/workloads/stacks-32.c" "${@:2}"
}

# stacks NAME PATTERN STACK: of the samples whose stack has the pattern, nearly all begin with that one.
# It is given from the process on, and "*" stands for frames in libc or the vDSO, whose names vary.
stacks() {
	python3 - "$2" "$3" >"$LAST" 2>&1 <<-'END'
		import re, sys
		rows = [line.split(";", 1)[1].rsplit(" ", 1) for line in open("stacks.txt") if ";" in line]
		rows = [(stack + ";", int(count)) for stack, count in rows if re.match(sys.argv[1], stack)]
		wanted = re.escape(sys.argv[2] + ";").replace(r"\*;", r"(?:(?!\[cut)[^;]*;){1,3}")
		total = sum(count for _, count in rows)
		print(*rows, sep="\n")
		sys.exit(total < 5 or sum(count for stack, count in rows if re.match(wanted, stack)) < 0.9 * total)
	END
	verdict $? "$1"
}

build plain -fomit-frame-pointer
build framed -fno-omit-frame-pointer
build static -static
no_eh_frame=(-g -fomit-frame-pointer -fno-asynchronous-unwind-tables)
build debug "${no_eh_frame[@]}" -Wl,--build-id
must objcopy --compress-debug-sections=zlib debug zlib
must objcopy --compress-debug-sections=zlib-gnu debug zdebug
must objcopy --only-keep-debug debug parted.debug
must objcopy --strip-debug --add-gnu-debuglink=parted.debug debug parted
must objcopy --strip-debug debug bare
build vast "${no_eh_frame[@]}" -Wl,--build-id=0x0123456789abcdef
must objcopy --dump-section .debug_frame=vast.frames vast
truncate -s 257M vast.frames
must objcopy --update-section .debug_frame=vast.frames vast
must objcopy --compress-debug-sections=zlib vast
rm vast.frames
cat >work.sh <<'END'
./plain realigned assembly nested alternate coroutine thread large huge
./framed huge
./static small
for program in debug zlib zdebug parted bare vast; do ./$program small; done
END
if objcopy --compress-debug-sections=zstd debug zstd 2>/dev/null; then
	echo './zstd small' >>work.sh
fi
build_32bit narrow -fomit-frame-pointer
build_32bit narrow-framed -fno-omit-frame-pointer
./narrow 2>/dev/null && echo './narrow; ./narrow-framed' >>work.sh

cat >go.go <<'END'
package main

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i ^ sum
	}
	return sum
}

//go:noinline
func middle() int { return leaf(100000000) + 1 }

func main() { _ = middle() }
END
must env CGO_ENABLED=0 go build -o gopher go.go
echo ./gopher >>work.sh

must xenoprof record -g -e timer -o stacks.data -- sh work.sh
into stacks.txt xenoprof report -i stacks.data --format folded

stacks 'a realigned stack' 'plain;.*realigned;work' 'plain;_start;*;main;realigned;work'
stacks 'a CFA that is kept in the frame' 'plain;.*cfa_in_frame;work' 'plain;_start;*;main;assembly;cfa_in_frame;work'
stacks 'a CFA in rbx, which the callee keeps in r12' 'plain;.*spoil_rbx;work' \
	'plain;_start;*;main;assembly;cfa_in_rbx;spoil_rbx;work'
stacks 'nested signals, and the exact place of the second' 'plain;.*on_signal.*;on_trap;work' \
	'plain;_start;*;main;nested;*;on_signal;trap_at_start;*;on_trap;work'
stacks 'an alternate signal stack leads to the interrupted function' 'plain;\[cut.*on_trap;work' \
	'plain;[cut short];trap_at_start;*;on_trap;work'
stacks 'a coroutine is whole' 'plain;.*in_coroutine;work' 'plain;*;in_coroutine;work'
stacks 'a thread is whole' 'plain;.*in_thread;work' 'plain;*;in_thread;work'
stacks 'a static program is whole' 'static;.*work' 'static;_start;*;main;small;work'
stacks 'a large frame within the copy' 'plain;.*large;work' 'plain;_start;*;main;large;work'
stacks 'a frame beyond the copy is cut' 'plain;.*huge_inner;work' 'plain;[cut short];huge_inner;work'
stacks 'but frame pointers lead through it' 'framed;.*work' 'framed;[cut short];*;main;huge;huge_inner;work'
for program in debug zlib zdebug zstd parted; do
	[ ! -e $program ] || stacks ".debug_frame: $program" "$program;.*work" "$program;_start;*;main;small;work"
done
stacks 'code with neither tables nor frame pointers is cut' 'bare;.*work' 'bare;[cut short];work'
stacks 'as is code whose .debug_frame is past its limit' 'vast;.*work' 'vast;[cut short];work'
stacks 'Go is whole, with the caller of a leaf' 'gopher;.*leaf' 'gopher;*;runtime.main;main.main;main.middle;main.leaf'

if grep -q narrow work.sh; then
	stacks '32-bit, by tables' 'narrow;.*run;work' 'narrow;_start;run;work'
	stacks '32-bit, by frame pointers' 'narrow-framed;.*huge;work' 'narrow-framed;_start;run;huge;work'
	stacks '32-bit, a signal' 'narrow;.*old_signal.*work' 'narrow;_start;run;old_signal;call;*;handler;work'
	stacks '32-bit, a signal with its information' 'narrow;.*new_signal.*work' \
		'narrow;_start;run;new_signal;call;*;handler;work'
	if ((EUID)); then
		skip '32-bit, a system call: needs root'
	else
		stacks '32-bit, a system call' 'narrow;.*do_fast_syscall_32' 'narrow;_start;run;in_kernel;call'
	fi
else
	skip '32-bit programs: this kernel runs none'
fi

if ((EUID)) || (($(cat /proc/sys/kernel/perf_event_paranoid) > 2)); then
	skip 'without privileges: needs root, and a kernel that lets others profile'
else
	public=$(mktemp -d)
	trap 'rm -rf "$public"' EXIT
	install "$BUILD/tests/bin/xenoprof" plain "$public"
	chown nobody "$public"
	must prlimit --memlock=65536 setpriv --reuid=nobody --regid=nogroup --clear-groups env -C "$public" \
		./xenoprof record -g -- ./plain small
	into stacks.txt xenoprof report -i "$public/xenoprof.data" --format folded
	stacks 'without privileges, and with little locked memory' 'plain;.*work' 'plain;_start;*;main;small;work'
fi
finish
