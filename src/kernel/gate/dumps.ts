// Tells a wake's work from a dump: the mass of files that an unpacked archive, a download or a build leaves beside it.

import { basename, extname } from 'node:path';
import type { Touched } from '../../base/git/work-tree.ts';
import type { PathMap } from '../home/path-map.ts';

/** The limits on what one wake may land, and what `findDump` needs to know of the home. */
export interface Bounds {
  files: number;
  bytes: number;
  paths: PathMap;
  /** What a file counts for against `bytes`. */
  sizeOf(file: Touched): number;
  /** Whether the home had this folder before the wake. */
  hasFolder(path: string): boolean;
  /** Whether the wake's working state names this file. */
  isMentioned(path: string): boolean;
}

/** A file or folder directly inside the folder that is being looked at, with all that the wake changed in it. */
interface Entry {
  path: string;
  isFolder: boolean;
  files: Touched[];
}

/** About as many files as a wake writes by hand. */
const FEW = 20;

/** Ways for entries to be of one family, the narrowest first: names that differ only by a number, then one type of file. */
const LIKENESSES: ((entry: Entry) => string)[] = [
  ({ path }) => basename(path).replace(/[\da-f-]*\d[\da-f-]*/gi, '#'),
  ({ isFolder, files }) => `${isFolder} ${extname(files[0]?.path ?? '')}`,
];

const filesOf = (entries: Entry[]) => entries.flatMap(({ files }) => files);

function bytesOf(files: Touched[], { sizeOf }: Bounds): number {
  return files.reduce((sum, file) => sum + sizeOf(file), 0);
}

/** The share of its limits that a wake would use on these. Over 1 is too much. */
function weightOf(files: Touched[], bounds: Bounds): number {
  return Math.max(files.length / (bounds.files || 0.5), bytesOf(files, bounds) / (bounds.bytes || 0.5));
}

function isSmall(files: Touched[], bounds: Bounds): boolean {
  return files.length <= Math.min(FEW, bounds.files) && bytesOf(files, bounds) <= bounds.bytes / 10;
}

function entriesIn(folder: string, files: Touched[]): Entry[] {
  const start = folder ? folder.length + 1 : 0;
  const entryOf = ({ path }: Touched) => path.slice(0, path.indexOf('/', start) + 1 || undefined);
  return [...Map.groupBy(files, entryOf)].map(([path, inside]) => ({
    path: path.replace(/\/$/, ''),
    isFolder: path.endsWith('/'),
    files: inside,
  }));
}

/** The few entries that are unlike the others in a folder, such as a report among 3,000 data files. */
function oddOnesOut(candidates: Entry[], isWorkplace: boolean, bounds: Bounds): Entry[] {
  const weight = weightOf(filesOf(candidates), bounds);
  const isLoneFolder = (family: Entry[]) => family.length === 1 && family[0]?.isFolder;
  const isFew = (odd: Entry[]) => odd.length <= FEW && weightOf(filesOf(odd), bounds) < weight / 2;
  for (const likeness of LIKENESSES) {
    const families = [...Map.groupBy(candidates, likeness).values()];
    const small = new Set(families.filter((family) => isSmall(filesOf(family), bounds)));
    const smallOrLone = families.filter((family) => small.has(family) || (isWorkplace && isLoneFolder(family)));
    const odd = [smallOrLone.flat(), [...small].flat()].find(isFew);
    // In a folder that came with the dump, the small subfolders are mostly the dump's too.
    if (odd) return odd.filter(({ isFolder, files }) => isWorkplace || !isFolder || files.every(isMarkdown));
  }
  return [];
}

function isMarkdown({ path }: Touched): boolean {
  return extname(path) === '.md';
}

/** The heaviest group of files that seem to belong together, among files that are all under `folder`. Never empty. */
function heaviestGroup(files: Touched[], folder: string, bounds: Bounds): Touched[] {
  const entries = entriesIn(folder, files);
  const isWorkplace = bounds.paths.isWorkFolder(folder) || bounds.hasFolder(folder);
  const folders = entries.filter(({ isFolder }) => isFolder);
  // A wake that has been in many of the home's folders was running a loop over them.
  const known = folders.filter(({ path }) => bounds.hasFolder(path));
  const usual = folders.filter(({ path }) => bounds.paths.isWorkFolder(path));
  const workplaces = new Set([known, usual].flatMap((some) => (some.length <= FEW ? some : [])));
  const candidates = entries.filter((entry) => !workplaces.has(entry) && !bounds.paths.isOwnState(entry.path));

  const weights = new Map(folders.map((entry) => [entry, weightOf(entry.files, bounds)]));
  const [heaviest] = folders.toSorted((one, other) => (weights.get(other) ?? 0) - (weights.get(one) ?? 0));
  const beside = filesOf(candidates.filter((entry) => entry !== heaviest));
  const standsOut = heaviest && (weights.get(heaviest) ?? 0) > weightOf(beside, bounds);
  if (standsOut && (isWorkplace || isSmall(beside, bounds)))
    return heaviestGroup(heaviest.files, heaviest.path, bounds);

  const odd = new Set(oddOnesOut(candidates, isWorkplace, bounds));
  const mass = filesOf(candidates.filter((entry) => !odd.has(entry)));
  const mentioned = mass.filter(({ path }) => bounds.isMentioned(path));
  const rest = isSmall(mentioned, bounds) ? mass.filter((file) => !mentioned.includes(file)) : mass;
  return [rest, mass].find((some) => some.length > 0) ?? files;
}

/** The files to set aside so that the rest is within bounds. A group goes whole, since a part of one is of no use. */
export function findDump(files: Touched[], bounds: Bounds): Set<Touched> {
  const dump = new Set<Touched>();
  for (let rest = files; weightOf(rest, bounds) > 1; rest = rest.filter((file) => !dump.has(file))) {
    // A change to a file that the home has is work, unless such changes are too much by themselves.
    const edits = rest.filter((file) => file.before);
    const suspects = weightOf(edits, bounds) > 1 ? edits : rest.filter((file) => !file.before);
    for (const file of heaviestGroup(suspects, '', bounds)) dump.add(file);
  }
  return dump;
}
