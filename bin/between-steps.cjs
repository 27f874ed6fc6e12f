// The hook that Claude Code and Codex run between a wake's steps: between-steps.cjs SOCKET [EVENT]. See src/wake/steering.ts.
const [path, hookEventName] = process.argv.slice(2);
process.stdin.resume();
require('node:net')
  .connect(path)
  .end(JSON.stringify({ operation: 'between steps', input: Boolean(hookEventName) }))
  .toArray()
  .then((chunks) => {
    const additionalContext = JSON.parse(Buffer.concat(chunks)).reply.text;
    if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));
  })
  // The wake is over, and there is nothing to add.
  .catch(() => {});
