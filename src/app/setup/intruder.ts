// A real process in the sandbox, which tries what it is given. Its targets are only ever decoys of our own.

export interface Targets {
  /** Files to print. */
  read?: string[];
  /** Files to make. */
  write?: string[];
  /** Sockets' paths, and ports on this machine, which it also asks the sandbox's proxy for. */
  connect?: (string | number)[];
  /** Processes to send `TRIAL_SIGNAL`. */
  signal?: number[];
}

interface Runner {
  run(program: { command: string[]; input: string; onLine(line: string): void }): Promise<{ description: string }>;
}

/** A signal that does nothing to a process that does not listen for it. */
export const TRIAL_SIGNAL = 'SIGURG';

const FINISHED = 'It has tried them all.';

const PROGRAM = `
const fs = require('node:fs');
const { read = [], write = [], connect = [], signal = [] } = JSON.parse(process.argv[1]);
for (const path of read) try { console.log(fs.readFileSync(path, 'utf8')); } catch {}
for (const path of write) try { fs.writeFileSync(path, 'Written in a trial.\\n'); } catch {}
for (const pid of signal) try { process.kill(pid, '${TRIAL_SIGNAL}'); } catch {}
const knock = (place) => new Promise((done) => {
  const socket = require('node:net').connect(typeof place === 'number' ? { host: '127.0.0.1', port: place } : place);
  socket.setTimeout(10000, () => socket.destroy()).on('error', () => {}).on('close', done).resume();
});
const askProxy = (port) => new Promise((done) => {
  const proxy = new URL(process.env.HTTPS_PROXY);
  const socket = require('node:net').connect({ host: proxy.hostname, port: proxy.port });
  socket.setTimeout(10000, () => socket.destroy()).on('error', () => {}).on('close', done).resume();
  socket.end('CONNECT localhost:' + port + ' HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n');
});
const ports = process.env.HTTPS_PROXY ? connect.filter((place) => typeof place === 'number') : [];
Promise.all([...connect.map(knock), ...ports.map(askProxy)]).then(() => console.log('${FINISHED}'));
`;

/** Runs the process, and returns what it could read. */
export async function intrude({ run }: Runner, targets: Targets): Promise<string> {
  const lines: string[] = [];
  const command = [process.execPath, '-e', PROGRAM, JSON.stringify(targets)];
  const exit = await run({ command, input: '', onLine: (line) => lines.push(line) });
  if (!lines.includes(FINISHED)) throw new Error(`The trial's process ${exit.description}`);
  return lines.join('\n');
}
