#!/bin/sh
# npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.
# With -g it fetches no build tools for that clone. Fetching them here does not help: it is installing over the clone.
if [ ! -e node_modules/tsdown ]; then
  echo 'selfsame cannot be built without its devDependencies. In a checkout, run `npm ci`.' >&2
  echo 'To install globally from a git URL, pack it first: npm install -g "$(npm pack --silent URL)"' >&2
  exit 1
fi
exec tsdown -l warn
