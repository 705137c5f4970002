# shellcheck shell=bash
# clang-tidy with its static analyser, on all our code.
. "$(dirname "$0")/cli/setup.sh"

check 'make lint-tidy' make -s -k -j"$(nproc)" -C "$TOP" lint-tidy

finish
