// The types that a setting can have, such as a duration, a size or a list.
import { isAbsolute } from 'node:path';
import { parseFlag } from '../../base/text/document.ts';
import { DAY, parseDuration, parseSize } from '../../base/text/quantity.ts';
import { isZone, spellZone, WEEKDAYS } from '../../base/time/time.ts';

/** How one kind of setting is read. `read` gives undefined for a value that is not `expected`. */
export interface SettingType<T> {
  expected: string;
  read(value: unknown): T | undefined;
  /** For a value with parts: which part is wrong. */
  fault?(key: string, value: unknown): string | undefined;
  /** Set if its keys are names that the owner chooses: the path that the rest of a dotted key stands for. */
  innerPath?(rest: string): string[];
}

export type ValueOf<S> = S extends SettingType<infer T> ? T : never;

export function scalar<T>(expected: string, read: (text: string) => T | undefined): SettingType<T> {
  return { expected, read: (value) => (typeof value === 'object' ? undefined : read(String(value).trim())) };
}

export function within(value: number | undefined, least: number, most: number): number | undefined {
  return value !== undefined && value >= least && value <= most ? value : undefined;
}

function decimal(text: string): number | undefined {
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

export const duration = scalar('a duration with a unit, from 1s to 365d, such as 10m or 1h30m', (text) =>
  within(parseDuration(text), 1, 365 * DAY),
);

export const gap = scalar('a duration with a unit, from 0s to 365d, such as 12h', (text) =>
  within(text === '0' ? 0 : parseDuration(text), 0, 365 * DAY),
);

export const size = scalar('a size such as 16KB or 2MB, up to 100MB', (text) =>
  within(parseSize(text), 1, 100 * 2 ** 20),
);

export const batchSize = scalar('a size from 16KB to 2MB', (text) => within(parseSize(text), 16_384, 2 ** 21));

export const dollars = scalar('a number of dollars, such as 2.50', (text) => decimal(text.replace(/^\$/, '')));

export const amount = scalar('a number, such as 90', decimal);

export const count = scalar('a whole number, such as 24, 500k or 30M', (text) => {
  const match = /^(\d+(?:\.\d+)?)([km]?)$/i.exec(text.replace(/_|,(?=\d{3}(,|$))/g, ''));
  const value = Number(match?.[1]) * ({ k: 1e3, m: 1e6 }[match?.[2]?.toLowerCase() ?? ''] ?? 1);
  return Math.abs(value - Math.round(value)) < 1e-6 ? Math.round(value) : undefined;
});

export const share = scalar('a share from 0% to 45%', (text) =>
  within(text.endsWith('%') ? (decimal(text.slice(0, -1).trim()) ?? -1) / 100 : decimal(text), 0, 0.45),
);

export const flag = scalar('true or false', parseFlag);

export const word = scalar('text', (text) => text || undefined);

export const zone = scalar('an IANA time zone, such as Europe/Berlin', (text) =>
  isZone(text) ? spellZone(text) : undefined,
);

export const variable = scalar('the name of an environment variable', (text) =>
  /^[a-z_]\w*$/i.test(text) ? text : undefined,
);

export const folder = scalar('a full path, or one that starts with ~/', (text) =>
  isAbsolute(text) || text.startsWith('~/') ? text : undefined,
);

export const day = scalar('a day of the week, such as mon', (text) =>
  within(
    WEEKDAYS.findIndex((name) => text.length >= 3 && name.startsWith(text.toLowerCase())),
    0,
    6,
  ),
);

/** Minutes past midnight. `to` may pass 24:00, for hours that run overnight. */
export const hours = scalar('a range such as 08:00-22:00', (text) => {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)\s*(?:-|–|to)\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)$/.exec(text);
  if (!match) return undefined;
  const from = Number(match[1]) * 60 + Number(match[2]);
  const to = Number(match[3]) * 60 + Number(match[4]);
  return { from, to: to > from ? to : to + 24 * 60 };
});

export function choice<const T extends string>(...choices: T[]): SettingType<T> {
  return scalar(`one of ${choices.join(', ')}`, (text) => choices.find((option) => option === text.toLowerCase()));
}

/** One item may stand for a list of one. */
export function listOf<T>(item: SettingType<T>): SettingType<T[]> {
  return {
    expected: `a list in [brackets], each item ${item.expected}`,
    read(value) {
      const items = (Array.isArray(value) ? value : [value]).map(item.read);
      return items.includes(undefined) ? undefined : (items as T[]);
    },
  };
}

/** A program and its arguments, as a list. A string with spaces is refused, so that no shell has to split it. */
export const command: SettingType<string[]> = {
  expected: 'a list of the program and its arguments, such as [sh, -c, "echo hi"]',
  read(value) {
    if (typeof value === 'string') return /\s/.test(value) ? undefined : [value];
    return Array.isArray(value) && value.every((part) => typeof part !== 'object') ? value.map(String) : undefined;
  },
};

export function optional<T>(type: SettingType<T>): SettingType<T | null> {
  return { expected: type.expected, read: (value) => (value === null || value === '' ? null : type.read(value)) };
}

export const server = scalar('an http(s) URL, such as http://localhost:11434/v1', (text) =>
  /^https?:\/\//.test(text) && URL.canParse(text) ? text.replace(/\/+$/, '') : undefined,
);
