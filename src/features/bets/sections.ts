// The briefing sections and other descriptions of bets. None of them has the title of a killed bet or a rejected
// candidate, so that the agent does not drift back to one.

import { packageText } from '../../base/system/package.ts';
import { KB, plural } from '../../base/text/quantity.ts';
import { oneLine } from '../../base/text/text.ts';
import { type Content, fitWithin, type Section } from '../../kernel/api/section.ts';
import type { Home } from '../../kernel/home/home.ts';
import { admissible } from './admissible.ts';
import {
  type Bet,
  isYes,
  type Limits,
  pairings,
  type Ritual,
  restsOnPraise,
  sinceReset,
  tripwiresOf,
  underReview,
} from './bet.ts';
import { isRitualOn, limitsOf, readBets, readRitual } from './store.ts';

const NOES_WORTH_NAMING = 3;

export function describeBet(home: Home, bet: Bet): string {
  const { slot, title, lane, medium, state, count, deferrals, deadline } = bet;
  const answers = sinceReset(bet).filter((entry) => isYes(entry) || entry.verb === 'no');
  const noes = answers.length - answers.findLastIndex(isYes) - 1;
  const facts = [
    `${slot}: ${title} (${lane} × ${medium}). ${state === 'open' ? 'Open' : state === 'armed' ? 'ARMED' : 'In a RUT'}, with the counter at ${count}.`,
    deferrals > 0 &&
      state === 'armed' &&
      `Deferred ${plural(deferrals, 'time')} in a row${deadline ? `, until ${home.when(deadline)}` : ''}.`,
    restsOnPraise(bet) && "Its last yes rested on the owner's praise alone, which weighs nothing.",
    noes >= NOES_WORTH_NAMING && `It has had ${noes} noes in a row: mend what is missing, pivot, or kill it.`,
  ];
  return facts.filter(Boolean).join(' ');
}

export function describeReview(bet: Bet, limits: Limits): string {
  const last = sinceReset(bet).filter(isYes).slice(-3);
  const lines = [
    `The ${bet.slot} bet is drawn. Would you ship this now?`,
    `It is: ${bet.title}`,
    ...last.map(({ text }) => `You said yes before because: ${oneLine(text, 300)}`),
    bet.state === 'armed' &&
      'It is ARMED, so a plain yes or no is refused. If this wake ends with no admissible answer, it is a RUT.',
    `Admissible: ${admissible(bet, limits).join('; ')}.`,
  ];
  return lines.filter(Boolean).join('\n');
}

export function describeRut(bet: Bet, limits: Limits): string {
  return `The ${bet.slot} bet is in a RUT: ${bet.title}\nUntil it is killed or pivoted, a wake may do nothing else: workspaces are read-only, and the gate holds every file. Letters and answers to the owner pass.\nAdmissible: ${admissible(bet, limits).join('; ')}.`;
}

export function describePairings(ritual: Ritual): string[] {
  return pairings(ritual).map(
    ({ lane, medium, candidates, fresh }) =>
      `- ${lane} × ${medium}: ${fresh} fresh from ${plural(candidates, 'candidate')}`,
  );
}

/** A titled list of the newest lenses or tripwires that fit in `bytes`, oldest first, and the ids of the rest. */
export function shapes(
  title: string,
  all: { id: string; text: string }[],
  bytes: number,
): { text: string[]; names: string[] } {
  const { texts, names } = fitWithin(
    all.map(({ id, text }) => ({ name: id, text: `- ${id}: ${text}` })).reverse(),
    bytes,
  );
  return { text: texts.length > 0 ? [`${title}\n\n${texts.reverse().join('\n')}`] : [], names };
}

function owed(home: Home): Content | undefined {
  const ritual = readBets(home);
  const limits = limitsOf(home);
  const ruts = ritual.bets.filter(({ state }) => state === 'rut');
  if (ruts.length > 0) {
    const after =
      'Once you have done that, your files land again. Workspaces open with the next wake, so ask for that soon.';
    return { text: ['# First: a rut', ...ruts.map((bet) => describeRut(bet, limits)), after].join('\n\n') };
  }
  const bet = underReview(ritual, home.now());
  return (
    bet && { text: `# First: a review is owed\n\nAnswer this before anything else.\n\n${describeReview(bet, limits)}` }
  );
}

function overview(home: Home): Content {
  const ritual = readRitual(home);
  const { slots } = limitsOf(home);
  const empty = slots.filter((slot) => !ritual.bets.some((bet) => bet.slot === slot));
  const lines = [
    ...ritual.bets.map((bet) => describeBet(home, bet)),
    ...empty.map((slot) => `${slot}: empty.`),
    ...ritual.problems,
  ];
  const parts = [
    shapes('## Tripwires: shapes that you must not take up again', tripwiresOf(ritual), 6 * KB),
    shapes('## Lenses: why candidates have failed', ritual.lenses, 6 * KB),
  ];
  return {
    text: ['# Your bets', lines.map((line) => `- ${line}`).join('\n'), ...parts.flatMap(({ text }) => text)].join(
      '\n\n',
    ),
    leftOut: { names: parts.flatMap(({ names }) => names), why: '`bet lenses` has them all.' },
  };
}

export const ritualSections: Section[] = [
  {
    name: 'ritual',
    order: 5,
    depth: 'slice',
    required: true,
    build: (home) => (isRitualOn(home) ? packageText('prompts/ritual.md').trim() : ''),
  },
  {
    name: 'review',
    order: 5,
    depth: 'slice',
    required: false,
    build: ({ home }) => (isRitualOn(home) ? owed(home) : undefined),
  },
  { name: 'bets', order: 31, required: false, build: ({ home }) => (isRitualOn(home) ? overview(home) : undefined) },
];
