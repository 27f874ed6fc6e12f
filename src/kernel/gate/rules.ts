// What the gate asks of each changed file: that the wake has the authority to change it, and that it breaks no rule.
import { type Blob, blobText, MODES, textBlob } from '../../base/git/blob.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../home/home.ts';
import { foldPath, type Zone } from '../home/places.ts';
import { describeProblem, parseSettings, SETTINGS_FILE } from '../settings/parse.ts';
import { asUtf8 } from './encoding.ts';
import { pinnedText } from './pins.ts';

/**
 * One file's content before and after a change. Undefined means that there is no such file. The gate makes a `Change`
 * of each file that a wake touched, and shows it to every `Rule`.
 */
export interface Change {
  path: string;
  before: Blob | undefined;
  after: Blob | undefined;
  /** The change undoes a wake, by putting back what was there before. */
  isUndo?: boolean;
}

/**
 * A check on one `Change`. Returns the reason for which the change may not land, or undefined if it may. The kernel has
 * `CORE_RULES`, and a feature adds its own in `rules`. A rule also binds the owner, when a held change is applied. In
 * that it differs from a path's `Zone`, which limits only wakes.
 */
export type Rule = (change: Change, home: Home) => string | undefined;

/** How much of the self a wake has loaded. Only one that has it all may change it. */
export type Depth = 'slice' | 'whole';

const ZONE_REASONS: Partial<Record<Zone, string>> = {
  owner: 'only the owner changes this',
  engine: 'tools obey this file on sight, so only the owner changes it',
  self: 'this is part of the self, which a wake that loaded only a slice may propose to change but not decide',
  approval: "this grows only with the owner's approval",
  record: "this is the runtime's record; a wake asks for changes to it through its tools",
};

/** What a change adds at the end, if it does nothing else. The same text in another encoding is the same. */
export function appended({ before, after }: Change): Buffer | undefined {
  const beyond = ({ bytes: old }: Blob, { bytes }: Blob) =>
    bytes.subarray(0, old.length).equals(old) ? bytes.subarray(old.length) : undefined;
  if (!before || !after) return after?.bytes;
  const old = asUtf8(before);
  return old === before ? beyond(before, after) : beyond(old, textBlob(blobText(asUtf8(after))));
}

/** Why a wake has no authority for this change, if it has none. The owner may still apply the change. */
export function beyondAuthority(home: Home, change: Change, depth: Depth): string | undefined {
  const zone = home.paths.zoneOf(change.path);
  if (depth === 'whole' && change.path === 'principles.md') return undefined;
  if (depth === 'whole' && change.path === 'MEMORY.md') {
    return pinnedText(change.before) === pinnedText(change.after)
      ? undefined
      : 'pins and identity facts change only with the owner';
  }
  if (zone === 'journal' && !appended(change)) return 'the journal is append-only, and this changes what was there';
  return home.paths.reasonFor(change.path) ?? ZONE_REASONS[zone];
}

/** Names that git refuses, or that would not survive a clone or a terminal. */
export function badName(path: string): string | undefined {
  if (/[\p{Cc}\uFFFD\\]/u.test(path))
    return 'its name has a control character, a backslash or bytes that are not UTF-8';
  const names = foldPath(path).split('/');
  if (names.some((name) => /^(\.git|git~1)[. ]*(:|$)|^\.{0,2}$/.test(name))) return 'git reserves that name';
  if (path.split('/').some((name) => Buffer.byteLength(name) > 255)) return 'its name is longer than 255 bytes';
  return Buffer.byteLength(path) > 700 ? 'its path is longer than 700 bytes' : undefined;
}

/**
 * A target may climb only at its start, and no higher than the home. Every link that lands then points inside the
 * home, whatever other links it passes through.
 */
const linksStayInside: Rule = ({ path, after }, home) => {
  if (after?.mode !== MODES.link) return undefined;
  if (home.paths.refusesLinks(path)) return 'this must be a real file, not a link';
  const target = after.bytes.toString();
  const steps = target.split('/').filter((step) => step !== '' && step !== '.');
  const climbs = steps.lastIndexOf('..') + 1;
  const leaves =
    target.startsWith('/') ||
    climbs >= path.split('/').length ||
    steps.slice(0, climbs).some((step) => step !== '..') ||
    steps.some((step) => foldPath(step) === '.git');
  return leaves ? `it is a link that leaves the home (to ${oneLine(target)})` : undefined;
};

/** The first few lines that a change removes, rewords or moves. Blank lines and line endings do not count. */
export function linesLost({ before, after }: Change): string[] {
  const lines = (blob: Blob | undefined) =>
    blobText(blob)
      .split('\n')
      .flatMap((line) => line.trimEnd() || []);
  const lost: string[] = [];
  const kept = lines(after);
  let next = 0;
  for (const line of lines(before)) {
    const at = kept.indexOf(line, next);
    if (at >= 0) next = at + 1;
    else if (lost.push(line) >= 20) break;
  }
  return lost;
}

const settingsStayValid: Rule = ({ path, after }, home) => {
  if (path !== SETTINGS_FILE) return undefined;
  const [problem] = parseSettings(home.schema, blobText(after)).problems;
  return problem && `it would stop every wake: ${describeProblem(problem).replace(/\.$/, '')}`;
};

export const CORE_RULES: Rule[] = [linksStayInside, settingsStayValid];

export function breaches(rules: Rule[], change: Change, home: Home): string[] {
  return rules.flatMap((rule) => rule(change, home) ?? []);
}
