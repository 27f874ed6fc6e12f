import { createHash } from 'node:crypto';
import { explain } from '../../base/text/refusal.ts';
import { byteLength, nameSome, oneLine } from '../../base/text/text.ts';
import type { Amounts, Metering } from '../budget/ledger.ts';
import type { PlanReading } from '../budget/plan-readings.ts';
import type { Spending } from '../budget/spending.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Feature } from './feature.ts';
import type { Kind } from './kind.ts';

/** What is known of the wake that is being briefed. */
export interface Occasion {
  home: Home;
  features: Feature[];
  kind: Kind;
  subject?: string;
  id: string;
  cause: string;
  granted: Amounts;
  metering: Metering;
  spending: Spending;
  /** What is known of the subscription that the wake draws on. */
  plan?: PlanReading;
  /** The arrivals that earlier wakes were shown. */
  seen: string[];
  /** The reservation's. A preview has none. */
  tx?: Transaction;
}

export interface Content {
  text: string;
  /** What did not fit or could not be read, by name, and how to get at it. */
  leftOut?: { names: string[]; why: string };
}

/**
 * A required part depends on the home and the job alone, so it stays the same from wake to wake and can be cached. It arrives
 * whole, or it throws and the wake is refused. An optional part keeps to a budget of its own.
 */
export type Section = { name: string; order: number; depth?: Kind['depth'] } & (
  | { required: true; build(home: Home): string }
  | { required: false; build(occasion: Occasion): Content | undefined | Promise<Content | undefined> }
);

export interface Receipt {
  bytes: number;
  parts: { name: string; bytes: number; sha256: string; required: boolean }[];
  leftOut: { part: string; names: string[]; why: string }[];
}

export interface Briefing {
  stable: string;
  changing: string;
  receipt: Receipt;
}

/** The items that fit in `budget`, in bytes unless `sizeOf` says otherwise, whole and in order, and the names of the others. */
export function fitting(
  items: { name: string; text: string }[],
  budget: number,
  sizeOf = byteLength,
): { texts: string[]; names: string[] } {
  const result = { texts: [] as string[], names: [] as string[] };
  let left = budget;
  for (const { name, text } of items) {
    if (sizeOf(text) > left) result.names.push(name);
    else {
      result.texts.push(text);
      left -= sizeOf(text);
    }
  }
  return result;
}

async function buildOptional(section: Section & { required: false }, occasion: Occasion): Promise<Content | undefined> {
  try {
    return await section.build(occasion);
  } catch (error) {
    return {
      text: '',
      leftOut: { names: ['all of it'], why: `It could not be read: ${oneLine(explain(error), 300)}` },
    };
  }
}

export async function compose(sections: Section[], occasion: Occasion): Promise<Briefing> {
  const ordered = sections.toSorted(
    (one, other) => Number(other.required) - Number(one.required) || one.order - other.order,
  );
  const briefing: Briefing = { stable: '', changing: '', receipt: { bytes: 0, parts: [], leftOut: [] } };
  const { receipt } = briefing;
  const add = (name: string, required: boolean, body: string) => {
    const text = `${body}\n\n`;
    briefing[required ? 'stable' : 'changing'] += text;
    receipt.bytes += byteLength(text);
    receipt.parts.push({
      name,
      bytes: byteLength(text),
      sha256: createHash('sha256').update(text).digest('hex'),
      required,
    });
  };

  // Started together, so that one part's wait for git is the time in which the others are made.
  const optional = new Map(
    sections.flatMap((section) => (section.required ? [] : [[section, buildOptional(section, occasion)]])),
  );
  for (const section of ordered) {
    const content = section.required ? { text: section.build(occasion.home) } : await optional.get(section);
    if (content?.text) add(section.name, section.required, content.text);
    if (content?.leftOut?.names.length) receipt.leftOut.push({ part: section.name, ...content.leftOut });
  }
  if (receipt.leftOut.length > 0) {
    const lines = receipt.leftOut.map(({ part, names, why }) => `- From ${part}: ${nameSome(names, 500)}. ${why}`);
    add('left out', false, `# Left out of this briefing\n\n${lines.join('\n')}`);
  }
  return briefing;
}
