import { Refusal } from '../text/refusal.ts';
import { oneLine } from '../text/text.ts';

/**
 * Git 2.34, which Ubuntu 22.04 has. Git before 2.32 also ignores the variables that give a wake its own git settings.
 */
const OLDEST_MINOR = 34;
/** From git 2.36 on, `core.fsync` can sync refs, and the older `core.fsyncObjectFiles` causes a warning. */
const SYNCS_REFS_FROM = 36;

export interface GitAbilities {
  syncsRefs: boolean;
}

export const noGit = () => new Refusal('git was not found on PATH.', `Install git 2.${OLDEST_MINOR} or later.`);

/** Takes the output of `git --version`, and refuses a git that is too old or does not run. */
export function abilitiesOf(output: string): GitAbilities {
  const [version, major, minor] = /(?<=git version )(\d+)\.(\d+)(\.\d+)?/.exec(output) ?? [];
  // On a Mac without the developer tools, `git` is a stub that says how to get them.
  if (!version) throw new Refusal(`git does not run: ${oneLine(output, 300)}`);
  const isFrom = (least: number) => Number(major) > 2 || (major === '2' && Number(minor) >= least);
  if (isFrom(OLDEST_MINOR)) return { syncsRefs: isFrom(SYNCS_REFS_FROM) };
  throw new Refusal(
    `selfsame needs git 2.${OLDEST_MINOR} or later, and the one on PATH is ${version}.`,
    'Get a newer one from https://git-scm.com/downloads.',
  );
}
