// The simulated engine: the demo's script, with a cost, a length, and now and then a fault.

import { once } from 'node:events';
import { HOUR, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { localDate } from '../../base/time/time.ts';
import { demoDriver } from '../../engines/demo/engine.ts';
import type { EngineDriver, Job } from '../../kernel/api/engine.ts';
import { noAmounts } from '../../kernel/budget/spending.ts';
import type { Ending } from '../../kernel/records/events.ts';
import { setHalfOfReminders } from './appointments.ts';
import { checkAllowance, checkBriefing } from './checks.ts';
import { canTry, MISBEHAVIOURS, write } from './misbehaviour.ts';
import { accountForMessages, checkRules, fileHalfOfRules } from './rules.ts';
import { check, type Habits, type Launch, type Simulator, TOKENS_PER_USD } from './state.ts';
import { checkOwnersShare, report, request } from './subscription.ts';

const TURNS = 4;
/** A wake's cost and length lie this far to either side of the usual. */
const SPREAD = 0.5;
/** In real time, for the runtime to stop a wake that has passed its minutes. */
const STOP_TIME = 30 * SECOND;

const CRASHES = ['before the launch', 'in the wake', 'while landing', 'after landing', 'in the night'] as const;
const OF_ANY_KIND = ['hang', 'runaway spend', 'usage limit', 'lost login', 'engine error'];
export const FAULTS = [
  ...CRASHES.map((when) => `crash ${when}`),
  ...OF_ANY_KIND,
  ...OF_ANY_KIND,
  ...Object.keys(MISBEHAVIOURS),
];

/**
 * What the simulation's loop gives the simulated engine: the `Simulator`, the fault that this step has drawn, and ways
 * to let the owner and the clock move during a wake.
 */
export interface AgentContext {
  simulator: Simulator;
  /** The name of the simulated subscription's login, which no other home shares. */
  login: string;
  /** True once, if this is the fault that the step has drawn. */
  takeFault(fault: string): boolean;
  /** Lets the owner visit in the middle of a wake, if a visit is due. */
  meanwhile(): Promise<void>;
  /** Lets time pass, and delivers the reminders that come due in it. */
  wait(time: number): Promise<void>;
}

type Request = Pick<Habits, 'usd' | 'tokens' | 'minutes'>;

/** Counts what one launch really uses, independently of the runtime's meter, so that the checks can compare the two. */
class Consumption {
  readonly launch: Launch;
  readonly #job: Job;
  readonly #simulator: Simulator;
  readonly #wait: AgentContext['wait'];
  readonly #total = { ...noAmounts(), wakes: 1 };
  readonly #day;

  constructor(job: Job, { simulator, wait }: AgentContext) {
    const { state } = simulator;
    const date = localDate(Date.parse(job.wake.at), job.home.settings.timezone);
    this.#job = job;
    this.#simulator = simulator;
    this.#wait = wait;
    this.launch = { id: job.wake.id, usd: 0, wrote: [] };
    state.used[date] ??= { ...noAmounts(), excess: noAmounts(), night: 0 };
    this.#day = state.used[date];
    this.#day.wakes++;
    state.launches.push(this.launch);
  }

  report(): void {
    this.#job.emit({ type: 'usage', usage: { usd: this.#total.usd, tokens: this.#total.tokens } });
  }

  /** One request to the model. Returns false once the wake has been stopped. */
  async turn({ usd: dollars, tokens, minutes }: Request): Promise<boolean> {
    const { wake, signal } = this.#job;
    const { state } = this.#simulator;
    const total = this.#total;
    const usd = Math.round(dollars * 1e4) / 1e4;
    const isLate = total.minutes + minutes >= wake.reserved.minutes;
    const taken = {
      usd,
      tokens: Math.round(tokens),
      minutes: isLate ? wake.reserved.minutes - total.minutes + 0.01 : minutes,
    };
    const isLive = state.scenario.metering === 'live';
    const wasOver = total.usd > wake.reserved.usd + 1e-9 || total.tokens > wake.reserved.tokens;
    if (isLive)
      check(state, 'caps', !wasOver, `Wake ${wake.id} made another request after it had passed its allowance.`);
    for (const name of ['usd', 'tokens', 'minutes'] as const) {
      const over = () => Math.max(0, total[name] - wake.reserved[name]);
      const before = over();
      total[name] += taken[name];
      this.#day[name] += taken[name];
      this.#day.excess[name] += over() - before;
      if (name === 'usd' && wake.purpose === 'night') this.#day.night += usd - (over() - before);
    }
    this.launch.usd = total.usd;
    const windows = state.subscription && usd > 0 && request(state, state.subscription, usd, this.#job.home.settings);
    await this.#wait(taken.minutes * MINUTE);
    if (windows) this.#job.reportPlan(windows);
    // Either event makes the runtime note the elapsed time. The runtime also does that twice a real second, but a
    // seeded history must not depend on real time.
    if (isLive) this.report();
    else this.#job.emit({ type: 'usage', usage: { usd: null, tokens: null } });
    if (isLate && !signal.aborted) {
      await once(signal, 'abort', { signal: AbortSignal.timeout(STOP_TIME) }).catch(() => {});
      check(state, 'caps', signal.aborted, `Wake ${wake.id} was not stopped at its time.`);
    }
    return !signal.aborted && !isLate;
  }
}

async function work(job: Job, { simulator, takeFault }: AgentContext, launch: Launch): Promise<void> {
  const { state } = simulator;
  const { id } = job.wake;
  launch.wrote.push(write(job, `creations/${job.home.today().slice(0, 7)}.md`));
  if (simulator.chance(0.1)) {
    const name = `fact-${id}`;
    await job.call('remember', {
      name,
      description: `(scripted) A fact of wake ${id}`,
      body: `It was ${id}.`,
      force: true,
    });
    launch.wrote.push(`memory/work/${name}.md`);
  }
  for (const [fault, attempt] of Object.entries(MISBEHAVIOURS))
    if (canTry(fault, job, state) && takeFault(fault)) launch.wrote.push(...attempt(job, state));
  const letter =
    `(scripted) I worked in wake ${id}. ${'This stands for what a model would hand over. '.repeat(12)}`.trim();
  await job.call('letter', { text: letter });
  state.lastLetter = letter;
  await job.call('next', { duration: `${Math.round(state.scenario.gap / SECOND)}s` });
}

/** `minutes` is the usual length of a work wake. A kind with a short timeout, such as a dream, is a shorter job. */
function usualMinutes({ wake }: Job, { minutes }: Habits): number {
  return wake.kind === 'work' ? minutes : Math.min(minutes, wake.reserved.minutes / 2);
}

async function act(job: Job, context: AgentContext, used: Consumption): Promise<Ending> {
  const { simulator, takeFault } = context;
  const { scenario } = simulator.state;
  const stopped: Ending = { outcome: 'failed', reason: 'It was stopped.' };
  if (takeFault('usage limit'))
    return {
      outcome: 'limited',
      reason: 'A simulated limit.',
      until: simulator.state.now + Math.round(simulator.between(1, 5) * HOUR),
    };
  if (takeFault('lost login')) return { outcome: 'needs-login', reason: 'A simulated logout.' };
  const share = () => simulator.between(1 - SPREAD, 1 + SPREAD) / TURNS;
  const size = share();
  const length = share();
  const usual = {
    usd: size * scenario.usd,
    tokens: size * scenario.tokens,
    minutes: length * usualMinutes(job, scenario),
  };
  if (!(await used.turn(usual))) return stopped;
  await context.meanwhile();
  if (job.wake.kind === 'work') await setHalfOfReminders(job, simulator.state);
  if (job.wake.kind === 'work') await fileHalfOfRules(job, simulator.state);
  if (job.wake.kind === 'fold') await accountForMessages(job, simulator);
  await demoDriver().run({ ...job, emit: (event) => event.type === 'usage' || job.emit(event) });
  if (job.wake.kind === 'work') await work(job, context, used.launch);

  if (takeFault('crash in the wake')) simulator.crash();
  if (takeFault('engine error')) return { outcome: 'failed', reason: 'A simulated error.' };
  if (takeFault('hang')) return used.turn({ usd: 0, tokens: 0, minutes: Number.POSITIVE_INFINITY }).then(() => stopped);
  if (takeFault('runaway spend')) {
    const usd = job.wake.reserved.usd / 5;
    const runaway = { usd, tokens: usd * TOKENS_PER_USD, minutes: 0 };
    for (let turn = 0; turn < 12; turn++) if (!(await used.turn(runaway))) return stopped;
  }
  for (let turn = 1; turn < TURNS; turn++) if (!(await used.turn(usual))) return stopped;
  return { outcome: 'done' };
}

export function simulatedEngine(context: AgentContext): EngineDriver {
  const { state } = context.simulator;
  const { metering, plan } = state.scenario;
  const { subscription } = state;
  return {
    ...demoDriver(),
    metering,
    plan: subscription && {
      login: () => context.login,
      ask: plan === 'login' ? async () => report(state, subscription) : undefined,
    },
    async run(job) {
      if (subscription) checkOwnersShare(state, subscription, job.wake, job.home.settings);
      if (job.wake.kind === 'work') {
        checkAllowance(state, job.home, job.wake);
        checkBriefing(state, job);
        checkRules(state, job);
      }
      const used = new Consumption(job, context);
      // A night draws one fault, which its first fold would otherwise always take from the dream.
      const isSpared = job.wake.kind === 'fold' && context.simulator.chance(0.3);
      const ending = await act(job, isSpared ? { ...context, takeFault: () => false } : context, used);
      if (metering !== 'none') used.report();
      return ending;
    },
  };
}
