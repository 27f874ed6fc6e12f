import { setTimeout as sleep } from 'node:timers/promises';
import { lookAt } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { acquire, isLocked } from '../home/locks.ts';
import { formatDuration, MINUTE, SECOND } from '../home/quantity.ts';
import { explain, Refusal } from '../home/refusal.ts';
import { SETTINGS_FILE } from '../home/settings.ts';
import { oneLine } from '../home/text.ts';
import { identify } from '../sandbox/processes.ts';
import type { Duty, Feature, Lead } from '../wake/feature.ts';
import { WORK } from '../wake/kinds.ts';
import type { WakeEvent } from '../wake/operation.ts';
import { asWriter, needsRecovery } from '../wake/recover.ts';
import { SCHEDULE_FILE } from '../wake/schedule.ts';
import { isNight } from '../wake/seats.ts';
import { wake } from '../wake/wake.ts';
import { checkUp } from './check-up.ts';
import { runCompanions } from './companions.ts';
import { callAddress } from './notify.ts';
import { describePlan, type Plan, plan, readSituation } from './plan.ts';
import { writePulse } from './pulse.ts';
import { describeLanding, describeResult } from './report.ts';

export interface DaemonOptions {
  features: Feature[];
  signal: AbortSignal;
  /** Said once it is sure to be the only daemon. */
  greeting: string;
  say(line: string): void;
  watch(event: WakeEvent): void;
}

/** Short ticks against stored times survive sleep, clock changes and gaps too long for a timer. */
const TICK = SECOND / 4;
/** How often everything is read afresh, although nothing seems to have changed. */
const REVIEW = 30 * SECOND;
const PING = 5 * MINUTE;
/** What one step may take beyond the engine's own time: landing, checks and upkeep. */
const STEP_ALLOWANCE = 30 * MINUTE;

function routineFiles(home: Home): string[] {
  return ['routines', 'inbox/routines'].flatMap((folder) => home.list(folder).map((name) => `${folder}/${name}`));
}

/** Changes when the owner or a wake does something that could bring the next wake forward. */
function fingerprint(home: Home): string {
  return [SETTINGS_FILE, SCHEDULE_FILE, 'MEMORY.md', 'inbox', 'directives', 'routines', ...routineFiles(home)]
    .map((path) => lookAt(home.path(path))?.mtimeMs)
    .join();
}

class Daemon {
  readonly #home: Home;
  readonly #options: DaemonOptions;
  #lastSaid = '';
  #lastPing = Number.NEGATIVE_INFINITY;

  constructor(home: Home, options: DaemonOptions) {
    this.#home = home;
    this.#options = options;
  }

  /** Says a thing once, however often it stays true. */
  announce(key: string, line: string): void {
    if (key !== this.#lastSaid) this.#options.say(line);
    this.#lastSaid = key;
  }

  /** Alerts, and pings the dead-man address if nothing is wrong. Returns what blocks every wake. */
  async inspect(error: string | undefined): Promise<string[]> {
    const { current, alerts } = await checkUp(this.#home, this.#options.features, error);
    for (const alert of alerts) this.#options.say(`Alert: ${alert}`);
    if (!current.some(({ failing }) => failing) && performance.now() - this.#lastPing >= PING) {
      this.#lastPing = performance.now();
      await callAddress(this.#home, 'alerts.deadman').catch((error) => this.#options.say(explain(error)));
    }
    return current.filter(({ key }) => key === 'blocked').map(({ text }) => text);
  }

  async #wake(due: Plan, lead: Lead | undefined): Promise<boolean> {
    const home = this.#home;
    const late = home.now() - due.at;
    const cause =
      late > 5 * MINUTE
        ? `${due.cause} (${formatDuration(late)} ago; one wake stands for any missed since)`
        : due.cause;
    const result = await (lead?.wake({ ...this.#options, home }, due.purpose, cause) ??
      wake(home, { ...this.#options, kind: WORK, purpose: due.purpose, cause }));
    this.announce(result.landed?.commit ?? `${result.reason}`, describeResult(result));
    return Boolean(result.landed);
  }

  async #doOneOf(duties: Duty[]): Promise<boolean> {
    const { signal } = this.#options;
    for (const duty of duties) {
      const driver = { ...this.#options, home: this.#home, say: (line: string) => this.announce(line, line) };
      if (!signal.aborted && (await duty.run(driver))) return true;
    }
    return false;
  }

  /** Does what is due. Returns when to come back, unless something changes first. */
  async step(lastError: string | undefined): Promise<number> {
    const home = this.#home;
    const { features, say, signal } = this.#options;
    home.requireWriter();
    if (isLocked(home.lockPath('writer')) || isNight(home)) return home.now() + SECOND;
    if (needsRecovery(home, features)) {
      await asWriter({ home, features, signal }, (landed) =>
        landed.map((each) => say(`Recovered: ${describeLanding(each)}`)),
      );
    }
    const blocked = (await this.inspect(lastError)).join('\n');
    const situation = readSituation(home, features);
    const next = plan(situation);
    const { paused } = situation.schedule;
    const duties = (paused || !home.settings['wake.scheduled'] ? [] : features)
      .flatMap((feature) => feature.duties?.(home, features) ?? [])
      .filter((duty) => !blocked || duty.needsNoWake)
      .sort((one, other) => one.at - other.at);
    const due = duties.filter(({ at }) => at <= situation.now);
    const isWakeDue = next && !blocked && !paused && next.at <= situation.now;
    // Otherwise what has waited longest goes first, so that neither a busy chain nor a slow routine starves the other.
    const goesFirst = ({ at, isUrgent }: Duty) => isUrgent || !isWakeDue || (next.purpose === 'self' && at <= next.at);
    if (await this.#doOneOf(due.filter(goesFirst))) return 0;
    if (isWakeDue && !signal.aborted && (await this.#wake(next, situation.lead))) return 0;
    if (await this.#doOneOf(due.filter((duty) => !goesFirst(duty)))) return 0;

    if (blocked) this.announce(blocked, `No wake can run. ${blocked}`);
    else if (!isWakeDue && due.length === 0)
      this.announce(JSON.stringify([paused, next]), `Next wake: ${describePlan(home, next, situation)}.`);
    const times = [...duties, ...(next && !paused && !blocked ? [next] : [])].map(({ at }) => at);
    return Math.min(...times.filter((at) => at > situation.now));
  }
}

async function loop(home: Home, options: DaemonOptions): Promise<void> {
  let deadline = 0;
  // A step that runs far past its time is stuck, and must not look alive. Each sign of progress gives it more.
  const extend = (expected = 0) => {
    const { 'wake.timeout': wake, 'night.timeout': stage } = home.settings;
    deadline = performance.now() + Math.max(wake, stage, expected) + STEP_ALLOWANCE;
  };
  const daemon = new Daemon(home, {
    ...options,
    say(line) {
      extend();
      options.say(line);
    },
    watch(event) {
      options.watch(event);
      if (event.type === 'started') extend(event.wake.reserved.minutes * MINUTE);
    },
  });
  const identity = identify(process.pid);
  let error: string | undefined;
  let lastBeat = 0;
  const beat = (stopped?: true) => {
    // By the wall clock, so that it beats at once when the machine comes out of sleep.
    if (!stopped && Math.abs(Date.now() - lastBeat) < Math.min(15 * SECOND, home.settings['alerts.stall'] / 4)) return;
    lastBeat = Date.now();
    try {
      writePulse(home, { process: identity, error, stopped });
    } catch {
      // A pulse that cannot be written is a missed one, and the watchdog reports that.
    }
  };

  while (!options.signal.aborted) {
    beat();
    const seen = fingerprint(home);
    extend();
    const beating = setInterval(() => performance.now() < deadline && beat(), TICK);
    const errorBefore = error;
    let comeBack = Number.POSITIVE_INFINITY;
    try {
      comeBack = await daemon.step(error);
      error = undefined;
    } catch (cause) {
      if (cause instanceof Refusal && cause.kind === 'busy') comeBack = home.now() + SECOND;
      else error = oneLine(home.secrets().redact(explain(cause)), 500);
    }
    if (error !== errorBefore) lastBeat = 0;
    beat();
    if (error) {
      daemon.announce(error, `Error, and it will try again: ${error}`);
      await daemon.inspect(error).catch(() => {});
    }
    clearInterval(beating);

    const review = performance.now() + REVIEW;
    // A step that fails may itself touch the files, and must not then be retried in a tight loop.
    if (error) await sleep(SECOND);
    while (
      !options.signal.aborted &&
      home.now() < comeBack &&
      performance.now() < review &&
      fingerprint(home) === seen
    ) {
      await sleep(TICK);
      beat();
    }
  }
  beat(true);
}

/** Keeps the chain going until `signal` aborts. No fault in a step ends it: the fault is reported and retried. */
export async function runDaemon(home: Home, options: DaemonOptions): Promise<void> {
  home.requireWriter();
  const lock = await acquire(home.lockPath('daemon'), SECOND);
  if (!lock) throw new Refusal('The daemon is running already for this home.', '`selfsame status` shows it.', 'busy');
  const over = new AbortController();
  options.say(options.greeting);
  const companions = runCompanions({ ...options, home, signal: AbortSignal.any([options.signal, over.signal]) });
  try {
    await loop(home, options);
  } finally {
    over.abort();
    await companions;
    lock.release();
  }
}
