// Node's own compile cache keeps only what is compiled before a program starts, and most of a short command's
// functions are compiled as it runs. This keeps V8's bytecode as a successful run leaves it. It is stored beside the
// bundle, where whoever could forge it could as well change the code.
const { readFileSync, renameSync, rmSync, statSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { dirname } = require('node:path');
const { Script } = require('node:vm');

/** V8 crashes on damaged bytecode. So it is stored twice, since comparing costs far less than loading a checksum. */
function readKept(path) {
  try {
    const bytes = readFileSync(path);
    const first = bytes.subarray(0, bytes.length >> 1);
    return first.equals(bytes.subarray(first.length)) ? first : undefined;
  } catch {
    return undefined;
  }
}

function keep(path, script) {
  const temporary = `${path}.${process.pid}`;
  try {
    const bytecode = script.createCachedData();
    writeFileSync(temporary, Buffer.concat([bytecode, bytecode]));
    renameSync(temporary, path);
  } catch {
    // A full or read-only disk only makes the next start slower.
    if (statSync(temporary, { throwIfNoEntry: false })) rmSync(temporary);
  }
}

/** Runs a bundle, which must be all ASCII. Runs of one `use` share their bytecode. */
exports.run = (bundle, use) => {
  const { ctimeMs, uid } = statSync(bundle);
  const path = `${bundle}.${use}-${process.version}-${process.arch}-${ctimeMs}.compiled`;
  const cachedData = readKept(path);
  const isOurs = uid === process.getuid?.();
  Module.enableCompileCache();
  if (!cachedData && !isOurs) return require(bundle);
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(bundle, 'latin1')}\n})`;
  const script = new Script(source, { filename: bundle, cachedData });
  if (isOurs && script.cachedDataRejected !== false) process.once('exit', (code) => code || keep(path, script));
  // The parts that are loaded later require the bundle, and must find this run of it.
  const loaded = Object.assign(new Module(bundle), { filename: bundle, loaded: true });
  require.cache[bundle] = loaded;
  script.runInThisContext()(loaded.exports, Module.createRequire(bundle), loaded, bundle, dirname(bundle));
};

/** A script that is run this way cannot use `import()`, so the build sends those here. */
exports.importModule = (name) => import(name);
