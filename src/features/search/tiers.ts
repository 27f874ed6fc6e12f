import { zoneOf } from '../../kernel/gate/zones.ts';

export const TIERS = ['hot', 'warm', 'cool', 'cold'] as const;
export type Tier = (typeof TIERS)[number];

const HOT = ['MEMORY.md', 'principles.md', 'covenant.md', 'working.md'];

export function tierOf(path: string): Tier {
  if (HOT.includes(path)) return 'hot';
  if (!path.startsWith('memory/') || !/\.md$/i.test(path)) return 'cold';
  return path.indexOf('/', 'memory/'.length) < 0 ? 'warm' : 'cool';
}

/** Of a note, an area's index or a part of one. */
export function areaOf(path: string): string | undefined {
  return /^memory\/([^/]+?)(\/|(\.part-\w+)?\.md$)/.exec(path)?.[1];
}

/** A file's name without its folder or `.md`, which is how a link names it. */
export function stemOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1).replace(/\.md$/i, '');
}

/** What was written to be remembered outranks what only repeats or records it. */
export function weightOf(path: string): number {
  const tier = tierOf(path);
  if (tier !== 'cold') return { hot: 1, warm: 0.4, cool: 1.15 }[tier];
  if (/^(ledger|held|proposals)\//.test(path)) return 0.4;
  return path.startsWith('transcripts/') ? 0.8 : 1;
}

/** In a record, `[[` is more often a shell's than a link. */
export function mayLink(path: string): boolean {
  return tierOf(path) === 'cool' || (/\.md$/i.test(path) && zoneOf(path) !== 'record');
}
