#!/bin/sh
# Runs a command with only a loopback interface, so that a vendor CLI can reach the scripted server and nothing else.
PATH="$PATH:/usr/sbin:/sbin"
[ "$(id -u)" = 0 ] && flags=-n || flags=-rn
if unshare "$flags" ip link set lo up 2>/dev/null; then
  exec unshare "$flags" sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo 'No network namespace can be made here, so this runs on the ordinary network.' >&2
exec "$@"
