// Which engine takes a wake, and how long a wake waits when an outage or a plan's windows leave none.

import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { type Engine, usableEngines } from '../api/engine.ts';
import { notePlan, readPlan } from '../api/plan-readings.ts';
import { type PlanHold, type PlanUse, planHold } from '../budget/plan-windows.ts';
import type { Home } from '../home/home.ts';
import { describeOutage, outagesInForce, withoutLiftedOutages } from '../records/outages.ts';
import type { SandboxStatus } from '../records/sandbox-status.ts';
import { readSchedule, type Schedule } from '../records/schedule.ts';
import { probeSandbox } from '../sandbox/sandbox.ts';
import { withSandbox } from '../sandbox/sandboxed-command.ts';
import { handOverVariables } from '../secrets/variables.ts';
import type { Call } from './call.ts';

/** No engine is free for a wake, and only time or the owner will change that. */
export class UsageLimit extends Refusal {}

/** A plan is not read again until its last reading is this old. */
const READING_LIFETIME = MINUTE;
const ASK_TIMEOUT = 30 * SECOND;

/** Looks up, by an engine's id, whether its subscription is too far used for a wake. */
export type Holds = (engine: string, planUse: PlanUse) => PlanHold | undefined;

export function holdOn(engine: Engine, planUse: PlanUse): PlanHold | undefined {
  return planHold(readPlan(engine)?.windows ?? [], engine.home.settings, planUse, engine.home.now());
}

export function holdsOf(engines: Engine[]): Holds {
  return (id, planUse) => engines.filter((engine) => engine.id === id).map((engine) => holdOn(engine, planUse))[0];
}

/** How long a wake has to wait for an engine, and why. */
export interface Wait {
  until: number;
  why: string;
  /** The wait ends as soon as the owner logs in. */
  isLogin?: boolean;
}

/**
 * Undefined if one of these engines is free now. A fallback takes over at a usage limit, but not while wakes are only
 * being spread out.
 */
export function waitForEngine(
  { schedule, engines, holds, now }: { schedule: Schedule; engines: string[]; holds?: Holds; now: number },
  planUse: PlanUse,
): Wait | undefined {
  const waits: Wait[] = [];
  for (const engine of engines) {
    const [outage] = outagesInForce(schedule, [engine], now);
    const hold = holds?.(engine, planUse);
    const out = outage && {
      until: Date.parse(outage.until),
      why: `The engine is ${describeOutage(outage)}.`,
      isLogin: outage.kind === 'needs-login',
    };
    const wait = out && out.until > (hold?.until ?? 0) + SECOND ? out : hold;
    if (!wait) return undefined;
    waits.push(wait);
    if (!outage && hold?.limit === 'pace') break;
  }
  return waits.sort((one, other) => one.until - other.until)[0];
}

type EngineRequest = Pick<Call, 'kind' | 'purpose' | 'assignment' | 'planUse' | 'tried'>;

const planUseOf = ({ purpose, kind, assignment, planUse }: EngineRequest): PlanUse =>
  planUse ?? { purpose, isPunctual: assignment?.isPunctual || kind.isPunctual || Boolean(assignment?.parent) };

/**
 * The first engine that has no outage and whose plan has room. One that was logged out is tried early when nothing else
 * is left, or when the owner asks, who may just have logged in.
 */
export function chooseEngine(home: Home, stored: Schedule, call: EngineRequest): Engine {
  const schedule = withoutLiftedOutages(stored, home.settings);
  const { kind, purpose, tried = [] } = call;
  const engines = usableEngines(home, kind.name);
  const planUse = planUseOf(call);
  const now = home.now();
  const ids = engines.map(({ id }) => id);
  const outages = outagesInForce(schedule, ids, now);
  const outageOf = (engine: Engine) => outages.find((outage) => outage.engine === engine.id)?.kind;
  const hasRoom = (engine: Engine) => (holdOn(engine, planUse)?.limit ?? 'pace') === 'pace';
  const open = engines.filter(
    (engine) => !tried.includes(engine.id) && outageOf(engine) !== 'limited' && hasRoom(engine),
  );
  const free = purpose === 'owner' ? open[0] : open.find((engine) => !outageOf(engine));
  const engine = free ?? (tried.length === 0 ? open[0] : undefined);
  const obstacle = engine?.obstacle();
  if (obstacle) throw new Refusal(obstacle);
  const paced = engine && holdOn(engine, planUse);
  if (engine && !paced) return engine;
  const wait = paced ?? waitForEngine({ schedule, engines: ids, holds: holdsOf(engines), now }, planUse);
  const until = home.when(wait?.until ?? now);
  if (wait && 'limit' in wait) throw new UsageLimit(wait.why, `There is room again at ${until}.`);
  throw new UsageLimit(
    `${ids.length > 1 ? 'Every' : 'The'} engine is at its usage limit until ${until}.`,
    'If the limit has lifted early, `selfsame resume` clears it.',
  );
}

/** Asks the CLI how much of its plan is used, which calls no model. If it cannot say, the last reading is kept. */
async function askPlan(engine: Engine, sandbox: SandboxStatus, signal?: AbortSignal): Promise<void> {
  const { home, plan } = engine;
  const age = home.now() - (readPlan(engine)?.at ?? Number.NEGATIVE_INFINITY);
  if (!plan?.ask || !plan.login() || (age >= 0 && age < READING_LIFETIME) || engine.obstacle()) return;
  const variables = handOverVariables(home, engine.accessVariables());
  const spec = {
    own: {},
    grant: { read: home.settings['sandbox.read'], write: [] },
    network: home.settings['sandbox.network'],
  };
  const stop = AbortSignal.any([AbortSignal.timeout(ASK_TIMEOUT), ...(signal ? [signal] : [])]);
  const windows = await withSandbox(home, sandbox, spec, async ({ launcher }) =>
    plan.ask?.({
      ...launcher.surroundings,
      variables,
      withoutOwnerTools: true,
      run: (program) => launcher.runProgram(program, variables, { stop }),
    }),
  ).catch(() => undefined);
  notePlan(engine, windows ?? []);
}

/** Before a launch: asks each engine in line, up to the first whose plan has room. */
export async function askPlans(
  home: Home,
  call: EngineRequest & { signal?: AbortSignal },
  probe?: Promise<SandboxStatus>,
): Promise<void> {
  const schedule = readSchedule(home);
  if (call.assignment?.engine || !schedule || (schedule.paused && !call.kind.ignoresPause)) return;
  for (const engine of usableEngines(home, call.kind.name)) {
    const [outage] = outagesInForce(withoutLiftedOutages(schedule, home.settings), [engine.id], home.now());
    if (outage?.kind === 'limited' || call.tried?.includes(engine.id)) continue;
    if (engine.plan) await askPlan(engine, await (probe ?? probeSandbox(home)), call.signal);
    if (!outage && (holdOn(engine, planUseOf(call))?.limit ?? 'pace') === 'pace') return;
  }
}
