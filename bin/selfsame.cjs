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
} else if (process.argv.length === 3 && process.argv[2] === '--version') {
  // What starts selfsame after an upgrade takes this as proof that it is all there.
  require.resolve('../dist/main.cjs');
  require('node:fs').writeSync(1, `${require('../package.json').version}\n`);
} else {
  const args = process.argv.slice(2);
  const [command, second] = args.filter((word, index) => word[0] !== '-' && args[index - 1] !== '-C');
  const bundle = command === 'search' ? 'search' : command === 'task' && second === 'ready' ? 'ready' : 'main';
  const use =
    ['wake', 'status'].includes(command) && !args.some((word) => /^(-h|--help)$/.test(word)) ? command : 'other';
  require('./compiled.cjs').run(require.resolve(`../dist/${bundle}.cjs`), use);
}
