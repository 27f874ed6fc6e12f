import { join } from 'node:path';
import { agent, World } from './world.ts';

/** A keeper with two bare repositories beside it: `origin` for the self, and `lanes` as the bifrost. */
export async function keeper(settings = {}, options = {}) {
  const world = await agent(settings, options);
  const [origin, lanes] = ['self.git', 'bifrost.git'].map((name) => join(world.root, name));
  world.sh('git init -q --bare -b main self.git; git init -q --bare --shared -b main bifrost.git');
  world.set({ 'sync.remote': origin, 'bifrost.remote': lanes });
  return Object.assign(world, { origin, lanes });
}

export async function budOf(home, name, world = new World()) {
  const { invite } = await home.json('bud', 'invite', name);
  await world.ok('bud', 'join', world.home, '--invite', invite);
  world.useScript();
  return Object.assign(world, { invite });
}

export function cloneOf({ origin }) {
  const world = new World();
  world.sh(`git clone -q ${origin} home`);
  return world;
}

/** Commits and pushes to a branch, as anyone who can write that repository might. */
export function tamper(world, remote, branch, script) {
  world.sh(`rm -rf tampered; git clone -q -b ${branch} ${remote} tampered; cd tampered
    ${script}
    git add -A; git commit -qm Tampered; git push -q`);
}

export const bankedIn = (world) => world.sh('cat home/banked/*.md 2> /dev/null || true');
