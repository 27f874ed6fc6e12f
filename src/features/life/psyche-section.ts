import { formatCount } from '../../base/text/quantity.ts';
import { byteLength, fence } from '../../base/text/text.ts';
import type { Content, Section } from '../../kernel/api/section.ts';
import type { Home } from '../../kernel/home/home.ts';
import { psycheNames, psychePath } from './psyche.ts';
import { currentLife, GENERATIONS, isLifeOn, todayOf } from './record.ts';

/**
 * The most bytes that one file gets in the briefing. What small files do not need goes to the large ones, in equal
 * parts.
 */
function fairShare(sizes: number[], budget: number): number {
  let left = budget;
  for (const [at, size] of sizes.toSorted((one, other) => one - other).entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return share;
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

/**
 * Shortens a text to its start and, since the newest is usually last, a larger part of its end. Cuts fall between lines
 * where they can.
 */
function abridge(path: string, text: string, room: number): { text: string; gap: string } {
  const bytes = Buffer.from(text);
  const loosely = (part: Buffer) => `${part}`.replace(/^\uFFFD+|\uFFFD+$/g, '');
  const start = loosely(bytes.subarray(0, room >> 2));
  const end = loosely(bytes.subarray(bytes.length - room + (room >> 2)));
  const head = start.slice(0, start.lastIndexOf('\n') + 1) || start;
  const tail = end.slice(end.indexOf('\n') + 1) || end;
  const lineAt = (offset: number) => text.slice(0, offset).split('\n').length;
  const gap = `lines ${lineAt(head.length)} to ${lineAt(text.length - tail.length - 1)} of ${path}`;
  const size = formatCount(bytes.length - byteLength(head + tail));
  return { text: `${fence(head)}\n\nLeft out here: ${size} bytes, in ${gap}.\n\n${fence(tail)}`, gap };
}

export function showPsyche(home: Home, heading: string, budget: number): Content {
  const secrets = home.secrets();
  const files = psycheNames(home)
    .map(psychePath)
    .map((path) => ({ path, text: secrets.redact(home.text(path) ?? '') }));
  const share = fairShare(
    files.map(({ text }) => byteLength(text)),
    budget,
  );
  const parts = files.map(({ path, text }) => {
    const shown =
      byteLength(text) > share ? abridge(path, text, share) : { text: text ? fence(text) : 'Empty.', gap: [] };
    return { ...shown, text: `## ${path}\n\n${shown.text}` };
  });
  return {
    text: [heading, ...parts.map(({ text }) => text)].join('\n\n'),
    leftOut: {
      names: parts.flatMap(({ gap }) => gap),
      why: 'The files are whole. Read those lines there, and read a file whole before you rewrite it.',
    },
  };
}

export const psycheSection: Section = {
  name: 'psyche',
  order: 5,
  required: false,
  build({ home, kind }) {
    if (!isLifeOn(home) || !['day', 'talk'].includes(kind.name)) return undefined;
    const life = currentLife(home);
    const age = kind.name === 'day' ? `, and today is day ${todayOf(life)}` : '';
    const ancestors =
      life.generation > 1 ? ` What is in ${GENERATIONS}/ is your inheritance, and not your memories.` : '';
    const heading = `# Your psyche\n\nYou are generation ${life.generation}${age}.${ancestors}`;
    return showPsyche(home, heading, home.settings['life.briefing']);
  },
};
