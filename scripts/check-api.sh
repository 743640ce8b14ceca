#!/usr/bin/env bash
# Fails if a Go program that was written against the released API would no longer compile.
#   scripts/check-api.sh PATH-OF-APIDIFF
# The snapshot was written in the released tree with: GOFLAGS=-trimpath apidiff -m -w api.export github.com/archscan/archscan
set -euo pipefail
cd "$(dirname "$0")/.."
changes=$("$1" -m -incompatible testdata/released/api.export github.com/archscan/archscan 2> >(grep -v '^Ignoring internal' >&2))
# These two moved to tools/. One was a program and the other only tests, so nothing could import a name from either.
breaks=$(grep -Ev '^- package .*/(cmd/benchmark|corpus): removed$|^$' <<<"$changes" || true)
[ -z "$breaks" ] || { printf 'The exported API is no longer that of the release:\n%s\n' "$breaks" >&2; exit 1; }
