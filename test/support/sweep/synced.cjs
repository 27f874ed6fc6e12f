// Preloaded into selfsame for the power cuts. It notes each file that selfsame syncs, and gives the machine the boot id
// that the sweep has chosen. SWEEP_POWER is the folder for both.
const fs = require('node:fs');
const { fsyncSync, readFileSync } = fs;
const folder = process.env.SWEEP_POWER;
fs.fsyncSync = (descriptor) => {
  fsyncSync(descriptor);
  const { ino, birthtimeNs, size } = fs.fstatSync(descriptor, { bigint: true });
  fs.appendFileSync(`${folder}/synced`, `${ino}-${birthtimeNs} ${size}\n`);
};
fs.readFileSync = (path, ...rest) =>
  readFileSync(path === '/proc/sys/kernel/random/boot_id' ? `${folder}/boot-id` : path, ...rest);
require('node:module').syncBuiltinESMExports();
