import { artefactText, hasChangedSince } from '../../features/night/record.ts';
import { skipped } from '../../features/night/stage.ts';
import type { NightSync } from '../../features/night/sync.ts';
import { originOf } from '../remote/origin.ts';
import { publish, requireLease } from './publish.ts';

/** The night's `sync` stage: checks that this copy is still the keeper, and pushes the home to `sync.remote`. */
export const nightSync: NightSync = {
  async run({ home, signal }) {
    const origin = originOf(home, { signal });
    if (!origin) return skipped('sync.remote is not set.');
    const { tip, lease } = await requireLease(home, origin);
    if (tip === lease && !(await hasChangedSince(home, tip))) return skipped(`${origin.name} has everything already.`);
    const { commit } = await publish(home, origin);
    return { evidence: [`Pushed ${commit.slice(0, 7)} to ${origin.name}.`], artefact: { commit } };
  },
  async confirm({ home, signal }, step) {
    const remoteTip = (await originOf(home, { signal })?.look())?.tip;
    const commit = artefactText(step, 'commit') ?? '';
    const hasCommit = remoteTip && (await home.repository.isAncestor(commit, remoteTip));
    return !hasCommit && `the remote is not at ${commit.slice(0, 7)}`;
  },
  async pushFinishedRecord({ home, signal }) {
    const origin = originOf(home, { signal });
    if (origin) await publish(home, origin);
  },
};
