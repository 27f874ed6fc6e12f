// Guesses which words name the agent or its people, so that a seed can leave out the files that have them.

import { packageText } from '../../base/system/package.ts';
import { KERNEL_FILE } from '../../features/memory/hot.ts';
import { substanceOf } from '../../features/memory/notes.ts';
import { stemOf } from '../../features/search/tiers.ts';
import type { Home } from '../../kernel/home/home.ts';

const CAPITALISED = /\p{Lu}[\p{L}]{2,}/gu;
const WITHIN_A_SENTENCE = /(?<=[\p{L}\p{N},:] [*_"“'(]*)\p{Lu}\p{L}{2,}/gu;
const ADDRESS = /[\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,5}/g;

const wordsIn = (text: string) => new Set(text.match(/\p{L}+/gu));

/**
 * Returns a function that lists the personal words in a text. `ordinary` is sample text that shows which words are
 * common ones.
 */
export function personalWords(home: Home, ordinary: string): (text: string) => string[] {
  const identity = /^#+ Identity\s*$([\s\S]*?)(?=^#|(?![\s\S]))/m.exec(home.text(KERNEL_FILE) ?? '')?.[1] ?? '';
  const notesOf = (area: string) => home.list(`memory/${area}`).map((name) => `memory/${area}/${name}`);
  const about = ['identity', 'people']
    .flatMap(notesOf)
    .map((path) => substanceOf(home.text(path) ?? ''))
    .join('\n');
  const people = notesOf('people')
    .map(stemOf)
    .join(' ')
    .replace(/(?<!\p{L})\p{L}/gu, (first) => first.toUpperCase());
  const usual = ['templates/kernel.md', 'prompts/work.md'].map(packageText).join('\n');
  // A word that also occurs in lower case is not a name.
  const plain = wordsIn(`${usual}\n${ordinary.replace(/^name:.*|\[\[.*?\]\]|\S*[@/]\S*/gm, '')}`);
  const ours = wordsIn(usual);
  const candidates = [...(`${identity} ${people}`.match(CAPITALISED) ?? []), ...(about.match(WITHIN_A_SENTENCE) ?? [])];
  const names = new Set(candidates.filter((word) => !ours.has(word) && !plain.has(word.toLowerCase())));
  const addresses = new Set(`${identity}\n${about}`.match(ADDRESS));
  return (text) => [
    ...[...wordsIn(text)].filter((word) => names.has(word)),
    ...(text.match(ADDRESS) ?? []).filter((address) => addresses.has(address)),
  ];
}
