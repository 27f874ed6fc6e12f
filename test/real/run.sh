#!/bin/sh
# Installs the pinned vendor CLIs and the local models, then runs the tests that need real outside parts. Arguments go to vitest.
set -eu
cd "$(dirname "$0")/../.."

vendor=test/real/vendor
if ! cmp -s "$vendor/package-lock.json" "$vendor/node_modules/.installed"; then
  # Not `npm ci`, which refuses a lock file that lacks opencode's builds for other systems.
  rm -rf "$vendor/node_modules"
  npm install --no-save --prefix "$vendor"
  cp "$vendor/package-lock.json" "$vendor/node_modules/.installed"
fi

if [ ! -e "$vendor/data/installed" ]; then
  XDG_DATA_HOME="$PWD/$vendor/data" node bin/selfsame.cjs models install
  : > "$vendor/data/installed"
fi

exec sh test/real/isolated.sh vitest run --project real "$@"
