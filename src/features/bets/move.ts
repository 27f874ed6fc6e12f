// Turns a move, a command that changes a bet, into an operation for the owner and for wakes. Each move is committed at
// once, so that no crash can take back a draw.

import { KB } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import {
  type Input,
  type Operation,
  type Parameters,
  type Reply,
  type Surfaces,
  storing,
} from '../../kernel/api/operation.ts';
import { cleanLine } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import type { RunFolder } from '../../kernel/records/run-folder.ts';
import type { Bet, Ritual, Shape } from './bet.ts';
import { type Mover, withColdWake } from './cold-wake.ts';
import { type Comparer, comparerFor, type Pair } from './meaning.ts';
import { OWNER, type Turn } from './rules.ts';
import { repeatsInWords, verdictOfWords } from './sameness.ts';
import { changeRitual, isRitualOn, limitsOf, readRitual } from './store.ts';

export const DRAWS = 'ritual draws';

/** What a wake was told by `bet draw`. */
export interface Drawn {
  shown: string | undefined;
  rolled: boolean;
}

export function turnOf(home: Home, ritual: Ritual, by: string, repeats: Comparer['repeats'] = repeatsInWords): Turn {
  return { ritual, limits: limitsOf(home), now: home.now(), by, random: home.runtime.random, repeats };
}

/** Cleans a line of text for a bet's history, in which ` | ` separates the fields. */
export function words(home: Home, what: string, given: string, limit = KB): string {
  return cleanLine(home, what, given, limit).replaceAll(' | ', ' / ');
}

export function shapeFrom(home: Home, given: Partial<Shape>): Partial<Shape> {
  const label = (what: string, text: string | undefined) =>
    text === undefined
      ? text
      : words(home, what, text, 40)
          .toLowerCase()
          .replace(/[()×:]/g, '-');
  return {
    title: given.title === undefined ? undefined : words(home, 'The title', given.title, 200),
    lane: label('The lane', given.lane),
    medium: label('The medium', given.medium),
  };
}

export function betData({ id, slot, state, title, lane, medium, count, deferrals, deadline, review }: Bet) {
  const due = deadline === null ? null : new Date(deadline).toISOString();
  return { slot, state, id, title, lane, medium, count, deferrals, deadline: due, underReview: Boolean(review) };
}

/** A move's reply, with what the commit and the wake's record say about it. */
export interface MoveResult extends Reply {
  /**
   * One line for the commit and the wake's record. It has no title, which a briefing could repeat after the bet is
   * dead. Left out if nothing changed.
   */
  summary?: string;
  /** A change of course, which spares the agent the idle back-off. */
  isProgress?: boolean;
}

/**
 * The definition of one move. `make` applies the rules to a `Turn`, and runs twice: on a copy of the state to find the
 * texts to compare, and then for real.
 */
interface Move<Ps extends Parameters> extends Surfaces<Ps> {
  name: string;
  summary: string;
  parameters: Ps;
  /** The kinds of wake that may make the move. The default is work and talk. */
  kinds?: string[];
  /** An extra step in the same commit, only when the owner makes the move. Returns a line for the reply. */
  prepare?(tx: Transaction): string | undefined;
  make(turn: Turn, input: Input<Ps>, context: { home: Home; run?: RunFolder }): MoveResult;
}

/**
 * Finds the texts that a move will compare, by making the move on a copy of the state. In this dry run, only texts
 * whose words plainly agree count as repeats.
 */
function dryRun(home: Home, by: string, make: (turn: Turn) => unknown): { pairs: Pair[]; isRefused: boolean } {
  const pairs: Pair[] = [];
  const repeats = (...pair: Pair) => pairs.push(pair) > 0 && verdictOfWords(...pair) === 'repeat';
  try {
    make({ ...turnOf(home, readRitual(home), by, repeats), random: () => 0 });
    return { pairs, isRefused: false };
  } catch {
    return { pairs, isRefused: true };
  }
}

/** A cold wake is paid for by the asking wake, so there is none for the owner's move, nor for one that will be refused. */
async function comparerOf(home: Home, mover: Mover | undefined, make: (turn: Turn) => unknown): Promise<Comparer> {
  const { pairs, isRefused } = dryRun(home, mover?.wake.id ?? OWNER, make);
  const local = await comparerFor(home, home.settings['search.semantic'] === 'off' ? [] : pairs);
  return mover && !isRefused ? withColdWake(mover, pairs, local) : local;
}

export function move<const Ps extends Parameters>({
  kinds = ['work', 'talk'],
  prepare,
  make,
  ...rest
}: Move<Ps>): Operation {
  const perform = async (home: Home, input: Input<Ps>, mover?: Mover): Promise<MoveResult> => {
    const by = mover?.wake.id ?? OWNER;
    if (!isRitualOn(home) && !(prepare && by === OWNER))
      throw new Refusal(
        'The ritual is off in this home.',
        'The owner turns it on with `selfsame config set ritual.enabled true`.',
      );
    const { repeats, warning } = await comparerOf(home, mover, (turn) => make(turn, input, { home }));
    return transact(home, async (tx) => {
      const moved = changeRitual(tx, (ritual) =>
        make(turnOf(home, ritual, by, repeats), input, { home, run: mover?.run }),
      );
      const prepared = by === OWNER ? prepare?.(tx) : undefined;
      await tx.commit(oneLine(moved.summary ?? rest.name), by === OWNER ? 'owner' : 'agent');
      return { ...moved, text: [moved.text, prepared].filter(Boolean).join('\n'), warnings: warning ? [warning] : [] };
    });
  };
  return storing<Pick<MoveResult, 'summary' | 'isProgress'>>()<Ps>({
    ...rest,
    kinds,
    isOn: isRitualOn,
    owner: ({ home }, input) => perform(home, input),
    async wake(mover, input) {
      const { summary, isProgress, ...reply } = await perform(mover.home, input, mover);
      if (summary) mover.store({ summary, isProgress });
      return reply;
    },
    describe: ({ summary }) => `${summary}. That is saved already.`,
    land({ report }, moves) {
      for (const { summary, isProgress = false } of moves) report(`${summary}.`, { progress: isProgress });
    },
  });
}
