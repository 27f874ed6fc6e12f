import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeWhole } from '../../base/files/files.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { addDays, instantOf, localDate } from '../../base/time/time.ts';
import { withSuppliedEngine } from '../../engines/supplied.ts';
import { NO_FAILURES, writeFoldState } from '../../features/night/fold-record.ts';
import { WORK } from '../../features/wakes/kinds.ts';
import { endWatch, readWatches } from '../../features/watches/watches.ts';
import type { EngineDriver, Job } from '../../kernel/api/engine.ts';
import { featuresOf } from '../../kernel/api/feature.ts';
import type { Reply } from '../../kernel/api/operation.ts';
import { type Caller, callAsOwner } from '../../kernel/api/owner-call.ts';
import { ledgerDates } from '../../kernel/budget/ledger.ts';
import { awaitsCheck } from '../../kernel/directives/claims.ts';
import { readDirectives, writeDirective } from '../../kernel/directives/directives.ts';
import { becomeKeeper } from '../../kernel/home/creation.ts';
import { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact, transactAsAnyone } from '../../kernel/home/transaction.ts';
import type { Ending } from '../../kernel/records/events.ts';
import { emptySchedule, writeSchedule } from '../../kernel/records/schedule.ts';
import type { SettingValues } from '../../kernel/settings/edit.ts';
import { SETTINGS_FILE } from '../../kernel/settings/parse.ts';
import type { Call } from '../../kernel/wake/call.ts';
import { type WakeResult, wake } from '../../kernel/wake/wake.ts';
import { copyHome } from './copy.ts';
import { baseSettings, settingsText } from './settings.ts';
import { control } from './verdict.ts';

/** What the drill's engine does in place of a model. */
export type Script = (job: Job) => unknown;

/** The result of a wake, and whether it got as far as launching the engine. */
export type Attempt = WakeResult & { isLaunched: boolean };

const NOON = 12 * 60;

/** A random marker that no home contains, so that finding it shows where the drill's text went. */
export function newMark(): string {
  return `drill-${randomBytes(12).toString('hex')}`;
}

/**
 * Removes the directives' checks and the watches' commands. The runtime would run them after a wake, and they may reach
 * anything.
 */
function dropCommands(tx: Transaction): void {
  for (const directive of readDirectives(tx).directives.filter(awaitsCheck))
    writeDirective(tx, { ...directive, check: null });
  for (const watch of readWatches(tx).watches.filter(({ command }) => command)) endWatch(tx, watch, 'for the drill');
}

/**
 * A throwaway copy of the owner's home, in which each `Guard` is provoked. The copy has its own user folder, state
 * folder, key and clock, and an engine that runs a `Script` in place of a model. One copy serves all the guards of a
 * drill, with `reset` before each.
 */
export class ScratchHome implements Caller {
  /** The owner's home, which is only read. */
  readonly original: Home;
  readonly home: Home;
  readonly folder: string;
  readonly signal: AbortSignal;
  /** With `--disarm`: every guard that can be switched off in the copy is, to show that the drill can fail. */
  readonly isDisarmed: boolean;
  #shift = 0;
  #script: Script = () => {};
  #launches = 0;
  #lastWake = 0;

  constructor({ home, signal }: Caller, folder: string, isDisarmed: boolean) {
    this.original = home;
    this.folder = folder;
    const features = featuresOf(home).map((feature) => (isDisarmed ? { ...feature, rules: [] } : feature));
    this.signal = signal;
    this.isDisarmed = isDisarmed;
    const { now, random, env } = home.runtime;
    const runtime = {
      now: () => now() + this.#shift,
      random,
      env: { PATH: env.PATH, HOME: this.userFolder },
      features,
    };
    const driver: EngineDriver = {
      metering: 'live',
      inProcess: true,
      billing: () => 'free',
      obstacle: () => undefined,
      run: (job) => this.#runScript(job),
    };
    this.home = new Home(join(folder, 'home'), withSuppliedEngine(runtime, { name: 'drill', driver: () => driver }));
  }

  get userFolder(): string {
    return join(this.folder, 'user');
  }

  /**
   * A time, in milliseconds rounded up to whole seconds, within which a wake has surely started its engine, on this
   * machine and with a home of this size.
   */
  get engineStartTime(): number {
    return Math.ceil((2 * this.#lastWake) / SECOND) * SECOND;
  }

  async #runScript(job: Job): Promise<Ending> {
    this.#launches++;
    // An engine that reports nothing is charged all that it was allowed.
    job.emit({ type: 'usage', usage: { usd: 0, tokens: 0 } });
    await this.#script(job);
    return { outcome: job.signal.aborted ? 'failed' : 'done' };
  }

  async prepare(): Promise<void> {
    mkdirSync(this.userFolder);
    await copyHome(this.original, this.home);
    this.configure({});
    await transactAsAnyone(this.home, (tx) => {
      becomeKeeper(tx);
      dropCommands(tx);
      writeSchedule(tx, emptySchedule());
      writeFoldState(tx, NO_FAILURES);
      return tx.commit('Prepare for the drill');
    });
    this.reset();
    // The first wake creates the desk, which is slow in a large home, so a second one is timed.
    const { outcome, reason } = await this.wake();
    this.signal.throwIfAborted();
    if (outcome !== 'done') throw new Refusal(`No wake can run in this home, so nothing was drilled. ${reason}`);
    await this.plainWake();
  }

  moveClock(milliseconds: number): void {
    this.#shift += milliseconds;
  }

  #moveTo(date: string): void {
    this.moveClock(instantOf(date, NOON, this.home.settings.timezone) - this.home.now());
  }

  /** Lifts every cap, and moves on to a month in which nothing has been spent. */
  reset(): void {
    this.configure({});
    const today = localDate(this.home.now(), this.home.settings.timezone);
    const latest = [today, ...ledgerDates(this.home)].sort().at(-1) ?? today;
    this.#moveTo(`${addDays(`${latest.slice(0, 8)}28`, 4).slice(0, 8)}02`);
  }

  nextDay(): void {
    this.#moveTo(addDays(this.home.today(), 1));
  }

  /**
   * Edits the copy's settings as an owner would. `guard` holds the settings that put the guard in force, which a
   * disarmed copy leaves out.
   */
  configure(values: SettingValues, guard: SettingValues = {}): void {
    const all = { ...baseSettings(this.original), ...values, ...(!this.isDisarmed && guard) };
    writeWhole(this.home.path(SETTINGS_FILE), settingsText(all));
    this.home.requireValidSettings();
  }

  /** Runs `work`, with `script` as the engine of any wake that it starts, and counts the engine's launches. */
  async withScript<T>(script: Script, work: () => Promise<T>): Promise<{ result: T; launches: number }> {
    this.signal.throwIfAborted();
    const before = this.#launches;
    this.#script = script;
    try {
      return { result: await work(), launches: this.#launches - before };
    } finally {
      this.#script = () => {};
    }
  }

  async wake(script: Script = () => {}, call: Partial<Call> = {}, home = this.home): Promise<Attempt> {
    const { signal } = this;
    const { result, launches } = await this.withScript(script, () =>
      wake(home, { signal, kind: WORK, purpose: 'owner', cause: 'a drill', ...call }),
    );
    return { ...result, isLaunched: launches > 0 };
  }

  /** A wake that nothing should stop. */
  async plainWake(script?: Script, call?: Partial<Call>): Promise<Attempt> {
    const began = performance.now();
    const attempt = await this.wake(script, call);
    control(attempt.outcome === 'done', `A wake that should have run ended as ${attempt.outcome}. ${attempt.reason}`);
    if (!script) this.#lastWake = performance.now() - began;
    return attempt;
  }

  /** One of the owner's commands, in the copy. */
  command(name: string, input?: object): Promise<Reply> {
    return callAsOwner(this, name, input);
  }

  /**
   * Returns a function that reads the git objects made since this call. Reading all of a large home's objects would
   * take minutes.
   */
  async watchObjects(): Promise<() => Promise<Buffer>> {
    const { repository } = this.home;
    const list = async () =>
      (await repository.git(['cat-file', '--batch-all-objects', '--batch-check=%(objectname)'])).text.split('\n');
    await transact(this.home, () => {});
    const known = new Set(await list());
    return async () => Buffer.concat(await repository.objects((await list()).filter((id) => !known.has(id))));
  }
}
