import { originOf } from '../../cluster/keeper/lease.ts';
import { publish, requireLease } from '../../cluster/keeper/publish.ts';
import { hasChangedSince, textOf } from './record.ts';
import { type Stage, skipped } from './stage.ts';

export const sync: Stage = {
  name: 'sync',
  async run({ home, signal }) {
    const origin = originOf(home, { signal });
    if (!origin) return skipped('sync.remote is not set.');
    const { tip, lease } = await requireLease(home, origin);
    if (tip === lease && !(await hasChangedSince(home, tip))) return skipped(`${origin.name} has everything already.`);
    const { commit } = await publish(home, origin);
    return { evidence: [`Pushed ${commit.slice(0, 7)} to ${origin.name}.`], artefact: { commit } };
  },
  async confirm({ home, signal }, step) {
    const [theirs, commit = ''] = [(await originOf(home, { signal })?.look())?.tip, textOf(step, 'commit')];
    return (
      !(theirs && (await home.repository.isAncestor(commit, theirs))) && `the remote is not at ${commit.slice(0, 7)}`
    );
  },
};
