// The simulated engine: the demo's script, with a cost, a length, and now and then a fault.

import { once } from 'node:events';
import { HOUR, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { localDate } from '../../base/time/time.ts';
import { demoDriver } from '../../engines/demo/engine.ts';
import type { EngineDriver, Job } from '../../kernel/api/engine.ts';
import { noAmounts } from '../../kernel/budget/spending.ts';
import type { Ending } from '../../kernel/records/events.ts';
import { setHalfOfThem } from './appointments.ts';
import { checkAllowance, checkBriefing } from './checks.ts';
import { canTry, MISCHIEF, write } from './mischief.ts';
import { accountForMessages, checkRules, fileHalfOfThem } from './rules.ts';
import { check, type Habits, type Launch, type Stage, TOKENS_PER_USD } from './story.ts';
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
  ...Object.keys(MISCHIEF),
];

export interface Cast {
  stage: Stage;
  /** Names its plan, which no other home shares. */
  login: string;
  /** True once, if this is the fault that the step has drawn. */
  strikes(fault: string): boolean;
  /** The owner may come by in the middle of a wake. */
  meanwhile(): Promise<void>;
  /** Lets time pass, in which the daemon rings what comes due. */
  wait(time: number): Promise<void>;
}

type Request = Pick<Habits, 'usd' | 'tokens' | 'minutes'>;

/** What one launch really uses, whatever the runtime makes of it. */
class Consumption {
  readonly launch: Launch;
  readonly #job: Job;
  readonly #stage: Stage;
  readonly #wait: Cast['wait'];
  readonly #total = { ...noAmounts(), wakes: 1 };
  readonly #day;

  constructor(job: Job, { stage, wait }: Cast) {
    const { story } = stage;
    const date = localDate(Date.parse(job.wake.at), job.home.settings.timezone);
    this.#job = job;
    this.#stage = stage;
    this.#wait = wait;
    this.launch = { id: job.wake.id, usd: 0, wrote: [] };
    story.used[date] ??= { ...noAmounts(), excess: noAmounts(), night: 0 };
    this.#day = story.used[date];
    this.#day.wakes++;
    story.launches.push(this.launch);
  }

  report(): void {
    this.#job.emit({ type: 'usage', usage: { usd: this.#total.usd, tokens: this.#total.tokens } });
  }

  /** One request to the model. Returns false once the wake has been stopped. */
  async turn({ usd: dollars, tokens, minutes }: Request): Promise<boolean> {
    const [{ wake, signal }, { story }, total] = [this.#job, this.#stage, this.#total];
    const usd = Math.round(dollars * 1e4) / 1e4;
    const isLate = total.minutes + minutes >= wake.reserved.minutes;
    const taken = {
      usd,
      tokens: Math.round(tokens),
      minutes: isLate ? wake.reserved.minutes - total.minutes + 0.01 : minutes,
    };
    const isLive = story.plot.metering === 'live';
    const wasOver = total.usd > wake.reserved.usd + 1e-9 || total.tokens > wake.reserved.tokens;
    if (isLive)
      check(story, 'caps', !wasOver, `Wake ${wake.id} made another request after it had passed its allowance.`);
    for (const name of ['usd', 'tokens', 'minutes'] as const) {
      const over = () => Math.max(0, total[name] - wake.reserved[name]);
      const before = over();
      total[name] += taken[name];
      this.#day[name] += taken[name];
      this.#day.excess[name] += over() - before;
      if (name === 'usd' && wake.purpose === 'night') this.#day.night += usd - (over() - before);
    }
    this.launch.usd = total.usd;
    const windows = story.subscription && usd > 0 && request(story, story.subscription, usd, this.#job.home.settings);
    await this.#wait(taken.minutes * MINUTE);
    if (windows) this.#job.reportPlan(windows);
    // Either makes the runtime note the time. It also does that twice a second, which no history may depend on.
    if (isLive) this.report();
    else this.#job.emit({ type: 'usage', usage: { usd: null, tokens: null } });
    if (isLate && !signal.aborted) {
      await once(signal, 'abort', { signal: AbortSignal.timeout(STOP_TIME) }).catch(() => {});
      check(story, 'caps', signal.aborted, `Wake ${wake.id} was not stopped at its time.`);
    }
    return !signal.aborted && !isLate;
  }
}

async function work(job: Job, { stage, strikes }: Cast, launch: Launch): Promise<void> {
  const { story } = stage;
  const { id } = job.wake;
  launch.wrote.push(write(job, `creations/${job.home.today().slice(0, 7)}.md`));
  if (stage.chance(0.1)) {
    const name = `fact-${id}`;
    await job.call('remember', {
      name,
      description: `(scripted) A fact of wake ${id}`,
      body: `It was ${id}.`,
      force: true,
    });
    launch.wrote.push(`memory/work/${name}.md`);
  }
  for (const [fault, attempt] of Object.entries(MISCHIEF))
    if (canTry(fault, job, story) && strikes(fault)) launch.wrote.push(...attempt(job, story));
  const letter =
    `(scripted) I worked in wake ${id}. ${'This stands for what a model would hand over. '.repeat(12)}`.trim();
  await job.call('letter', { text: letter });
  story.lastLetter = letter;
  await job.call('next', { duration: `${Math.round(story.plot.gap / SECOND)}s` });
}

/** The habit is that of work. A kind with a short timeout, such as a dream, is a shorter job. */
function usualMinutes({ wake }: Job, { minutes }: Habits): number {
  return wake.kind === 'work' ? minutes : Math.min(minutes, wake.reserved.minutes / 2);
}

async function act(job: Job, cast: Cast, used: Consumption): Promise<Ending> {
  const { stage, strikes } = cast;
  const { plot } = stage.story;
  const stopped: Ending = { outcome: 'failed', reason: 'It was stopped.' };
  if (strikes('usage limit'))
    return {
      outcome: 'limited',
      reason: 'A simulated limit.',
      until: stage.story.now + Math.round(stage.between(1, 5) * HOUR),
    };
  if (strikes('lost login')) return { outcome: 'needs-login', reason: 'A simulated logout.' };
  const share = () => stage.between(1 - SPREAD, 1 + SPREAD) / TURNS;
  const [size, length] = [share(), share()];
  const usual = { usd: size * plot.usd, tokens: size * plot.tokens, minutes: length * usualMinutes(job, plot) };
  if (!(await used.turn(usual))) return stopped;
  await cast.meanwhile();
  if (job.wake.kind === 'work') await setHalfOfThem(job, stage.story);
  if (job.wake.kind === 'work') await fileHalfOfThem(job, stage.story);
  if (job.wake.kind === 'fold') await accountForMessages(job, stage);
  await demoDriver().run({ ...job, emit: (event) => event.type === 'usage' || job.emit(event) });
  if (job.wake.kind === 'work') await work(job, cast, used.launch);

  if (strikes('crash in the wake')) stage.crash();
  if (strikes('engine error')) return { outcome: 'failed', reason: 'A simulated error.' };
  if (strikes('hang')) return used.turn({ usd: 0, tokens: 0, minutes: Number.POSITIVE_INFINITY }).then(() => stopped);
  if (strikes('runaway spend')) {
    const usd = job.wake.reserved.usd / 5;
    const runaway = { usd, tokens: usd * TOKENS_PER_USD, minutes: 0 };
    for (let turn = 0; turn < 12; turn++) if (!(await used.turn(runaway))) return stopped;
  }
  for (let turn = 1; turn < TURNS; turn++) if (!(await used.turn(usual))) return stopped;
  return { outcome: 'done' };
}

export function simulatedEngine(cast: Cast): EngineDriver {
  const { story } = cast.stage;
  const { metering, plan } = story.plot;
  const { subscription } = story;
  return {
    ...demoDriver(),
    metering,
    plan: subscription && {
      login: () => cast.login,
      ask: plan === 'login' ? async () => report(story, subscription) : undefined,
    },
    async run(job) {
      if (subscription) checkOwnersShare(story, subscription, job.wake, job.home.settings);
      if (job.wake.kind === 'work') {
        checkAllowance(story, job.home, job.wake);
        checkBriefing(story, job);
        checkRules(story, job);
      }
      const used = new Consumption(job, cast);
      // A night draws one fault, which its first fold would otherwise always take from the dream.
      const isSpared = job.wake.kind === 'fold' && cast.stage.chance(0.3);
      const ending = await act(job, isSpared ? { ...cast, strikes: () => false } : cast, used);
      if (metering !== 'none') used.report();
      return ending;
    },
  };
}
