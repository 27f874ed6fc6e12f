#!/bin/sh
# Runs a command with only a loopback interface, so that a vendor CLI can reach the scripted server and nothing else.
PATH="$PATH:/usr/sbin:/sbin"
[ "$(id -u)" = 0 ] && flags=-n || flags=-rn
if unshare "$flags" ip link set lo up 2>/dev/null; then
  # Scratch folders are in memory where that can be had, which saves a fifth of the time.
  scratch=$(mktemp -d /tmp/mem-XXX)
  trap 'rmdir "$scratch"' EXIT
  trap 'exit 130' INT TERM
  mount=
  unshare -m "$flags" true 2>/dev/null && mount='mount -t tmpfs tmpfs "$0" && export TMPDIR="$0";' flags="-m $flags"
  unshare $flags sh -c "$mount"' ip link set lo up && exec "$@"' "$scratch" "$@"
  exit
fi
echo 'No network namespace can be made here, so this runs on the ordinary network.' >&2
exec "$@"
