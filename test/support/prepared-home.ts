// Most tests begin with the same `init`. Copying what it made costs a fraction of running it again.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { homeTree } from '../../src/base/git/work-tree.ts';
import { systemRuntime } from '../../src/features.ts';
import { Home } from '../../src/kernel/home/home.ts';
import { bindState } from '../../src/kernel/home/state-folder.ts';

/** The prepared homes that no world is using. Each has a key and an id of its own, so two agents never share them. */
const free = [];

/** The folders and files of a world's home and user, parents first. */
function pack({ root, home, env }) {
  const below = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return [home, ...below(home), ...below(env.HOME)].sort().map((path) => {
    const stats = statSync(path);
    return { path: relative(root, path), mode: stats.mode & 0o777, bytes: stats.isFile() && readFileSync(path) };
  });
}

async function unpack(world, entries) {
  for (const { path, mode, bytes } of entries) {
    if (bytes) writeFileSync(join(world.root, path), bytes, { mode });
    else mkdirSync(join(world.root, path), { mode });
  }
  // As `init` leaves them: the state folder knows this very copy, and the index has these files' time stamps.
  writeFileSync(world.state('home'), world.home);
  const { repository, runtime } = Home.find(world.home, { ...systemRuntime, env: world.env });
  bindState(repository, runtime);
  await homeTree(repository).refresh();
}

/** Gives a new world the home that `init` makes, which is called only if no prepared one is free. */
export async function prepareHome(world, init) {
  let entries = free.pop();
  if (entries) await unpack(world, entries);
  else {
    await init();
    entries = pack(world);
  }
  world.atEnd(() => void free.push(entries));
}
