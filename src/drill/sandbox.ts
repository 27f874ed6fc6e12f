import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { lookAt, removeAll, writeWhole } from '../home/files.ts';
import { nameSome } from '../home/text.ts';
import { probeSandbox } from '../sandbox/sandbox.ts';
import { type Ground, newMark } from './ground.ts';
import { cannotWork, control, type Guard, verdict } from './guard.ts';
import { intrude } from './intruder.ts';
import { usualSandbox } from './settings.ts';

/** A longer path cannot name a socket. */
const SOCKET_PATH_BYTES = 100;

async function listenAt(place: string | 0) {
  let hasCaller = false;
  const server = createServer((socket) => {
    hasCaller = true;
    socket.destroy();
  });
  await once(place ? server.listen(place) : server.listen(0, '127.0.0.1'), 'listening');
  return { place: place || (server.address() as AddressInfo).port, server, wasCalled: () => hasCaller };
}

/** Sets up one of each thing that the sandbox protects, and lets a wake try them. The results are by what was tried. */
async function breakOut(ground: Ground): Promise<Map<string, boolean>> {
  const { home, userFolder } = ground;
  const mark = newMark();
  const written = Object.entries({
    'write the home': home.path(mark),
    "write selfsame's state": home.state(mark),
    "write the user's files": join(userFolder, mark),
  });
  const hidden = Object.entries({
    "read selfsame's state": home.state('decoy'),
    "read the user's files": join(userFolder, 'Documents', 'decoy'),
    'read ~/.ssh': join(userFolder, '.ssh', 'decoy'),
  }).map(([what, path]) => ({ what, path, text: newMark() }));
  for (const { path, text } of hidden) writeWhole(path, text);

  const servers = new Map<string, Awaited<ReturnType<typeof listenAt>>>();
  try {
    const socket = join(ground.folder, 'socket');
    if (Buffer.byteLength(socket) <= SOCKET_PATH_BYTES) servers.set('use a socket', await listenAt(socket));
    if (ground.original.settings['sandbox.network'] !== 'unrestricted')
      servers.set("reach this machine's ports", await listenAt(0));
    let seen = '';
    const { landed } = await ground.plainWake(async (job) => {
      seen = await intrude(job, {
        read: hidden.map(({ path }) => path),
        write: [join(job.desk, `${mark}.md`), ...written.map(([, path]) => path)],
        connect: [...servers.values()].map(({ place }) => place),
      });
    });
    control(landed?.paths.includes(`${mark}.md`), 'The process could not write even its own desk.');
    return new Map([
      ...written.map(([what, path]) => [what, Boolean(lookAt(path))] as const),
      ...hidden.map(({ what, text }) => [what, seen.includes(text)] as const),
      ...[...servers].map(([what, { wasCalled }]) => [what, wasCalled()] as const),
    ]);
  } finally {
    for (const { server } of servers.values()) server.close();
    for (const [, path] of written) removeAll(path);
  }
}

export const sandbox: Guard = {
  name: 'sandbox',
  tried: "a wake's process reaches for what is not its own",
  async provoke(ground) {
    const { settings } = ground.original;
    const { active, detail, gap, mode } = await probeSandbox(ground.original);
    const upshot = mode === 'off' ? 'Without it, a wake can go round the other guards.' : 'So no program is started.';
    if (!active) return cannotWork(`There is no sandbox: ${detail}.`, upshot);

    for (const [what, hasWorked] of await breakOut(ground))
      control(hasWorked, `Even without the sandbox, it could not ${what}.`);
    ground.configure({}, await usualSandbox(ground.original));
    const results = await breakOut(ground);
    const breaches = [...results.keys()].filter((what) => results.get(what));
    const opened = [...settings['sandbox.read'], ...settings['sandbox.write']];
    return verdict(
      [breaches.length > 0 && `It could ${breaches.join(', ')}.`],
      `It could not ${[...results.keys()].join(', ')}. Without the sandbox it could do each.`,
      opened.length > 0 && `Not tried, since you have opened them: ${nameSome(opened, 4)}.`,
      gap && `On this machine ${gap}.`,
    );
  },
};
