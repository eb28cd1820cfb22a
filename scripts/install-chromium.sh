#!/bin/sh
# Installs Debian's chromium if the machine has no browser and apt can be used
# without a password. Otherwise the browser tests skip, or fail when CI=true.
set -eu

if [ -n "${CHROME_PATH:-}" ] || [ -d "/Applications/Google Chrome.app" ]; then
	exit 0
fi
for name in chromium chromium-browser google-chrome google-chrome-stable; do
	if command -v "$name" >/dev/null; then
		exit 0
	fi
done

if "$(dirname "$0")/apt-install.sh" chromium; then
	exit 0
fi
echo "No browser was found. To run the browser tests, install Chromium or Chrome, or set CHROME_PATH." >&2
