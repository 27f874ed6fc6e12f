// Each day is pushed as it ends. A push that fails is retried later, and holds nothing up.

import { readJson, writeWhole } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import type { JobContext, ScheduledJob } from '../../kernel/api/schedule.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isLifeOn, readLife } from './record.ts';

const LAST_PUSH = 'life-push.json';
const PATIENCE = MINUTE;
const RETRY = 5 * MINUTE;

/** How a life gets its home to `sync.remote`. The feature that reaches the remote provides it. */
export interface HomePublisher {
  /** `longest` limits each git command, in milliseconds. */
  publish(home: Home, limits: { signal: AbortSignal; longest: number }): Promise<void>;
  /** What `noteFault` was last given, unless any command has published the home since. */
  fault(home: Home): string | undefined;
  noteFault(home: Home, fault: string): void;
}

export const HOME_PUBLISHER = new ExtensionPoint<HomePublisher>('publishing a life');

const publisherOf = (home: Home): HomePublisher | undefined => HOME_PUBLISHER.values(home)[0];

interface Push {
  /** The generation, the day and the remote of the last push. */
  point: string;
  at: number;
}

function progressKey(home: Home): string | undefined {
  const life = isLifeOn(home) && readLife(home);
  const remote = home.settings['sync.remote'];
  const hasBegun = life && (life.birth || life.generation > 1);
  return remote && hasBegun ? `${life.generation} ${life.days.length} ${remote}` : undefined;
}

function owedPush(home: Home): { at?: number; fault?: string } | undefined {
  const point = progressKey(home);
  const path = point && home.findInState(LAST_PUSH);
  if (!path || !publisherOf(home)) return undefined;
  const last = readJson<Push>(path);
  const fault = publisherOf(home)?.fault(home);
  if (last?.point !== point) return {};
  return fault ? { at: last.at, fault } : undefined;
}

/** Pushes the home. Returns the reason if that fails. */
export async function publishLife({ home, signal }: JobContext): Promise<string | undefined> {
  const point = progressKey(home);
  const publisher = publisherOf(home);
  if (!point || !publisher || signal.aborted) return undefined;
  const push: Push = { point, at: home.now() };
  let fault: string | undefined;
  try {
    await publisher.publish(home, { signal, longest: PATIENCE });
  } catch (error) {
    if (signal.aborted) return undefined;
    fault = `The push failed, and is tried again after the next day, by the daemon, or by \`selfsame sync\`. ${explain(error)}`;
    publisher.noteFault(home, fault);
  }
  writeWhole(home.state(LAST_PUSH), JSON.stringify(push));
  return fault;
}

export const isPushOwed = (home: Home) => Boolean(owedPush(home));
export const pushFaults = (home: Home) => [owedPush(home)?.fault ?? []].flat();

export function pushJobs(home: Home): ScheduledJob[] {
  const owed = owedPush(home);
  const run: ScheduledJob['run'] = async (context) => {
    const error = await publishLife(context);
    if (error) context.say(error);
    return true;
  };
  return owed ? [{ at: Math.min(owed.at ?? 0, home.now()) + RETRY, needsNoWake: true, run }] : [];
}
