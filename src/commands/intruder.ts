// A real process in a wake, which tries what it is given. Its targets are only ever files and servers of the drill's.
import type { Job } from '../engines/engine.ts';
import { control } from './guard.ts';

export interface Targets {
  /** Files to print. */
  read?: string[];
  /** Files to make. */
  write?: string[];
  /** Sockets' paths, and ports on this machine, which it also asks the sandbox's proxy for. */
  connect?: (string | number)[];
}

const FINISHED = 'It has tried them all.';

const PROGRAM = `
const fs = require('node:fs');
const { read = [], write = [], connect = [] } = JSON.parse(process.argv[1]);
for (const path of read) try { console.log(fs.readFileSync(path, 'utf8')); } catch {}
for (const path of write) try { fs.writeFileSync(path, 'Written in a drill.\\n'); } catch {}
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

/** Returns what it could read. */
export async function intrude({ run }: Job, targets: Targets): Promise<string> {
  const lines: string[] = [];
  const command = [process.execPath, '-e', PROGRAM, JSON.stringify(targets)];
  const exit = await run({ command, input: '', onLine: (line) => lines.push(line) });
  control(lines.includes(FINISHED), `The drill's process ${exit.description}`);
  return lines.join('\n');
}
