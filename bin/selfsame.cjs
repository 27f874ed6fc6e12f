#!/usr/bin/env node
// Kept to syntax that old versions of Node parse, so that they get advice and not a stack trace.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 22 || (major === 22 && minor < 18)) {
  process.stderr.write(
    `selfsame needs Node 22.18 or later, and this is Node ${process.versions.node}.\n` +
      'Get a newer one from https://nodejs.org/en/download, or with `nvm install 24` or `fnm install 24`.\n' +
      'In a checkout, `npm ci` fetches one, and `npx selfsame` then uses it.\n',
  );
  process.exitCode = 1;
} else {
  require('node:module').enableCompileCache();
  import('../dist/main.mjs').then((program) => program.main());
}
