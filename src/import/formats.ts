import { basename, dirname, posix } from 'node:path';
import { readDocument } from '../home/document.ts';
import { isMapping } from '../home/setting-records.ts';
import { tidy } from '../home/text.ts';
import { FIRST_AREAS } from '../memory/notes.ts';
import { dailyOr, entriesOf, entry, type Piece, wholeFile } from './pieces.ts';
import type { Source, SourceFile } from './source.ts';

export const FORMAT_NAMES = ['hermes', 'openclaw', 'letta', 'claude', 'folder'] as const;

export interface Format {
  title: string;
  /** By the names in the folder alone, so that nothing is opened before it is known what must not be. */
  isAt(source: Source): boolean;
  objection?(path: string): string | undefined;
  pieces(file: SourceFile, source: Source, all: SourceFile[]): Piece[];
}

const SKILLS = 'a skill is not memory; `selfsame tool add FOLDER` gives the agent one';

/** The area that a path's top folder suggests. */
function areaFor(path: string): string {
  const top = path.includes('/') ? path.slice(0, path.indexOf('/')).toLowerCase() : '';
  return top && Object.hasOwn(FIRST_AREAS, top) ? top : top || 'work';
}

function facts(file: SourceFile, area: string, keep: (text: string) => boolean = () => true): Piece[] {
  return entriesOf(file)
    .filter(({ text }) => keep(text))
    .map(({ text, topic }) => entry(file, area, text, { topic }));
}

/** An index is generated here, so of another's only what is more than a pointer to one of its files is kept. */
function beyondIndex(file: SourceFile, source: Source, all: SourceFile[]): Piece[] {
  const pointsAtFile = (text: string) => {
    const target = /^[-*] +(?:\*\*)?\[[^\]]*\]\(([^)]+)\)[^\n]*$/.exec(text)?.[1];
    const path = target && posix.join(posix.dirname(file.path), target);
    return Boolean(path && (source.has(path) || all.some((each) => each.path === path)));
  };
  const pieces = facts(file, areaFor(file.path), (text) => !pointsAtFile(text));
  if (pieces.length === 0) source.skip(file.path, 'it is only an index, and those are generated here');
  return pieces;
}

const hermes: Format = {
  title: 'Hermes memory',
  isAt: (source) =>
    source.has('memories/MEMORY.md') ||
    source.has('memories/USER.md') ||
    (basename(source.root) === 'memories' && (source.has('USER.md') || source.has('MEMORY.md'))),
  objection: (path) =>
    /^(memories\/(.*\.md)?|(SOUL|MEMORY|USER)\.md)$/.test(path)
      ? undefined
      : path === 'skills/'
        ? SKILLS
        : "it is Hermes's own, and not memory",
  pieces(file) {
    if (file.path === 'SOUL.md') return [wholeFile(file, 'identity', 'kernel')];
    const texts = file.text
      .split(/^[ \t]*§[ \t]*$/m)
      .map(tidy)
      .filter(Boolean);
    return texts.map((text) => entry(file, file.path.endsWith('USER.md') ? 'people' : 'work', text));
  },
};

const OPENCLAW_FILES = ['SOUL.md', 'IDENTITY.md', 'USER.md', 'AGENTS.md', 'TOOLS.md', 'HEARTBEAT.md', 'BOOTSTRAP.md'];
/** A label with nothing after it, or only a hint in italic brackets, as the template leaves it. */
const PLACEHOLDER = /^[-*] +\*\*[^*\n]+\*\*:?[ \t]*(\n?[ \t]*[_*]\([^\n]*\)[_*][ \t]*)?(\n(?![ \t]+\S)|(?![\s\S]))/gm;
const DREAMED = /^## (Light|REM) Sleep\b[\s\S]*?(?=^#{1,2} (?!(Light|REM) Sleep)|(?![\s\S]))/gm;

function openClawUser(file: SourceFile): Piece[] {
  const isPast = (text: string) => /<!--[^>]*status:\s*superseded/.test(text);
  const past = entriesOf(file)
    .map(({ text }) => text)
    .filter(isPast);
  const current = wholeFile(file, 'people', file.path === 'USER.md' ? 'kernel' : 'note');
  const title = file.path === 'USER.md' ? 'user' : `user-${basename(dirname(file.path))}`;
  const body = tidy(past.reduce((text, old) => text.replace(old, ''), current.body).replace(PLACEHOLDER, ''));
  const fields = { description: 'What used to be true of this person, and is no longer', successor: file.path };
  const former = {
    ...current,
    key: `${file.path}#past`,
    into: 'note' as const,
    title: `${title}-formerly`,
    fields,
    body: past.join('\n\n'),
  };
  return [{ ...current, title, body }, ...(past.length > 0 ? [former] : [])];
}

const openclaw: Format = {
  title: 'an OpenClaw workspace',
  isAt: (source) => {
    const found = OPENCLAW_FILES.filter((name) => source.has(name));
    return (
      found.includes('SOUL.md') ||
      (found.includes('IDENTITY.md') && found.length > 1) ||
      (found.length > 0 && source.has('memory') && source.has('MEMORY.md'))
    );
  },
  objection(path) {
    if (/^(dreams\.md|memory\/(dreaming|\.dreams)\/)$/i.test(path)) return 'dreams are generated, and are not facts';
    if (path === 'BOOTSTRAP.md') return 'it is a ritual for the first run';
    return path === 'skills/' ? SKILLS : undefined;
  },
  pieces(file, source) {
    const { path } = file;
    if (path === 'SOUL.md' || path === 'IDENTITY.md') {
      const piece = wholeFile(file, 'identity', 'kernel');
      return [{ ...piece, body: tidy(piece.body.replace(PLACEHOLDER, '')) }];
    }
    if (/^(users\/[^/]+\/)?USER\.md$/.test(path)) return openClawUser(file);
    if (/^memory\.md$/i.test(path)) return facts(file, 'work');
    if (/^(AGENTS|HEARTBEAT|BOOT|TOOLS)\.md$/.test(path))
      return [wholeFile(file, path === 'TOOLS.md' ? 'machinery' : 'practice')];
    const text = file.text.replace(DREAMED, '');
    if (text !== file.text) source.skip(path, 'its Light Sleep and REM Sleep parts are generated; the rest is taken');
    return [dailyOr({ ...file, text }, path.startsWith('memory/') ? 'work' : areaFor(path))];
  },
};

const letta: Format = {
  title: 'Letta MemFS',
  isAt: (source) =>
    [
      '.memfs.config.json',
      'system/persona.md',
      'system/human.md',
      'system/persona',
      'system/human',
      'memory/system',
    ].some((path) => source.has(path)) ||
    (source.has('MEMORY.md') && (source.has('persona.md') || source.has('human.md'))) ||
    source.root.includes('/.letta/'),
  objection: (path) => (/^(memory\/)?skills\/$/.test(path) ? SKILLS : undefined),
  pieces(file, source, all) {
    const path = file.path.replace(/^memory\//, '');
    if (/(^|\/)MEMORY\.md$/.test(path)) return beyondIndex(file, source, all);
    const isAlwaysLoaded = source.has('MEMORY.md') ? !path.includes('/') : path.startsWith('system/');
    if (!isAlwaysLoaded) return [wholeFile(file, areaFor(path))];
    return [wholeFile(file, /persona/.test(path) ? 'identity' : /human/.test(path) ? 'people' : 'work', 'kernel')];
  },
};

const CLAUDE_AREAS = new Map(
  Object.entries({ user: 'people', feedback: 'practice', project: 'work', reference: 'machinery' }),
);

const claude: Format = {
  title: "Claude Code's auto-memory",
  isAt: (source) => source.has('MEMORY.md') || /\/projects\/[^/]+\/memory$/.test(source.root),
  pieces(file, source, all) {
    if (file.path === 'MEMORY.md') return beyondIndex(file, source, all);
    const { type, metadata } = readDocument(file.text).fields;
    const piece = dailyOr(
      file,
      CLAUDE_AREAS.get(String(type ?? (isMapping(metadata) && metadata.type))) ?? areaFor(file.path),
    );
    // The index's line may say more than the file does, or be its only description.
    const line = all
      .find(({ path }) => path === 'MEMORY.md')
      ?.text.split('\n')
      .find((each) => each.includes(`](${file.path})`));
    const hook =
      line?.slice(line.indexOf(`](${file.path})`) + file.path.length + 3).replace(/^[\s*:—–-]+/, '') || undefined;
    const { description = hook } = piece.fields;
    return [{ ...piece, fields: { ...piece.fields, description, summary: hook === description ? undefined : hook } }];
  },
};

const folder: Format = {
  title: 'a folder of Markdown',
  isAt: () => true,
  pieces: (file) => [dailyOr(file, areaFor(file.path))],
};

export const FORMATS: Record<(typeof FORMAT_NAMES)[number], Format> = { hermes, openclaw, letta, claude, folder };

export function recognise(source: Source): (typeof FORMAT_NAMES)[number] {
  if (source.has('.obsidian') && !openclaw.isAt(source)) return 'folder';
  return FORMAT_NAMES.find((name) => FORMATS[name].isAt(source)) ?? 'folder';
}
