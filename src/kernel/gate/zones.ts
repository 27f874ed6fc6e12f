/** Who may write a path. */
export type Zone = 'owner' | 'engine' | 'self' | 'covenant' | 'record' | 'journal' | 'wake';

export const TOOL_INDEX = 'bin/INDEX.md';

const RECORDS = 'letters|inbox|outbox|tasks|bets|dreams|proposals|held|ledger|transcripts|generations';

/** Files and folders that an agent CLI obeys on sight, in whatever folder it finds them. */
export const INSTRUCTION_NAMES = [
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
];

/** The same, with those that git, a shell or an editor obeys. */
export const OBEYED_NAMES = [
  ...INSTRUCTION_NAMES,
  ...['.gitignore', '.gitattributes', '.gitmodules', '.envrc', '.vscode', '.obsidian'],
];

const instructions = new Set(INSTRUCTION_NAMES.map((name) => name.toLowerCase()));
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

export function isInstruction(path: string): boolean {
  return foldPath(path)
    .split('/')
    .some((name) => instructions.has(name));
}

/** A wake's change to one of these lacks nothing but a decision. */
export function isProposable(path: string): boolean {
  return ['self', 'covenant'].includes(zoneOf(path)) || /^routines\/[^/]+\.md$/.test(path);
}
