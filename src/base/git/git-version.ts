import { Refusal } from '../text/refusal.ts';
import { oneLine } from '../text/text.ts';

/** Ubuntu 22.04's. Before 2.32 git also ignores the variables that give a wake its own git settings. */
const LEAST_MINOR = 34;
/** From this one on, git can be told to sync refs, and warns about the older setting for objects. */
const SYNCS_REFS_FROM = 36;

export interface GitAbilities {
  syncsRefs: boolean;
}

export const noGit = () => new Refusal('git was not found on PATH.', `Install git 2.${LEAST_MINOR} or later.`);

/** Takes what `git --version` printed, and refuses unless that git will do. */
export function abilitiesOf(said: string): GitAbilities {
  const [version, major, minor] = /(?<=git version )(\d+)\.(\d+)(\.\d+)?/.exec(said) ?? [];
  // On a Mac without the developer tools, `git` is a stub that says how to get them.
  if (!version) throw new Refusal(`git does not run: ${oneLine(said, 300)}`);
  const isFrom = (least: number) => Number(major) > 2 || (major === '2' && Number(minor) >= least);
  if (isFrom(LEAST_MINOR)) return { syncsRefs: isFrom(SYNCS_REFS_FROM) };
  throw new Refusal(
    `selfsame needs git 2.${LEAST_MINOR} or later, and the one on PATH is ${version}.`,
    'Get a newer one from https://git-scm.com/downloads.',
  );
}
