# shellcheck shell=bash
# Helpers for the build scripts and the rig.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$TOP/build
# The prefix of the cross compiler and its binutils, and the root of the libraries, that "make arm64" downloads.
# shellcheck disable=SC2034
ARM64_TOOLS=$BUILD/debian/arm64-compiler/tools/usr/bin/aarch64-linux-gnu- ARM64_ROOT=$BUILD/debian/arm64-root

say() {
	echo "== $*" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# step TITLE COMMAND...: show progress, and the command's output only if it fails.
step() {
	local title=$1 log pid start=$SECONDS next=15
	shift
	mkdir -p "$BUILD/log"
	log=$BUILD/log/${title//[^A-Za-z0-9]/-}
	log=${log:0:${#BUILD}+60}.log
	say "$title"
	"$@" >"$log" 2>&1 </dev/null &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.1
		if ((SECONDS - start >= next)); then
			echo "   $next s: $(tail -n 1 "$log" | cut -c 1-70)" >&2
			next=$((next + 15))
		fi
	done
	if ! wait "$pid"; then
		tail -n 40 "$log" >&2
		die "failed: $title (the whole log is $log)"
	fi
}

# The release of Debian on this machine: 12, 13, or nothing for another system.
host_release() {
	sed -n 's/^VERSION_ID="\(1[23]\)"$/\1/p' /etc/os-release
}

# release_suffix RELEASE: what the names of the rig's parts for that release end in.
release_suffix() {
	[ "$1" = "$(host_release)" ] || echo "_$1"
}
