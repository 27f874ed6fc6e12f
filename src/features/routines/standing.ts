// Where each routine stands: which of its times are claimed, and how it last went.
import * as z from 'zod/mini';
import { lookAt, parseJson, readBytes, writeWhole } from '../../base/files/files.ts';
import { HOUR } from '../../base/text/quantity.ts';
import { iso } from '../../base/time/time.ts';
import { nextActive } from '../../kernel/budget/active-hours.ts';
import { instant, isPlainCommand, type Purpose, type WakeRecord, wakeById } from '../../kernel/budget/ledger.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { doubling, LONGEST_RETRY } from '../../kernel/records/outages.ts';
import { listMail, mailKey, routineInbox } from '../mail/mail.ts';
import { nextOccurrence } from './cron.ts';
import { type Routine, routinePath } from './routine.ts';

const FILE = 'ledger/routines.json';
/** A condition may say no every minute. That is kept outside git, since losing it only asks the condition again. */
export const CALLED_OFF = 'routines.json';
const MOST_TRIES = 3;

const standing = z.object({
  /** The schedule that `after` is about. */
  schedule: z.string(),
  /** Every time up to this one is claimed. */
  after: instant,
  /** Its last wake, and the earlier times that this stood for. */
  last: z.nullable(z.object({ at: instant, wake: z.string(), missed: z.number() })),
  /** What its condition said, if that has called it off since. */
  calledOff: z.optional(z.object({ at: instant, said: z.string(), isFault: z.boolean() })),
  /** The messages that it has been shown, and how many wakes it has had for the same reason. */
  seen: z.array(z.string()),
  tries: z.number(),
});

export type Standing = z.infer<typeof standing>;

function parseStandings(text = '{}'): Map<string, Standing> {
  const entries = Object.entries(parseJson(text) ?? {});
  return new Map(entries.flatMap(([name, value]) => (standing.safeParse(value).success ? [[name, value]] : [])));
}

const render = (all: Map<string, Standing>) => `${JSON.stringify(Object.fromEntries(all), null, 2)}\n`;

function calledOff(home: Home): Map<string, Standing> {
  const path = home.findInState(CALLED_OFF);
  return parseStandings(path && readBytes(path)?.toString());
}

function keyOf({ timetable, enabled }: Routine): string {
  return timetable && enabled ? `${timetable.cron} ${timetable.zone}` : 'none';
}

/** A new schedule counts from when its file was saved. That is `isNew` until it has been written down. */
function standingFrom(home: Home, routine: Routine, kept?: Standing, local?: Standing): Standing & { isNew: boolean } {
  const isPlausible = (after: string) => Date.parse(after) <= home.now() + HOUR;
  const isLater = kept && local?.schedule === kept.schedule && local.after > kept.after && isPlausible(local.after);
  const known = isLater ? { ...kept, after: local.after, calledOff: local.calledOff } : kept;
  if (known?.schedule === keyOf(routine) && isPlausible(known.after)) return { ...known, isNew: false };
  const saved = lookAt(home.path(routinePath(routine.name)))?.mtimeMs ?? 0;
  const claimed = known && isPlausible(known.after) ? Date.parse(known.after) : 0;
  const after = iso(Math.min(Math.max(saved, claimed), home.now()));
  return { last: null, seen: [], tries: 0, ...known, schedule: keyOf(routine), after, isNew: true };
}

/** It reads the files once, for any number of routines. */
export function standingReader(home: Home, files: Files = home) {
  const [kept, local] = [parseStandings(files.text(FILE)), calledOff(home)];
  return (routine: Routine) => standingFrom(home, routine, kept.get(routine.name), local.get(routine.name));
}

export const standingOf = (home: Home, routine: Routine, files: Files = home) => standingReader(home, files)(routine);

/** Undefined forgets the routine. */
export function writeStanding(tx: Transaction, name: string, value: Standing | undefined): void {
  const all = parseStandings(tx.text(FILE));
  if (value) all.set(name, standing.parse(value));
  else all.delete(name);
  tx.write(FILE, render(all));
}

export function noteCalledOff(home: Home, name: string, value: Standing): void {
  writeWhole(home.state(CALLED_OFF), render(calledOff(home).set(name, value)));
}

export interface Call {
  at: number;
  cause: string;
  purpose: Purpose;
  /** Its time has come, as against a message. */
  isTimed: boolean;
  isRetry?: true;
}

/** One that never got to its job is owed it. One that may have done half of it runs again only for its messages. */
function isOwed({ start, end }: WakeRecord, hasMail: boolean, tries: number): boolean {
  if (!end || end.outcome === 'done') return false;
  if (end.outcome === 'limited' || end.outcome === 'needs-login') return true;
  return (
    tries < MOST_TRIES && (hasMail || (end.outcome === 'failed' && end.usage.tokens === 0 && !isPlainCommand(start)))
  );
}

/** Why it runs next, and from when. */
export function nextCall(home: Home, routine: Routine, { after, last, seen, tries }: Standing): Call | undefined {
  if (!routine.enabled) return undefined;
  const [calls, gap, now] = [[] as Call[], home.settings['wake.min'], home.now()];
  const lastRun = last ? Math.min(Date.parse(last.at), now) : 0;
  const mail = listMail(home, routineInbox(routine.name));
  for (const { id, at, from, wake } of mail.filter((each) => !seen.includes(mailKey(each.id)))) {
    // Two routines that write to each other must not keep each other running.
    const [soonest, purpose] = from === 'owner' ? [0, 'answer' as const] : [lastRun + gap, 'self' as const];
    const due = Math.max(Math.min(Date.parse(at), now), soonest);
    // A sender outside the home gets no model woken outside the active hours.
    const opening = from === 'owner' || wake || routine.command ? now : nextActive(Math.max(due, now), home.settings);
    calls.push({
      at: opening > now ? opening : due,
      cause: `message ${mailKey(id)} arrived`,
      purpose,
      isTimed: false,
    });
  }
  const record = last && wakeById(home, last.wake);
  if (record && isOwed(record, mail.length > 0, tries)) {
    const cause = `its last wake ended as ${record.end?.outcome}`;
    calls.push({
      at: lastRun + doubling(gap, tries, LONGEST_RETRY),
      cause,
      purpose: 'self',
      isTimed: false,
      isRetry: true,
    });
  }
  const at = routine.timetable && nextOccurrence(routine.timetable, Date.parse(after));
  if (at) calls.push({ at, cause: 'its time has come', purpose: 'self', isTimed: true });
  // Of those that are due, the owner's comes first and then any other message, since no condition calls those off.
  const rank = (call: Call) => (call.at > now ? call.at : Number(call.isTimed) - Number(call.purpose === 'answer'));
  return calls.sort((one, other) => rank(one) - rank(other))[0];
}

export function describeLast(home: Home, { last, calledOff }: Standing): { text: string; isFault: boolean } {
  const end = last ? wakeById(home, last.wake)?.end : undefined;
  const how = end ? `ended as ${end.outcome}${end.reason ? ` (${end.reason})` : ''}` : 'has not landed';
  const parts = [
    calledOff &&
      `at ${home.when(calledOff.at).slice(0, 16)} its condition ${calledOff.isFault ? 'failed' : 'called it off'} (${calledOff.said})`,
    last && `wake ${last.wake} ${how}`,
    last && last.missed > 0 && `${last.missed} earlier ${last.missed === 1 ? 'time was' : 'times were'} skipped`,
  ];
  return {
    text: parts.filter(Boolean).join('; ') || 'it has not run yet',
    isFault: Boolean(calledOff?.isFault || (end && end.outcome !== 'done')),
  };
}
