// Preloaded into selfsame. It is killed with SIGKILL just before its KILL_AT-th rename, removal or child process.
// With KILL_FILE, the count begins when that file appears, and is the number in it.
const { existsSync, readFileSync, unlinkSync } = require('node:fs');
const { KILL_AT, KILL_FILE } = process.env;
let left = Number(KILL_AT);
const steps = { 'node:fs': ['renameSync', 'rmSync'], 'node:child_process': ['spawn'] };
for (const [id, names] of Object.entries(steps)) {
  const module = require(id);
  for (const name of names) {
    const real = module[name];
    module[name] = (...args) => {
      if (KILL_FILE && existsSync(KILL_FILE)) {
        left = Number(readFileSync(KILL_FILE, 'utf8'));
        unlinkSync(KILL_FILE);
      }
      if (--left === 0) process.kill(process.pid, 'SIGKILL');
      return real(...args);
    };
  }
}
require('node:module').syncBuiltinESMExports();
