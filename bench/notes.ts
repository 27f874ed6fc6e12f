// Generated homes.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FILLERS } from '../src/features/search/english.ts';
import { bin, node } from './harness.ts';

export const AREAS = ['identity', 'people', 'walls', 'machinery', 'work', 'practice'];

let seed = 1;
/** The same seed gives the same words. */
export function reseed(value: number): void {
  seed = value;
}

export function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)] as T;

const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));
const WORDS = [
  ...FILLERS,
  ...Array.from({ length: 50_000 }, () => Array.from({ length: 2 + random() * 3 }, () => pick(SYLLABLES)).join('')),
];

/** Words by Zipf's law, as in prose: a few are everywhere, and most are rare. */
export const phrase = (length: number) =>
  Array.from({ length }, () => WORDS[Math.floor(WORDS.length ** random()) - 1]).join(' ');

export function fill(home: string, notes: number): void {
  node(bin, 'init', home, '--yes', '--engine', 'demo');
  for (const area of AREAS) mkdirSync(join(home, 'memory', area));
  for (let index = 0; index < notes; index++) {
    let text = `---\nname: note-${index}\ndescription: On ${phrase(10)}\n---\n\nSee [[note-${Math.floor(random() * notes)}]].`;
    while (text.length < 900) text += ` ${phrase(45)}.\n\n`;
    writeFileSync(join(home, 'memory', pick(AREAS), `note-${index}.md`), text);
  }
}
