import { allowance } from '../budget/allowance.ts';
import { shellEngine, usableEngines } from '../engines/registry.ts';
import type { Home } from '../home/home.ts';
import { KB } from '../home/quantity.ts';
import { fence, oneLine } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { transact } from '../home/transaction.ts';
import { WORKING_FILE } from '../memory/hot.ts';
import { notesNear, SLICE } from '../memory/relevant.ts';
import { listMail, mailKey, routineInbox } from '../owner/mail.ts';
import type { Situation } from '../schedule/plan.ts';
import { fitting, type Section } from '../wake/briefing.ts';
import { runAtDesk } from '../wake/desk-commands.ts';
import type { Driver } from '../wake/feature.ts';
import type { Kind } from '../wake/kinds.ts';
import { commonOutage } from '../wake/outages.ts';
import { asWriter } from '../wake/recover.ts';
import type { Assignment } from '../wake/reserve.ts';
import { WRITER } from '../wake/seats.ts';
import { type WakeResult, wake } from '../wake/wake.ts';
import { occurrences } from './cron.ts';
import type { Routine } from './routine.ts';
import { type Call, noteCalledOff, type Standing, standingOf, writeStanding } from './standing.ts';

const SLICE_BYTES = 16 * KB;
const MISSES_COUNTED = 1000;

export const ROUTINE: Kind = {
  name: 'routine',
  prompt: 'prompts/routine.md',
  depth: 'slice',
  parts: ['kernel', 'directives', 'inbox', 'letters', 'tools', 'workspaces', 'actions', 'held changes'],
  lacks: ['next'],
  isFolded: true,
  isPunctual: true,
  letters: (name) => `letters/routines/${name}`,
  judge({ verdict }) {
    const mine = verdict.passed.filter(({ path }) => path !== WORKING_FILE);
    const reason = "this is the main agent's; a routine keeps its state in its letter, or in a file of its own";
    const holds = verdict.passed
      .filter((change) => !mine.includes(change))
      .map(({ path, file }) => ({ path, reason, files: [file], outside: false }));
    return { verdict: { ...verdict, passed: mine, held: [...verdict.held, ...holds] } };
  },
};

/** Its `memory` names areas and notes. Without one, it gets the notes nearest to its job, as a work wake does. */
function sliceOf(home: Home, { name, prompt, memory }: Routine): Section[] {
  const indexOf = (each: string) => `memory/${each.replace(/^memory\/|\/$|\.md$/g, '').toLowerCase()}.md`;
  const areas = memory.filter((each) => home.list('memory').includes(indexOf(each).slice('memory/'.length)));
  const cues = () => [
    ...listMail(home, routineInbox(name))
      .map(({ text }) => text)
      .slice(-6),
    prompt,
  ];
  const notes = () =>
    memory.length === 0
      ? notesNear(home, { ...SLICE, cues: cues(), lead: 'These notes share words with your job or your inbox.' })
      : notesNear(home, {
          ...{ ...SLICE, bytes: SLICE_BYTES, wholeBytes: SLICE_BYTES / 4, lead: 'These notes are from your slice.' },
          cues: areas.length > 0 ? cues() : [],
          areas: areas.map((each) => indexOf(each).slice('memory/'.length, -'.md'.length)),
          named: memory.filter((each) => !areas.includes(each)),
        });
  const indexes = () => {
    const items = areas
      .map(indexOf)
      .map((path) => ({ name: path, text: `## ${path}\n\n${fence(home.text(path) ?? '')}` }));
    const { texts, names } = fitting(items, SLICE_BYTES);
    return items.length > 0
      ? { text: ['# Your areas', ...texts].join('\n\n'), leftOut: { names, why: 'Read them.' } }
      : undefined;
  };
  return [
    { name: 'indexes', order: 33, required: false, build: indexes },
    { name: 'notes', order: 35, required: false, build: notes },
  ];
}

function claimantOf({ budget, command }: Routine) {
  return { own: budget, isFree: Boolean(command) };
}

export function assignmentOf(home: Home, routine: Routine): Assignment {
  const { name, command, prompt } = routine;
  const job: Section = {
    name: 'job',
    order: 30,
    required: true,
    build: () => `# Your job: the routine ${name}\n\nThe owner's own words.\n\n${fence(prompt)}`,
  };
  const way = command ? { engine: shellEngine(home, command) } : { sections: [job, ...sliceOf(home, routine)] };
  return { subject: name, ...claimantOf(routine), ...way };
}

/** When the budget and the engines next let it run, and what keeps it until then. */
export function putOff(home: Home, situation: Situation, routine: Routine, call: Call): { at: number; why?: string } {
  const { settings, spending, schedule, now } = situation;
  const decision = allowance(settings, spending, call.purpose, now, { ...ROUTINE, ...claimantOf(routine) });
  const engines = routine.command ? [] : usableEngines(home, ROUTINE.name).map(({ id }) => id);
  const outage = commonOutage(schedule, engines, now);
  const until = 'refused' in decision ? ('until' in decision ? decision.until : Number.POSITIVE_INFINITY) : 0;
  const delays = [
    { at: until, why: 'refused' in decision ? decision.refused : '' },
    { at: outage ? Date.parse(outage.until) : 0, why: `The engine is ${outage?.kind}.` },
  ];
  return [{ at: call.at }, ...delays.filter(({ at }) => at > now)].reduce((latest, each) =>
    each.at > latest.at ? each : latest,
  );
}

/** The standing once every time up to now is claimed. One run stands for all that were missed. */
function claimed(home: Home, routine: Routine, before: Standing): Standing & { last: NonNullable<Standing['last']> } {
  const now = home.now();
  let due = 0;
  for (const at of routine.timetable ? occurrences(routine.timetable, Date.parse(before.after)) : [])
    if (at > now || ++due > MISSES_COUNTED) break;
  const after = iso(Math.max(now, Date.parse(before.after)));
  return { ...before, after, last: { at: iso(now), missed: Math.max(0, due - 1) } };
}

export type RoutineResult = WakeResult | { outcome: 'called-off' | 'condition-failed'; reason: string };

/** Its time is claimed in the commit that reserves its wake, so no restart can run that time again. */
export function runRoutine(driver: Driver, routine: Routine, call: Omit<Call, 'at'>): Promise<RoutineResult> {
  const { home, features, signal, watch } = driver;
  const { name, condition } = routine;
  return asWriter(driver, async (recovered) => {
    const before = standingOf(home, routine);
    if (before.isNew) await register(home, routine);
    if (condition && call.isTimed) {
      // The desk is laid from the last commit.
      await transact(home, () => home.requireValidSettings());
      const { passed, how, detail } = await runAtDesk(home, features, condition, signal);
      if (signal.aborted) return { outcome: 'called-off', reason: 'selfsame was told to stop' };
      if (!passed) {
        const [next, isFault] = [claimed(home, routine, before), how !== 'exit 1'];
        noteCalledOff(home, name, { ...next, last: { ...next.last, condition: oneLine(detail, 200), isFault } });
        return { outcome: isFault ? 'condition-failed' : 'called-off', reason: detail };
      }
    }
    const next = claimed(home, routine, before);
    const seen = listMail(home, routineInbox(name)).map(({ id }) => mailKey(id));
    const tries = seen.some((key) => !before.seen.includes(key)) ? 1 : before.tries + 1;
    const { missed } = next.last;
    const result = await wake(home, {
      ...{ features, signal, watch, kind: ROUTINE, seat: WRITER, purpose: call.purpose },
      cause: `the routine ${name}: ${call.cause}${missed > 0 ? ` (it stands for ${missed} more that were missed)` : ''}`,
      assignment: {
        ...assignmentOf(home, routine),
        claim: (tx, { id }) => writeStanding(tx, name, { ...next, seen, tries, last: { ...next.last, wake: id } }),
      },
    });
    return { ...result, recovered };
  });
}

export function register(home: Home, routine: Routine): Promise<unknown> {
  return transact(home, (tx) => {
    writeStanding(tx, routine.name, standingOf(home, routine, tx));
    return tx.commit(`Schedule the routine ${routine.name}`, 'selfsame');
  });
}
