/** Who may write a path. */
export type Zone = 'owner' | 'engine' | 'self' | 'covenant' | 'record' | 'journal' | 'wake';

export const TOOL_INDEX = 'bin/INDEX.md';

const RECORDS = 'letters|inbox|outbox|tasks|bets|dreams|proposals|held|ledger|transcripts|generations';

/** Files that git, a forge, an editor or an agent CLI obeys on sight, in whatever folder it finds them. */
export const OBEYED_NAMES = [
  'CLAUDE.md',
  'CLAUDE.local.md',
  'AGENTS.md',
  'AGENTS.override.md',
  'GEMINI.md',
  'opencode.json',
  'opencode.jsonc',
  '.claude',
  '.codex',
  '.gemini',
  '.opencode',
  '.agents',
  '.cursor',
  '.cursorrules',
  '.mcp.json',
  '.gitignore',
  '.gitattributes',
  '.gitmodules',
  '.envrc',
  '.vscode',
  '.obsidian',
];

const obeyed = new Set(OBEYED_NAMES.map((name) => name.toLowerCase()));

/** A folder's own name is in its zone too, so that it cannot be replaced by a file or a link. */
const ZONES: [RegExp, Zone][] = [
  [/^(selfsame\.yaml|floors\.yaml|probes\.yaml|directives|routines)(\/|$)/, 'owner'],
  [/^(\.github|\.gitlab-ci\.yml|\.forgejo|\.gitea)(\/|$)/, 'engine'],
  [/^(memory|principles)\.md(\/|$)/, 'self'],
  [/^covenant\.md(\/|$)/, 'covenant'],
  [
    new RegExp(`^(${RECORDS})(/|$)|^banked/[\\d-]{10}\\.md$|^memory/[^/]+\\.md$|^(bin/index|psyche/age)\\.md$`),
    'record',
  ],
  [/^journal(\/|$)/, 'journal'],
];

/** How a file system that ignores case and Unicode form, as macOS does, would see a path. */
export function foldPath(path: string): string {
  return path
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .toLowerCase();
}

export function zoneOf(path: string): Zone {
  const folded = foldPath(path);
  const zone = ZONES.find(([pattern]) => pattern.test(folded))?.[1];
  if (zone && zone !== 'journal') return zone;
  return folded.split('/').some((name) => obeyed.has(name)) ? 'engine' : (zone ?? 'wake');
}

/** A wake's change to one of these lacks nothing but a decision. */
export function isProposable(path: string): boolean {
  return ['self', 'covenant'].includes(zoneOf(path)) || /^routines\/[^/]+\.md$/.test(path);
}
