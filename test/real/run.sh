#!/bin/sh
# Installs the pinned vendor CLIs and the local models, then runs the tests that need real outside parts. Arguments go to vitest.
set -eu
cd "$(dirname "$0")/../.."

vendor=test/real/vendor
if ! cmp -s "$vendor/package-lock.json" "$vendor/node_modules/.installed"; then
  npm ci --prefix "$vendor"
  cp "$vendor/package-lock.json" "$vendor/node_modules/.installed"
fi

if [ ! -e "$vendor/data/installed" ]; then
  XDG_DATA_HOME="$PWD/$vendor/data" node bin/selfsame.cjs models install
  : > "$vendor/data/installed"
fi

# With only a loopback interface, a vendor CLI can reach the scripted server and nothing else.
PATH="$PATH:/usr/sbin:/sbin"
[ "$(id -u)" = 0 ] && flags=-n || flags=-rn
if unshare "$flags" ip link set lo up 2>/dev/null; then
  exec unshare "$flags" sh -c 'ip link set lo up && exec vitest run --project real "$@"' sh "$@"
fi
echo 'No network namespace can be made here, so the tests run on the ordinary network.' >&2
exec vitest run --project real "$@"
