// The ritual's rules. Each move changes the state that it is given, or throws a refusal that lists the allowed moves.

import { DAY, formatDuration } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { newId } from '../../kernel/home/ids.ts';
import { admissible, inadmissible, lensRule, waysOut } from './admissible.ts';
import {
  type Bet,
  type Entry,
  isYes,
  type Limits,
  type Ritual,
  rutsBinding,
  type Shape,
  sinceReset,
  tripwiresOf,
  underReview,
} from './bet.ts';
import { isEmpty, isSameTitle, isSentence, mentions, withoutPraise } from './sameness.ts';

const LONGEST_DEFERRAL = 7 * DAY;
/** For this long, no bet may take the title of one that was killed. */
const TITLE_BAN = 30 * DAY;
const COMPARED = 200;
const FORMERLY = ' | It was: ';
const SEQUEL = /\s+\(?(v|#|mk |no\.? )?(\d+(\.\d+)?|ii|iii)\)?$/i;

/**
 * Everything that one move works with: the `Ritual` that it changes in place, the settings, who is moving, and the
 * clock, random source and text comparison. With these passed in, the rules do no input or output.
 */
export interface Turn {
  ritual: Ritual;
  limits: Limits;
  now: number;
  /** A wake's id, or `owner`. */
  by: string;
  random(): number;
  /** Whether a text says no more than an earlier one. */
  repeats(text: string, earlier: string): boolean;
}

export const OWNER = 'owner';

function note({ now, by }: Turn, bet: Bet, verb: Entry['verb'], text: string): void {
  bet.history.push({ at: now, verb, by, text });
}

function numbered(prefix: string, taken: { id: string }[]): string {
  const highest = taken.reduce((most, { id }) => Math.max(most, Number(id.split('-')[1]) || 0), 0);
  return `${prefix}-${String(highest + 1).padStart(3, '0')}`;
}

export function betIn({ ritual }: { ritual: Pick<Ritual, 'bets'> }, slot: string): Bet {
  const bet = ritual.bets.find((each) =>
    [each.slot, each.id].some((name) => name.toLowerCase() === slot.toLowerCase()),
  );
  if (bet) return bet;
  const filled = ritual.bets.map((each) => each.slot).join(', ');
  throw new Refusal(
    `There is no bet in \`${oneLine(slot, 40)}\`.`,
    filled ? `There is one in: ${filled}.` : 'Every slot is empty.',
  );
}

/** In a rut, a wake may touch only the bet that is in it. */
function requireNoRut({ ritual, by }: Turn, bet?: Bet): void {
  const [rut] = by === OWNER || bet?.state === 'rut' ? [] : rutsBinding(ritual, by);
  if (rut) throw inadmissible(`The ${rut.slot} bet is in a rut, and nothing else may be done.`, waysOut(rut));
}

function reviewed(turn: Turn): Bet {
  requireNoRut(turn);
  const bet = underReview(turn.ritual, turn.now);
  const rut = turn.ritual.bets.find(({ state }) => state === 'rut');
  if (!bet && rut) throw inadmissible(`The ${rut.slot} bet is in a rut.`, waysOut(rut));
  if (!bet) throw inadmissible('No review waits for an answer.', ['`bet draw`, at the end of a wake']);
  return bet;
}

function armed(turn: Turn): Bet {
  const bet = reviewed(turn);
  if (bet.state !== 'armed') throw inadmissible(`The ${bet.slot} bet is not armed.`, admissible(bet, turn.limits));
  return bet;
}

const answered = (bet: Bet) => Object.assign(bet, { review: null, deadline: null });

/** `answers` are `TW-001: why not`, or else one for each tripwire in order. */
function clearTripwires({ ritual }: Turn, answers: string[]): string[] {
  const tripwires = tripwiresOf(ritual);
  const given = new Map(
    answers.map((answer, at) => {
      const [, number, text = answer] = /^TW-?(\d+)\s*[:=]?\s*(.*)$/is.exec(answer) ?? [];
      return [number ? `TW-${String(Number(number)).padStart(3, '0')}` : tripwires[at]?.id, text];
    }),
  );
  const texts = tripwires.map(({ id }) => given.get(id) ?? '');
  const open = tripwires.filter((_, at) => !isSentence(texts[at] ?? '') || texts.indexOf(texts[at] ?? '') < at);
  if (open.length === 0) return tripwires.map(({ id }, at) => `${id}: ${texts[at]}`);
  throw new Refusal(
    `Answer the tripwires first:\n${open.map(({ id, text }) => `- ${id}: ${text}`).join('\n')}`,
    `Admissible: the same again, with \`--clear "${open[0]?.id}: why this bet is not that"\` for each, in a sentence of its own. If one fits, do not open it.`,
  );
}

function place(turn: Turn, slot: string, shape: Shape, cleared: string[]): Bet {
  const id = newId(turn, 'B-', (id) => [...turn.ritual.bets, ...turn.ritual.graves].some((other) => other.id === id));
  const fresh = { count: 0, deferrals: 0, deadline: null, drawnAt: null, review: null, history: [] };
  const bet: Bet = { ...shape, ...fresh, id, slot, state: 'open' };
  note(turn, bet, 'opened', [shape.title, ...cleared].join(' | '));
  turn.ritual.bets.push(bet);
  return bet;
}

function requireNew({ ritual, now }: Turn, title: string): void {
  const live = ritual.bets.find((bet) => isSameTitle(title, bet.title));
  const isDead = ritual.graves
    .flatMap((grave) => (now - grave.at < TITLE_BAN ? [grave.title, ...grave.formerly] : []))
    .some((dead) => isSameTitle(title, dead) || isSameTitle(title.replace(SEQUEL, ''), dead));
  if (live || isDead)
    throw inadmissible(live ? `That is the ${live.slot} bet already.` : 'That bet was killed, and not long ago.', [
      'a title for something else',
    ]);
}

export function open(turn: Turn, name: string, shape: Shape, answers: string[]): Bet {
  const { ritual, limits } = turn;
  requireNoRut(turn);
  const slot = limits.slots.find((each) => each.toLowerCase() === name.toLowerCase());
  const free =
    ritual.bets.length < limits.slots.length
      ? limits.slots.filter((each) => !ritual.bets.some((bet) => bet.slot === each))
      : [];
  if (!slot || !free.includes(slot)) {
    const why = !slot
      ? `There is no slot \`${oneLine(name, 40)}\`.`
      : free.length > 0
        ? `The ${slot} slot has a bet.`
        : 'Every slot has a bet, and another needs a kill first.';
    const kills = ritual.bets.map((bet) => bet.slot).join('|');
    throw inadmissible(why, [
      ...free.map((each) => `\`bet open ${each} TITLE\``),
      ...(kills ? [`\`bet kill ${kills} --because TEXT\``] : []),
    ]);
  }
  requireNew(turn, shape.title);
  return place(turn, slot, shape, clearTripwires(turn, answers));
}

function requireShapeOnly(what: string, text: string, title: string): void {
  if (!isSentence(text) || mentions(text, title))
    throw inadmissible(`${what} has to name a pattern, and not the thing itself, which is to be forgotten.`, [
      'a sentence that would fit other things too',
    ]);
}

function addToGraveyard({ ritual, now }: Turn, bet: Bet, because: string, tripwire?: string): void {
  const { id, slot, title } = bet;
  const wire = tripwire ? { id: numbered('TW', tripwiresOf(ritual)), text: tripwire } : null;
  const formerly = bet.history.flatMap(({ verb, text }) => (verb === 'pivot' ? text.split(FORMERLY).slice(1) : []));
  ritual.graves.push({ id, slot, at: now, title, formerly, because, tripwire: wire });
  ritual.bets.splice(ritual.bets.indexOf(bet), 1);
}

export function kill(turn: Turn, slot: string, because: string, tripwire?: string): Bet {
  const bet = betIn(turn, slot);
  requireNoRut(turn, bet);
  if (tripwire) requireShapeOnly('A tripwire', tripwire, bet.title);
  if (tripwire && /[\p{Ll}\d]{3}[.!?]\s+\p{Lu}/u.test(tripwire))
    throw inadmissible('A tripwire is one sentence.', ['the same, in one']);
  addToGraveyard(turn, bet, because, tripwire);
  return bet;
}

export function pivot(turn: Turn, slot: string, because: string, to: Partial<Shape>): Bet {
  const bet = betIn(turn, slot);
  requireNoRut(turn, bet);
  const earlier = bet.history.filter((entry) => isYes(entry) || entry.verb === 'pivot').slice(-COMPARED);
  const isOld = isEmpty(because) || earlier.some(({ text }) => turn.repeats(because, text.split(' | ')[0] ?? ''));
  if (isOld && turn.by !== OWNER)
    throw inadmissible('A pivot changes course, and that rationale says nothing new.', [
      'a pivot that says what will be different',
      waysOut(bet)[0] as string,
    ]);
  if (to.title && to.title !== bet.title)
    requireNew(
      { ...turn, ritual: { ...turn.ritual, bets: turn.ritual.bets.filter((each) => each !== bet) } },
      to.title,
    );
  const { title = bet.title, lane = bet.lane, medium = bet.medium } = to;
  const isReshaped = !isSameTitle(title, bet.title) || lane !== bet.lane || medium !== bet.medium;
  const last = bet.history.findLast(({ verb }) => verb === 'pivot');
  if (!isReshaped && last && !last.text.includes(FORMERLY) && bet.state !== 'open' && turn.by !== OWNER)
    throw inadmissible('Its last pivot left its title, lane and medium as they were, and so does this.', waysOut(bet));
  note(turn, bet, 'pivot', isReshaped ? because + FORMERLY + bet.title : because);
  return Object.assign(answered(bet), { title, lane, medium, state: 'open', count: 0, deferrals: 0 });
}

const ANSWERS = ['yes', 'echo', 'praised', 'no', 'pivot', 'deferred', 'rejected'];

/**
 * Whether a bet may be drawn. An owed review can be answered long after its draw, so the interval counts from the
 * answer too. No wake is asked about the same bet twice.
 */
function isDue({ limits, now, by }: Turn, { state, drawnAt, history }: Bet): boolean {
  if (state === 'rut') return false;
  if (drawnAt === null) return true;
  const answer = history.findLast(({ verb }) => ANSWERS.includes(verb));
  if (answer?.by === by && by !== OWNER) return false;
  return [drawnAt, answer?.at ?? drawnAt].every((at) => Math.abs(now - at) >= limits.interval);
}

/** Draws a bet at random, unless one is under review already or this wake has drawn. Returns the bet under review. */
export function draw(turn: Turn, hasRolled: boolean): { bet: Bet | undefined; rolled: boolean } {
  const { ritual, now } = turn;
  requireNoRut(turn);
  const waiting = underReview(ritual, now);
  const drawable = waiting || hasRolled ? [] : ritual.bets.filter((bet) => isDue(turn, bet));
  const bet = waiting ?? drawable[Math.floor(turn.random() * drawable.length)];
  if (bet && !bet.review) Object.assign(bet, { drawnAt: now, review: { skipped: 0, candidate: null } });
  return { bet, rolled: drawable.length > 0 };
}

/** A rationale without the owner's praise, which can then neither be a reason nor make an old reason look new. */
function withoutRecordedPraise(bet: Bet, text: string): string {
  const praise = bet.history.filter(({ verb }) => verb === 'praise').map((entry) => entry.text);
  return withoutPraise(text, praise);
}

export function answer(turn: Turn, word: 'yes' | 'no' | 'pivot', because: string, to: Partial<Shape>): Bet {
  const rut = turn.ritual.bets.find(({ state }) => state === 'rut');
  if (word === 'pivot') return pivot(turn, (rut ?? reviewed(turn)).slot, because, to);
  const bet = reviewed(turn);
  if (bet.state === 'armed')
    throw inadmissible(`The ${bet.slot} bet is armed, so a plain ${word} is refused.`, admissible(bet, turn.limits));
  if (word === 'no') {
    note(turn, bet, 'no', because);
    return answered(bet);
  }
  const reason = withoutRecordedPraise(bet, because);
  const earlier = sinceReset(bet).filter(isYes).slice(-COMPARED);
  const isEcho =
    earlier.length > 0 &&
    (isEmpty(reason) || earlier.some(({ text }) => turn.repeats(reason, withoutRecordedPraise(bet, text))));
  note(turn, bet, reason !== because && isEmpty(reason) ? 'praised' : isEcho ? 'echo' : 'yes', because);
  if (bet.count === 0 || isEcho) bet.count++;
  if (bet.count >= turn.limits.armAt) bet.state = 'armed';
  return answered(bet);
}

function fallIntoRut(turn: Turn, bet: Bet, why: string): Bet {
  note(turn, bet, 'rut', why);
  return Object.assign(answered(bet), { state: 'rut', count: bet.count + 1 });
}

export function defer(turn: Turn, because: string, deadline: number): Bet {
  const bet = armed(turn);
  if (bet.deferrals >= turn.limits.deferrals) return fallIntoRut(turn, bet, `One deferral too many: ${because}`);
  if (!(deadline > turn.now && deadline <= turn.now + LONGEST_DEFERRAL))
    throw inadmissible('That deadline is past, or too far off.', [
      `\`--until\` within ${formatDuration(LONGEST_DEFERRAL)}, such as 1d`,
    ]);
  note(turn, bet, 'deferred', because);
  return Object.assign(answered(bet), { deadline, deferrals: bet.deferrals + 1 });
}

export function nameCandidate(turn: Turn, candidate: Shape): Bet {
  const bet = armed(turn);
  requireNew(turn, candidate.title);
  if (isEmpty(candidate.title) || turn.ritual.rejections.some(({ title }) => isSameTitle(candidate.title, title)))
    throw inadmissible('That candidate names nothing, or was rejected before.', ['another, which is concrete']);
  bet.review = { skipped: bet.review?.skipped ?? 0, candidate };
  return bet;
}

function named(turn: Turn): [Bet, Shape] {
  const bet = armed(turn);
  if (!bet.review?.candidate) throw inadmissible('No candidate is named.', admissible(bet, turn.limits));
  return [bet, bet.review.candidate];
}

/** Each of `given` is a lens's id or a sentence. A sentence that repeats a lens is that lens. */
export function reject(turn: Turn, given: string[]): { bet: Bet; fresh: string[]; reused: string[] } {
  const { ritual, limits } = turn;
  const [bet, candidate] = named(turn);
  const fresh: string[] = [];
  const reused = new Set<string>();
  const reworded: string[] = [];
  for (const text of given) {
    const number = /^L-?(\d+)$/i.exec(text)?.[1];
    const old = ritual.lenses.find((lens) =>
      number ? Number(lens.id.slice(2)) === Number(number) : turn.repeats(text, lens.text),
    );
    if (number && !old) throw inadmissible(`There is no lens ${text}.`, ['one that `bet lenses` lists', 'a sentence']);
    if (old) reused.add(old.id);
    if (old && !number) reworded.push(` "${oneLine(text, 60)}" is ${old.id} reworded.`);
    if (old) continue;
    requireShapeOnly('A lens', text, candidate.title);
    if (fresh.some((other) => turn.repeats(text, other))) reworded.push(` "${oneLine(text, 60)}" is given twice.`);
    else fresh.push(text);
  }
  if (fresh.length + (reused.size >= 2 && fresh.length > 0 ? 1 : 0) < limits.freshLenses)
    throw inadmissible(
      `Rejecting takes ${lensRule(limits)}, and this has ${fresh.length} fresh and ${reused.size} reused.${reworded.join('')}`,
      admissible(bet, limits),
    );
  const { lane, medium } = candidate;
  const ids = fresh.map((text) => {
    const id = numbered('L', ritual.lenses);
    ritual.lenses.push({ id, lane, medium, text });
    return id;
  });
  ritual.rejections.push({ ...candidate, at: turn.now, lenses: [...ids, ...reused] });
  note(turn, bet, 'rejected', `A candidate, on ${[...ids, ...reused].join(', ')}`);
  return { bet: Object.assign(answered(bet), { deferrals: 0 }), fresh: ids, reused: [...reused] };
}

export function pass(turn: Turn, because: string, answers: string[]): Bet {
  const [bet, candidate] = named(turn);
  requireNew(turn, candidate.title);
  const cleared = clearTripwires(turn, answers);
  addToGraveyard(turn, bet, `A candidate passed, and replaced it: ${because}`);
  return Object.assign(place(turn, bet.slot, candidate, cleared), { drawnAt: turn.now });
}

export function praise(turn: Turn, slot: string, words: string): Bet {
  const bet = betIn(turn, slot);
  note(turn, bet, 'praise', words);
  return bet;
}

/**
 * Ends a rut, which only the owner may do. The bet stays armed, since only a kill, a pivot or a passing candidate
 * resets its counter.
 */
export function lift(turn: Turn, slot: string | undefined, because: string): Bet {
  const bet = slot ? betIn(turn, slot) : turn.ritual.bets.find(({ state }) => state === 'rut');
  if (bet?.state !== 'rut') throw new Refusal(bet ? `The ${bet.slot} bet is not in a rut.` : 'No bet is in a rut.');
  note(turn, bet, 'lifted', because);
  return Object.assign(bet, { state: 'armed', deferrals: 0, drawnAt: turn.now });
}

/**
 * Applies the rules at the end of a work wake that had a chance to answer. `shown` has the ids of the bets whose
 * reviews the wake was told of, by its briefing or by a draw. Returns the bet that fell into a rut, or whose review is
 * now owed.
 */
export function endWake(turn: Turn, shown: string[], hasRolled: boolean): Bet | undefined {
  const { ritual, by } = turn;
  if (rutsBinding(ritual, by).length > 0) return undefined;
  const waiting = underReview(ritual, turn.now);
  const hasDeferred = waiting?.history.some((entry) => entry.verb === 'deferred' && entry.by === by);
  const isMissed = waiting && shown.includes(waiting.id) && !hasDeferred;
  if (isMissed && waiting.state === 'armed')
    return fallIntoRut(turn, waiting, 'An armed draw ended with no admissible answer.');
  const { bet } = draw(turn, hasRolled);
  if (bet?.review && isMissed) bet.review.skipped++;
  return bet;
}
