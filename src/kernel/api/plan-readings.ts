// The last reading of each plan, which is a subscription with limits on its use in windows of time. Readings are kept
// beside the homes' states, so that all homes on one login share it.
import { join } from 'node:path';
import * as v from 'valibot';
import { readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import { finiteNumber, readShape } from '../../base/files/shapes.ts';
import { relative } from '../../base/time/time.ts';
import { isCurrent, nameOfWindow, type PlanWindow, percent } from '../budget/plan-windows.ts';
import type { Home } from '../home/home.ts';
import { stateRoot } from '../home/state-folder.ts';
import type { Engine } from './engine.ts';

const LONGEST_WINDOW = 32 * 24 * 60;
const MOST_WINDOWS = 12;

const window = v.object({
  minutes: v.pipe(finiteNumber, v.gtValue(0), v.maxValue(LONGEST_WINDOW)),
  model: v.optional(v.pipe(v.string(), v.regex(/^[a-z]{1,20}$/))),
  used: v.pipe(finiteNumber, v.minValue(0)),
  resetsAt: finiteNumber,
  isPaid: v.optional(v.boolean()),
});

const reading = v.object({ at: finiteNumber, windows: v.array(window) });
export type PlanReading = v.InferOutput<typeof reading>;

type Subscriber = Pick<Engine, 'home' | 'model' | 'plan'>;

function fileOf({ home, plan }: Subscriber): string | undefined {
  const login = plan?.login();
  return login && join(stateRoot(home.runtime), 'plans', `${login}.json`);
}

const readFile = (file: string | undefined) => (file ? readShape(reading, readJson(file)) : undefined);

/**
 * The last reading, with only the windows that are still open and bind this engine's model. Undefined if there are
 * none.
 */
export function readPlan(engine: Subscriber): PlanReading | undefined {
  const known = readFile(fileOf(engine));
  const binds = (each: PlanWindow) =>
    isCurrent(each, engine.home.now()) && (!each.model || engine.model?.includes(each.model));
  const windows = known?.windows.filter(binds) ?? [];
  return known && windows.length > 0 ? { at: known.at, windows } : undefined;
}

/**
 * Merges reported windows into the stored reading. Once extra usage has been billed, no later figure reopens that
 * window.
 */
export function notePlan(engine: Subscriber, reported: PlanWindow[]): void {
  const file = fileOf(engine);
  const now = engine.home.now();
  const fresh = reported.filter((each) => v.is(window, each) && isCurrent(each, now));
  if (!file || fresh.length === 0) return;
  const old = readFile(file)?.windows.filter((each) => isCurrent(each, now)) ?? [];
  const inOrder = [...old, ...fresh, ...old.filter(({ isPaid }) => isPaid)];
  const windows = [...new Map(inOrder.map((each) => [nameOfWindow(each), each])).values()].slice(0, MOST_WINDOWS);
  writeWhole(file, JSON.stringify({ at: now, windows: windows.sort((one, other) => one.minutes - other.minutes) }));
}

export function forgetPlan(engine: Subscriber): void {
  const file = fileOf(engine);
  if (file) removeAll(file);
}

/** `42% of the 5 hours (resets in 2h); 61% of the week (resets in 3d); read 4m ago`. */
export function describeReading(home: Pick<Home, 'now'>, { at, windows }: PlanReading): string {
  const now = home.now();
  const parts = windows.map(
    (each) =>
      `${percent(each.used)} of the ${nameOfWindow(each)} used (${each.isPaid ? 'then paid extra usage; ' : ''}resets ${relative(each.resetsAt, now)})`,
  );
  return [...parts, `read ${now - at < 1000 ? 'just now' : relative(at, now)}`].join('; ');
}

export interface KnownPlan<Each extends Engine = Engine> {
  engine: Each;
  reading: PlanReading | undefined;
}

/** The plans that these engines draw on, each once. */
export function plansOf<Each extends Engine>(engines: Each[]): KnownPlan<Each>[] {
  const byLogin = Map.groupBy(engines, ({ plan }) => plan?.login());
  return [...byLogin].flatMap(([login, [engine]]) => (login && engine ? { engine, reading: readPlan(engine) } : []));
}
