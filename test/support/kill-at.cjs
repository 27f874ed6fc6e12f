// Preloaded into selfsame. It is killed with SIGKILL just before its KILL_AT-th rename, removal or child process.
let left = Number(process.env.KILL_AT);
const steps = { 'node:fs': ['renameSync', 'rmSync'], 'node:child_process': ['spawn'] };
for (const [id, names] of Object.entries(steps)) {
  const module = require(id);
  for (const name of names) {
    const real = module[name];
    module[name] = (...args) => {
      if (--left === 0) process.kill(process.pid, 'SIGKILL');
      return real(...args);
    };
  }
}
require('node:module').syncBuiltinESMExports();
