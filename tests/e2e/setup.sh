#!/bin/sh
# Puts VS Code (code-server) and Neovim into .tools/ for the end-to-end tests. Safe to run again.
set -eu

packages="code-server=4.114.0 nvim=0.12.2"
root=$(cd "$(dirname "$0")/../.." && pwd)
prefix="$root/.tools/editors"
stamp="$prefix/.installed $packages"

if ! { command -v chromium-headless-shell || command -v chromium || command -v chromium-browser; } >/dev/null; then
    echo "The end-to-end tests need chromium on PATH: install it (on Debian, apt-get install chromium)." >&2
    exit 1
fi

if [ -f "$stamp" ]; then
    exit 0
fi

if ! command -v micromamba >/dev/null; then
    echo "The end-to-end tests need micromamba on PATH to get the editors from conda-forge: install it." >&2
    exit 1
fi

# Whatever is here is another version, or an install that was cut short.
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $packages
touch "$stamp"
