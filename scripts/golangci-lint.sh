#!/bin/sh
# Runs the pinned golangci-lint, which the first call installs into .tools:
# prebuilt from conda-forge where micromamba is present, else from source.
set -eu

version=2.12.2
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
prefix=$tools/golangci-lint-$version

# Cached findings hold absolute paths. Read from another checkout, they point at
# files that may be gone, and the //nolint lines in those files are then missed.
export GOLANGCI_LINT_CACHE=$tools/golangci-lint-cache

if [ ! -x "$prefix/bin/golangci-lint" ]; then
	echo "Installing golangci-lint $version into .tools" >&2
	if ! { command -v micromamba >/dev/null &&
		micromamba create -q -y -p "$prefix" -c conda-forge "golangci-lint=$version"; }; then
		GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
	fi
fi
exec "$prefix/bin/golangci-lint" "$@"
