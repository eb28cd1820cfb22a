#!/bin/sh
# Checks the workflows with the pinned actionlint, which the first call installs into
# .tools: prebuilt from conda-forge where micromamba is present, else from source.
set -eu
cd "$(dirname "$0")/.."

version=1.7.12
prefix=$PWD/.tools/actionlint-$version

if [ ! -x "$prefix/bin/actionlint" ]; then
	echo "Installing actionlint $version into .tools" >&2
	if ! { command -v micromamba >/dev/null &&
		micromamba create -q -y -p "$prefix" -c conda-forge "actionlint=$version"; }; then
		GOBIN=$prefix/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$version"
	fi
fi
# It also checks the workflows' scripts, if it finds shellcheck.
PATH=$prefix/bin:$PATH exec actionlint .github/workflows/*.yml
