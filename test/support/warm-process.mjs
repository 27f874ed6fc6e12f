// A process that runs one selfsame command after another, through the command line's own entry function. Most of what a
// short command costs is loading and compiling the program, which this process does once. See warm-pool.ts.
import { readdirSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { main } from '../../dist/main.mjs';

const [endMark, ...selfCommand] = process.argv.slice(2);
const requests = new Socket({ fd: 3 });
const emitters = [process, process.stdout, process.stderr];
const countOpenFiles = () => readdirSync('/dev/fd').length;

/** Returns a function that removes each listener that has been added since, such as a command's signal handlers. */
function noteListeners() {
  const list = (emitter) =>
    emitter.eventNames().flatMap((event) => emitter.listeners(event).map((listener) => ({ event, listener })));
  const known = new Set(emitters.flatMap(list).map(({ listener }) => listener));
  return () => {
    for (const emitter of emitters)
      for (const { event, listener } of list(emitter)) if (!known.has(listener)) emitter.off(event, listener);
  };
}

function run({ args, input, env, cwd }) {
  const openBefore = countOpenFiles();
  const removeNewListeners = noteListeners();
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (process.env[name] !== value) process.env[name] = value;
  process.chdir(cwd);
  process.argv = [...selfCommand, ...args];
  const stdin = Readable.from([Buffer.from(input, 'base64')], { objectMode: false });
  Object.defineProperty(process, 'stdin', { value: stdin, configurable: true });

  // The command is over when a process of its own would exit: when nothing is left to wait for.
  requests.unref();
  process.once('beforeExit', () => {
    // A lock, a database or a socket that is still open must close as it would for an owner, so this process exits too.
    if (countOpenFiles() > openBefore) return;
    removeNewListeners();
    process.chdir('/');
    for (const stream of [process.stdout, process.stderr]) stream.write(`${endMark}${process.exitCode ?? 0}\n`);
    process.exitCode = undefined;
    requests.ref();
  });
  main();
}

// A request is percent-encoded, since readline also ends a line at U+2028, which JSON leaves as it is.
createInterface({ input: requests }).on('line', (line) => run(JSON.parse(decodeURIComponent(line))));
