// The ritual's state, and the words for it. `rules.ts` changes it, and `store.ts` keeps it as Markdown.

export const STATES = ['open', 'armed', 'rut'] as const;

/** What can stand in a bet's history. `echo` is a yes that gave nothing new, and `praised` one that gave only praise. */
export const VERBS = [
  ...['opened', 'yes', 'echo', 'praised', 'no', 'pivot'],
  ...['deferred', 'rejected', 'praise', 'rut', 'lifted'],
] as const;

export interface Entry {
  at: number;
  verb: (typeof VERBS)[number];
  /** A wake's id, or `owner`. */
  by: string;
  text: string;
}

export interface Shape {
  title: string;
  lane: string;
  medium: string;
}

export interface Review {
  /** The wakes that have ended without answering it. */
  skipped: number;
  /** The candidate that has been named, and not judged yet. */
  candidate: Shape | null;
}

export interface Bet extends Shape {
  id: string;
  slot: string;
  state: (typeof STATES)[number];
  count: number;
  /** In a row. */
  deferrals: number;
  /** Of the last deferral. Once it has passed, the review is owed without a roll. */
  deadline: number | null;
  drawnAt: number | null;
  /** Set from a draw until its answer. */
  review: Review | null;
  history: Entry[];
}

export interface Lens extends Omit<Shape, 'title'> {
  id: string;
  text: string;
}

export interface Grave {
  id: string;
  slot: string;
  at: number;
  title: string;
  /** Its titles before it pivoted. */
  formerly: string[];
  because: string;
  tripwire: { id: string; text: string } | null;
}

/** A candidate that was turned down. */
export interface Rejection extends Shape {
  at: number;
  lenses: string[];
}

export interface Ritual {
  bets: Bet[];
  /** These three only grow. */
  graves: Grave[];
  lenses: Lens[];
  rejections: Rejection[];
}

export interface Limits {
  slots: string[];
  interval: number;
  armAt: number;
  deferrals: number;
  freshLenses: number;
}

export function isYes({ verb }: Entry): boolean {
  return verb === 'yes' || verb === 'echo' || verb === 'praised';
}

/** Since the counter was last reset. */
export function sinceReset({ history }: Bet): Entry[] {
  return history.slice(history.findLastIndex(({ verb }) => verb === 'pivot') + 1);
}

export function tripwiresOf({ graves }: Ritual): { id: string; text: string }[] {
  return graves.flatMap(({ tripwire }) => tripwire ?? []);
}

export function restsOnPraise(bet: Bet): boolean {
  return sinceReset(bet).findLast((entry) => isYes(entry) || entry.verb === 'no')?.verb === 'praised';
}

/** A rut binds every wake but the one in which it came about. */
export function rutsBinding({ bets }: Pick<Ritual, 'bets'>, wake: string): Bet[] {
  return bets.filter(
    ({ state, history }) => state === 'rut' && history.findLast(({ verb }) => verb === 'rut')?.by !== wake,
  );
}

/**
 * The bet whose review waits for an answer: one that was drawn, or whose deferral has run out. An armed one comes first,
 * so that ignoring a plain review does not put it off.
 */
export function underReview({ bets }: Pick<Ritual, 'bets'>, now: number): Bet | undefined {
  const armed = bets.filter(({ state }) => state === 'armed');
  return (
    armed.find(({ review }) => review) ??
    armed.find(({ deadline }) => deadline !== null && deadline <= now) ??
    bets.find(({ review, state }) => review && state === 'open')
  );
}

/** How many candidates each pairing has had, and how many fresh lenses they drew. */
export function pairings({
  lenses,
  rejections,
}: Ritual): (Omit<Shape, 'title'> & { candidates: number; fresh: number })[] {
  return [...Map.groupBy(rejections, ({ lane, medium }) => `${lane}\n${medium}`).values()].map((some) => {
    const { lane, medium } = some[0] as Rejection;
    const fresh = lenses.filter((lens) => lens.lane === lane && lens.medium === medium).length;
    return { lane, medium, candidates: some.length, fresh };
  });
}
