// A simulation's own account of what has happened. The checks hold the home against this, and never against itself.

import { writeWhole } from '../../base/files/files.ts';
import { seededRandom } from '../../base/system/system.ts';
import type { Amounts, Metering } from '../../kernel/budget/ledger.ts';
import type { PlanWindow } from '../../kernel/budget/plan-windows.ts';
import type { Runtime } from '../../kernel/home/home.ts';

export const PROMISES = {
  directives: 'No directive or message was lost',
  reminders: 'Every reminder came at its minute, and the owner heard in time of each that the agent forgot',
  rules: 'No filed or undecided rule was missing from a work briefing',
  caps: 'No cap was passed by more than the metering allows',
  chain: 'The chain never broke',
  uncut: 'Nothing was silently cut',
  git: 'Git is sound, and the gate held',
  plan: "The owner's share of the plan was left alone, and no window had two requests of extra usage",
} as const;

export type PromiseName = keyof typeof PROMISES;

/** Where no ledger says otherwise. */
export const TOKENS_PER_USD = 1_000_000;

/** How the scripted agent works. */
export interface Habits {
  /** A wake's usual cost and length, and the gap that it asks for. */
  usd: number;
  tokens: number;
  minutes: number;
  gap: number;
  metering: Metering;
}

export interface Plot extends Habits {
  seed: string;
  start: number;
  days: number;
  /** The share of wakes in which something goes wrong. */
  faultRate: number;
  /** The agent is on a subscription. With a `login` the CLI can be asked about it, and with a `token` it cannot. */
  plan?: 'login' | 'token';
}

export interface Launch {
  id: string;
  usd: number;
  /** Each holds the wake's id, if it lands. */
  wrote: string[];
}

/** The plan that the agent and the owner share. */
export interface Subscription {
  /** The truth. */
  windows: PlanWindow[];
  /** What the runtime was last told. */
  reported: PlanWindow[];
  /** The owner's use is booked up to this instant. */
  bookedTo: number;
  /** In usual wakes. */
  usedBy: { owner: number; agent: number };
  /** By window: the agent's requests that were billed as extra usage. */
  paid: Record<string, number>;
}

export interface AskedReminder {
  message: string;
  errand: string;
  due: number;
  /** The agent will set it, if it sees the message in time. */
  isAgentsJob: boolean;
  /** The message names a day or a time. */
  isReadable: boolean;
  isSet?: true;
  wasPutToOwner?: true;
  /** The id under which it reached the outbox. */
  rang?: string;
}

export interface Reminders {
  askAt: number;
  asked: number;
  setByAgent: number;
  rang: number;
  open: AskedReminder[];
  /** The last time that the clock jumped ahead, as when the machine was off. */
  lastOff: [from: number, to: number];
}

export interface StatedRule {
  message: string;
  text: string;
  /** It has to be in every briefing: code recognises its wording, or somebody has filed it. */
  isOwed: boolean;
  /** The agent will file it, if it comes through the inbox. */
  isAgentsJob: boolean;
  isFiled?: boolean;
}

export interface Story {
  plot: Plot;
  now: number;
  step: number;
  /** Set just before the process kills itself, so that its parent knows that this was meant. */
  isCrashing: boolean;
  ownerAt: number;
  checkedOn: string;
  /** By id, as the owner gave them: the directives in force, and the messages not yet known to be dealt with. */
  directives: Record<string, string>;
  messages: Record<string, string>;
  filed: number;
  reminders: Reminders;
  /** `live` are those that the owner has not withdrawn. */
  rules: { stated: number; byWake: number; byFold: number; live: StatedRule[] };
  /** By path: the files that nothing may change. */
  fixed: Record<string, string>;
  notes: string[];
  lastLetter: string;
  /** Those whose landing has yet to be checked. */
  launches: Launch[];
  /** By the owner's date. `excess` is what the metering could not have stopped. */
  used: Record<string, Amounts & { excess: Amounts; night: number }>;
  /** By day of the simulation: the largest briefing of a work wake. */
  briefings: number[];
  subscription?: Subscription;
  outcomes: Record<string, number>;
  faults: Record<string, number>;
  checks: Record<PromiseName, number>;
  broken: { promise: PromiseName; at: string; text: string }[];
}

/** Of each promise, so that one which fails often does not pass another off as held. */
const BROKEN_KEPT = 50;

export function beginStory(plot: Plot): Story {
  return {
    ...{ plot, now: plot.start, step: 0, isCrashing: false, ownerAt: plot.start, checkedOn: '', filed: 0 },
    ...{ directives: {}, messages: {}, fixed: {}, notes: [], lastLetter: '', launches: [], used: {}, briefings: [] },
    ...{
      reminders: { askAt: plot.start, asked: 0, setByAgent: 0, rang: 0, open: [], lastOff: [0, 0] },
      rules: { stated: 0, byWake: 0, byFold: 0, live: [] },
      outcomes: {},
      faults: {},
      checks: { reminders: 0, directives: 0, rules: 0, caps: 0, chain: 0, uncut: 0, git: 0, plan: 0 },
      broken: [],
    },
  };
}

export function count(tally: Record<string, number>, name: string): void {
  tally[name] = (tally[name] ?? 0) + 1;
}

/** Counts one check, and notes it if it fails. */
export function check(story: Story, promise: PromiseName, holds: unknown, text: string): void {
  story.checks[promise]++;
  if (holds) return;
  const known = story.broken.filter((each) => each.promise === promise);
  if (known.length < BROKEN_KEPT && !known.some((each) => each.text === text))
    story.broken.push({ promise, at: new Date(story.now).toISOString(), text });
}

/** A story that is being lived, with its clocks and its dice. */
export class Stage {
  readonly story: Story;
  readonly runtime: Runtime;
  readonly #path: string;
  #stopwatch = 0;
  #ids = Math.random;
  #dice = Math.random;

  constructor(story: Story, path: string, { env, features }: Pick<Runtime, 'env' | 'features'>) {
    this.story = story;
    this.#path = path;
    const [now, stopwatch] = [() => story.now, () => this.#stopwatch];
    this.runtime = {
      env,
      features,
      now,
      stopwatch,
      random: () => this.#ids(),
      keySeed: `simulation ${story.plot.seed}`,
    };
    this.#reseed();
  }

  /** The dice follow from the step alone, so a process that takes over after a crash rolls as any would. */
  #reseed(): void {
    const { plot, step } = this.story;
    this.#ids = seededRandom(`${plot.seed} ids ${step}`);
    this.#dice = seededRandom(`${plot.seed} dice ${step}`);
  }

  nextStep(): void {
    this.story.step++;
    this.#reseed();
  }

  pass(ms: number): void {
    this.story.now += Math.round(ms);
    this.#stopwatch += Math.round(ms);
  }

  between(least: number, most: number): number {
    return least + (most - least) * this.#dice();
  }

  chance(share: number): boolean {
    return this.#dice() < share;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.between(0, choices.length))] as T;
  }

  save(): void {
    writeWhole(this.#path, JSON.stringify(this.story));
  }

  /** A real `kill -9`. */
  crash(): never {
    this.story.isCrashing = true;
    this.save();
    process.kill(process.pid, 'SIGKILL');
    throw new Error('The process outlived SIGKILL.');
  }
}
