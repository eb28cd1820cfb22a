#!/bin/sh
# usage: apt-install.sh PACKAGE...
# Installs Debian packages, and fails if apt is missing or needs a password.
set -eu

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

command -v apt-get >/dev/null
as_root true 2>/dev/null
echo "Installing $*"
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
