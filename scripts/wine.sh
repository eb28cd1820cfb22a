#!/bin/sh
# usage: wine.sh --install | --stop | PROGRAM.exe [ARGUMENT...]
# Runs a Windows program under Debian's wine, with a Windows Node on its PATH.
# Both that Node and wine's C: drive are in .tools/windows.
set -eu

scripts=$(cd "$(dirname "$0")" && pwd)
tools=$(dirname "$scripts")/.tools/windows
export WINEPREFIX="$tools/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8 STEPGATE_TEST_WINE=1
# Without these, wine offers to download .NET and a browser, and writes menu entries to the home folder.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
# The space is there on purpose: npm.cmd lies under one on most machines.
export WINEPATH='C:\Program Files\nodejs'
unset DISPLAY WAYLAND_DISPLAY STEPGATE_TEST_NODES

install() {
	[ ! -f "$WINEPREFIX/ready" ] || ! command -v wine >/dev/null || return 0
	# The preloader reserves the addresses that Windows programs need, where Linux might otherwise put the heap.
	if ! command -v wine >/dev/null && ! "$scripts/apt-install.sh" wine wine64 wine64-preloader; then
		echo "The Windows tests need wine. Install it, and run this again." >&2
		exit 1
	fi
	[ -f "$tools/node/node.exe" ] ||
		micromamba create -q -y -p "$tools/node" --platform win-64 --no-deps -c conda-forge nodejs=22
	wine winecfg -v win10 >"$tools/install.log" 2>&1
	ln -sfn "$tools/node" "$WINEPREFIX/drive_c/Program Files/nodejs"

	# Go's runtime needs this function, which wine 8 has only under its older name.
	library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	if [ ! -f "$library" ]; then
		printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$tools/random.def"
		ld -m i386pep --shared -e 0 -o "$library" "$tools/random.def"
	fi
	wineserver --wait
	touch "$WINEPREFIX/ready"
}

case $1 in
--install) install ;;
--stop)
	# This reaches only the programs of our own prefix, and fails if there are none.
	wineserver --kill || true
	rm -rf "$WINEPREFIX"/drive_c/users/*/Temp/*
	;;
*)
	# Wine's services outlive the program, and would keep a pipe to our caller open.
	output=$(mktemp)
	trap 'rm -f "$output"' EXIT
	status=0
	wine "$@" >"$output" 2>&1 </dev/null || status=$?
	cat "$output"
	exit "$status"
	;;
esac
