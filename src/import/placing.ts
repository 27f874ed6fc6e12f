import { posix } from 'node:path';
import { zoneOf } from '../gate/zones.ts';
import { writeDocument } from '../home/document.ts';
import { clip, oneLine } from '../home/text.ts';
import { canHaveIndex } from '../memory/indexes.ts';
import { notePath } from '../memory/notes.ts';
import { changeLinks, keyOf } from '../search/links.ts';
import { dateIn, splitPassages } from '../search/passages.ts';
import { DESCRIPTION_LENGTH, openingWords, SUCCESSOR_FIELD } from '../search/reading.ts';
import { stemOf } from '../search/tiers.ts';
import { type Piece, titleOf } from './pieces.ts';

/** Short enough in bytes for any script, with room for a number after it. */
function slug(text: string, fallback: string): string {
  const name = text
    .toLowerCase()
    .normalize('NFC')
    .replace(/[^\p{L}\p{N}\p{M}_+]+/gu, '-');
  const short = Buffer.from(name)
    .subarray(0, 70)
    .toString()
    .replace(/\uFFFD+$/, '');
  return short.replace(/^[_+-]+|-+$/g, '') || fallback;
}

/** The paths that a piece could have, in order of preference. */
export function* pathsFor({ into, area, title, file }: Piece, format: string): Generator<string> {
  const name = slug(title, 'note');
  const folder = [slug(area, 'work').replaceAll('+', '-'), 'work'].find(
    (each) => canHaveIndex(each) && zoneOf(notePath(each, 'a')) === 'wake',
  );
  const stems =
    into === 'journal'
      ? [`${name}-${format}`]
      : [name, `${slug(posix.basename(posix.dirname(file.path)), format)}-${name}`];
  for (let count = 1; ; count++) {
    for (const stem of count === 1 ? stems : [`${stems[0]}-${count}`]) {
      const path = into === 'journal' ? `journal/${stem}.md` : notePath(folder as string, stem);
      // A note named AGENTS.md or CLAUDE.md would be obeyed.
      if (zoneOf(path) !== 'engine') yield path;
    }
  }
}

/** Points a piece's links at the names that their targets have here. `placed` maps the source's paths to the home's. */
export function linkMender(placed: Map<string, string>): (piece: Piece) => string {
  const byKey = Map.groupBy(placed.keys(), (path) => keyOf(titleOf(path)));
  return ({ body, file }) => {
    const here = posix.dirname(file.path);
    const wiki = changeLinks(body, (target, rest) => {
      const bare = target.replace(/\.md$/i, '').toLowerCase();
      const known = byKey.get(keyOf(target)) ?? [];
      const isAt = (path: string, place: string) => path.replace(/\.\w+$/, '').toLowerCase() === place.toLowerCase();
      const path =
        known.find((each) => isAt(each, posix.join(here, bare))) ??
        known.find((each) => isAt(each, bare)) ??
        known.find((each) => each.toLowerCase().includes(`/${bare}.`)) ??
        known[0];
      const name = path && stemOf(placed.get(path) as string);
      return name && (keyOf(name) !== keyOf(target) || target.includes('/')) ? `[[${name}${rest}]]` : undefined;
    });
    return wiki.replace(
      /(?<!!)\[([^[\]\n|]{0,200})\]\(<?([^()\n#:<>]{1,300}\.md)>?(#[^)\n]{0,200})?\)/g,
      (whole, label: string, target: string, heading = '') => {
        const path = placed.get(posix.join(here, target.replaceAll('%20', ' ')));
        return path ? `[[${stemOf(path)}${heading}${label ? `|${label}` : ''}]]` : whole;
      },
    );
  };
}

export function renderNote({ fields, file }: Piece, path: string, body: string, placed: Map<string, string>): string {
  const { description: given, successor, ...others } = fields;
  const whole = oneLine(
    String(given ?? '') || openingWords(splitPassages(body.split('\n', 40), 0, null, true)),
    Number.POSITIVE_INFINITY,
  );
  const description = clip(whole, DESCRIPTION_LENGTH) || stemOf(path);
  const heir = placed.get(String(successor));
  const isDated = ['updated', 'date', 'created'].some((name) => dateIn(String(others[name])));
  const all = {
    name: stemOf(path),
    description,
    ...others,
    ...(given && whole !== description ? { full_description: whole } : {}),
    ...(!isDated && { date: file.date }),
    ...(heir?.startsWith('memory/') ? { [SUCCESSOR_FIELD]: `[[${stemOf(heir)}]]` } : {}),
  };
  return writeDocument(all, body);
}

/** A part of the kernel's Identity, so that from here on it changes only with the owner. */
export function renderKernelPart({ file }: Piece, body: string): string {
  return `### From ${oneLine(file.path)}\n\n${body.replace(/^ {0,3}#{1,3}(?=\s)/gm, '####')}\n\n`;
}

export function withKernelPart(kernel: string, part: string): string {
  const identity = /^## +Identity\b.*\n(?:(?!#{1,2} ).*\n)*/im.exec(kernel.endsWith('\n') ? kernel : `${kernel}\n`);
  if (!identity) return `${kernel.trimEnd()}\n\n## Identity\n\n${part}`;
  const end = identity.index + identity[0].length;
  return `${kernel.slice(0, end).trimEnd()}\n\n${part}${kernel.slice(end)}`;
}
