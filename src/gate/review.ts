import { fingerprint } from '../home/blob.ts';
import type { Home } from '../home/home.ts';
import { formatCount, overLimit, plural } from '../home/quantity.ts';
import type { Touched } from '../home/work-tree.ts';
import type { Desk } from './desk.ts';
import { badName, beyondAuthority, breaches, type Change, type Depth, type Rule } from './rules.ts';
import { isProposable } from './zones.ts';

/** Changes that may not land, for one reason. */
export interface Hold {
  /** The file, or the folder of several. */
  path: string;
  reason: string;
  files: Touched[];
  /** Its content may not enter git at all, even as a held change. */
  outside: boolean;
  /** A change to the self or a routine, which lacks nothing but the owner's word. */
  isProposal?: boolean;
}

export interface Verdict {
  /** Everything to clear from the desk afterwards. */
  touched: Touched[];
  passed: (Change & { file: Touched })[];
  held: Hold[];
}

/** More holds than this in one folder become one, so that the owner gets a list that can be read. */
const SEPARATE_HOLDS = 10;

function topFolder(path: string): string {
  return path.includes('/') ? path.slice(0, path.indexOf('/') + 1) : './';
}

function totalSize(files: Touched[]): number {
  return files.reduce((sum, file) => sum + file.size, 0);
}

/** Sets aside whole folders, biggest first, until the rest is within the limits. A stray build spoils nothing else. */
function withinBulk(files: Touched[], home: Home, held: Hold[]): Touched[] {
  const { 'limits.files': maxFiles, 'limits.wake': maxBytes } = home.settings;
  const tooMany = (some: Touched[]) => some.length > maxFiles;
  const folders = [...Map.groupBy(files, (file) => topFolder(file.path))];
  let rest = files;
  while (tooMany(rest) || totalSize(rest) > maxBytes) {
    const weigh = tooMany(rest) ? (some: Touched[]) => some.length : totalSize;
    const [path, group] = folders.sort(([, one], [, other]) => weigh(one) - weigh(other)).pop() ?? ['./', rest];
    const reason = tooMany(rest)
      ? `the wake changed ${plural(rest.length, 'file')}, over the limit of ${formatCount(maxFiles)} (limits.files)`
      : overLimit("the wake's work", totalSize(rest), maxBytes, 'limits.wake');
    held.push({ path, reason, files: group, outside: true });
    rest = folders.flatMap(([, kept]) => kept);
  }
  return rest;
}

/** Holds every deletion of a wake that deletes too much. A file whose content lands elsewhere was only moved. */
function withinLoss(passed: Verdict['passed'], home: Home, held: Hold[]): Verdict['passed'] {
  const limit = home.settings['limits.deletions'];
  const arriving = new Set(passed.map((change) => fingerprint(change.after)));
  const lost = new Set(passed.filter((change) => !change.after && !arriving.has(change.file.before)));
  if (lost.size <= limit) return passed;
  const reason = `the wake deleted ${plural(lost.size, 'file')}, over the limit of ${limit} (limits.deletions)`;
  for (const [path, changes] of Map.groupBy(lost, (change) => topFolder(change.path))) {
    held.push({ path, reason, files: changes.map((change) => change.file), outside: false });
  }
  return passed.filter((change) => !lost.has(change));
}

export function groupHolds(held: Hold[]): Hold[] {
  return [...Map.groupBy(held, (hold) => `${hold.outside} ${topFolder(hold.path)}`).values()].flatMap((holds) => {
    const [first] = holds;
    if (!first || holds.length <= SEPARATE_HOLDS || first.path === './') return holds;
    const files = holds.flatMap((hold) => hold.files);
    const reason = `${plural(files.length, 'file')}, such as ${first.path}: ${first.reason}`;
    return [{ ...first, path: topFolder(first.path), reason, files }];
  });
}

/** Decides, file by file, what may move from the desk to the home. It writes nothing to the home. */
export async function review(desk: Desk, home: Home, rules: Rule[], depth: Depth): Promise<Verdict> {
  const touched = await desk.scan();
  const secrets = home.secrets();
  const limit = home.settings['limits.file'];
  const held: Hold[] = [];
  const hold = (file: Touched, reason: string, outside: boolean) =>
    held.push({ path: file.path, reason, files: [file], outside });

  const readable: Touched[] = [];
  for (const file of touched) {
    if (file.kind === 'repository')
      hold(file, 'it has a .git of its own, and one repository cannot hold another', true);
    else if (file.size > limit) hold(file, overLimit('it', file.size, limit, 'limits.file'), true);
    else if (!file.before || desk.tree.read(file).changed) readable.push(file);
  }

  const files = withinBulk(readable, home, held);
  const befores = await home.repository.blobs(files.map((file) => file.before));
  const passed: Verdict['passed'] = [];
  for (const [index, file] of files.entries()) {
    const change = { path: file.path, before: befores[index], after: desk.tree.read(file).blob, file };
    if (!change.before && !change.after) continue;
    const inContent = change.after && secrets.describe(change.after.bytes);
    const unfit = inContent
      ? `it holds a secret: ${inContent}`
      : !file.before && (secrets.describe(file.path) ? 'its name holds a secret' : badName(file.path));
    const broken = breaches(rules, change, home);
    const reasons = [beyondAuthority(change, depth) ?? [], broken].flat();
    const isProposal = broken.length === 0 && isProposable(file.path);
    if (unfit) hold(file, unfit, true);
    else if (reasons.length > 0)
      held.push({ path: file.path, reason: reasons.join('; and '), files: [file], outside: false, isProposal });
    else passed.push(change);
  }
  return { touched, passed: withinLoss(passed, home, held), held };
}
