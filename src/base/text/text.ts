// Decodes, shortens, quotes and lays out plain text.

import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import { distance } from 'fastest-levenshtein';

function encodings(): typeof import('@exodus/bytes/encoding-lite.js') {
  return createRequire(import.meta.url)('@exodus/bytes/encoding-lite.js');
}

/**
 * Text as editors save it: UTF-8 with or without a byte order mark, UTF-16 with one, Windows-1252, any line ending.
 * Node's validator chooses between the two that have no mark, since detectors that guess misread short UTF-8.
 * The library for the other encodings is slow to load, so UTF-8 is left to Node.
 */
export function decodeText(bytes: Buffer): string {
  const text = isUtf8(bytes) ? new TextDecoder().decode(bytes) : encodings().legacyHookDecode(bytes, 'windows-1252');
  return text.replace(/\r\n?/g, '\n');
}

/** Drops blank lines around a text and keeps the first line's indent. */
export function tidy(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*\n/, '')
    .trimEnd();
}

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

/** At most `max` characters, and visibly cut when there were more. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).toWellFormed()}…`;
}

/** Like `clip`, but keeps both ends. In a shell command, the step that matters is often the last. */
export function clipMiddle(text: string, max: number): string {
  const half = Math.floor((max - 3) / 2);
  return text.length <= max ? text : `${text.slice(0, half)} … ${text.slice(-half)}`.toWellFormed();
}

export function oneLine(text: string, max = 100): string {
  return clip(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), max);
}

/** The first few names, and how many follow. */
export function nameSome(names: string[], most: number): string {
  const rest = names.length - most;
  return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** A Markdown fence that nothing inside it can close, so that quoted text cannot pose as the text around it. */
export function fence(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const mark = '`'.repeat(longest + 1);
  return `${mark}\n${text}${text.endsWith('\n') ? '' : '\n'}${mark}`;
}

/**
 * The choice that `given` is most likely a typo of. Among equally near choices the one with the same letters wins, so
 * that `mxa` finds `max` and not `min`.
 */
export function nearest(given: string, choices: readonly string[]): string {
  const word = given.slice(0, 200);
  const letters = (text: string) => [...text].sort().join('');
  const score = (choice: string) => distance(word, choice) + distance(letters(word), letters(choice)) / 2;
  return choices.toSorted((one, other) => score(one) - score(other))[0] ?? '';
}

export function isNear(word: string, other: string): boolean {
  return distance(word.slice(0, 200), other) <= 2;
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Aligned columns, for a terminal. */
export function columns(rows: string[][]): string {
  const width = (index: number) => rows.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), 0);
  const widths = (rows[0] ?? []).map((_, index) => width(index));
  const line = (row: string[]) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

/**
 * Returns a function that takes the share done, from 0 to 1, and redraws the bar at each 5%. An empty line at the end
 * clears the bar.
 */
export function progressBar(label: string, show: ((line: string) => void) | undefined): (share: number) => void {
  let shown = -1;
  return (share) => {
    const steps = Math.floor(20 * Math.min(1, share || 0));
    if (steps === shown) return;
    shown = steps;
    show?.(`${label} [${'#'.repeat(steps).padEnd(20, '-')}] ${5 * steps}%`);
    if (steps === 20) show?.('');
  };
}
