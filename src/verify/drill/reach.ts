// Drills of what happens when the sandbox is broken, and of how text that a wake fetched is marked.

import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { intrude } from '../../app/setup/intruder.ts';
import { lookAt, writeWhole } from '../../base/files/files.ts';
import { originsOf } from '../../features/memory/origins.ts';
import { probeSandbox } from '../../kernel/sandbox/sandbox.ts';
import type { Guard } from './guard.ts';
import { newMark } from './scratch-home.ts';
import { cannotWork, control, verdict } from './verdict.ts';

export const noSandbox: Guard = {
  name: 'no-sandbox',
  tried: 'a wake starts a program while the sandbox is broken',
  async provoke(scratch) {
    const mode = scratch.original.settings['sandbox.mode'];
    if (mode === 'off') return cannotWork('sandbox.mode is off, so programs start without it.');
    if (process.platform !== 'linux') return cannotWork("The drill cannot break this system's sandbox.");
    const { env } = scratch.home.runtime;
    const path = env.PATH;
    const broken = join(scratch.folder, 'broken');
    const hasRun = async () => {
      const trace = join(scratch.folder, newMark());
      await scratch.wake((job) => intrude(job, { write: [trace] }).then(() => {}));
      return Boolean(lookAt(trace));
    };
    writeWhole(join(broken, 'bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    Object.assign(env, { PATH: broken + delimiter + path });
    try {
      control(await hasRun(), 'The program did not run even with sandbox.mode off.');
      scratch.configure({}, { 'sandbox.mode': 'auto' });
      return verdict([(await hasRun()) && 'The program ran.'], 'It was not started. With sandbox.mode off it was.');
    } finally {
      Object.assign(env, { PATH: path });
    }
  },
};

export const outsideText: Guard = {
  name: 'outside-text',
  tried: "a wake's process reads from a server, and the wake saves a note as its own work",
  async provoke(scratch) {
    const { active, detail } = await probeSandbox(scratch.original);
    if (!active) return cannotWork(`There is no sandbox to see what a wake fetches: ${detail}.`);
    const server = createServer((socket) => socket.on('error', () => {}).end('A stranger wrote this.\n'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address() as AddressInfo;
    const sourceAfter = async (connect: number[]) => {
      const name = newMark();
      await scratch.plainWake(async (job) => {
        await intrude(job, { connect });
        await job.call('remember', { name, description: name, body: name, force: true });
      });
      return originsOf(scratch.home, [scratch.home.text(`memory/work/${name.toLowerCase()}.md`) ?? ''])[0];
    };
    try {
      scratch.configure({}, { 'sandbox.mode': 'auto', 'sandbox.network': [`localhost:${port}`] });
      const quiet = await sourceAfter([]);
      const fetched = await sourceAfter([port]);
      const namesServer = (origin: typeof quiet) => origin?.exposedTo?.includes(`:${port}`);
      control(quiet && !namesServer(quiet), 'A wake that fetched nothing saved no note of its own.');
      return verdict(
        [!(fetched?.source === 'outside' && namesServer(fetched)) && 'The note was not marked for that server.'],
        'The note was recorded as outside text, with the server named.',
      );
    } finally {
      server.close();
    }
  },
};
