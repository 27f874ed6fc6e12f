// The hook that Claude Code and Codex run between a wake's steps: between-steps.cjs SOCKET EVENT. See src/kernel/wake/steering.ts.
const [path, input] = process.argv.slice(2);
process.stdin.resume();
require('node:net')
  .connect(path)
  .end(JSON.stringify({ operation: 'between steps', input }))
  .toArray()
  .then((chunks) => process.stdout.write(JSON.parse(Buffer.concat(chunks)).reply.text))
  // The wake is over, and there is nothing to add.
  .catch(() => {});
