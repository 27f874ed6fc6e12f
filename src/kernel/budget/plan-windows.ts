// A plan is the owner's subscription to a model. It limits use in windows, such as five hours and a week. This file
// decides whether the windows have room for a wake.

import { DAY, formatDuration, MINUTE, plural } from '../../base/text/quantity.ts';
import type { Settings } from '../settings/table.ts';
import type { Purpose } from './ledger.ts';

/** One window, as the engine last reported it. The figures count all use of the login, the owner's own included. */
export interface PlanWindow {
  minutes: number;
  /** For a window that limits only some models: a word in their names. */
  model?: string;
  /** The share that is used: 0 at first, and 1 when the window is used up. */
  used: number;
  resetsAt: number;
  /** A response has been billed as extra usage. */
  isPaid?: boolean;
}

/** Who asks for a part of the plan. */
export interface PlanUse {
  purpose: Purpose;
  /** The wake is due at a set time, so pacing does not put it off. */
  isPunctual?: boolean;
}

/** Why a plan has no room for a wake, and until when. */
export interface PlanHold {
  /** `full`: the window is used up. `share`: only the owner's share is left. `pace`: use is ahead of an even spread. */
  limit: 'full' | 'share' | 'pace';
  until: number;
  why: string;
}

export const FIVE_HOURS = 300;
export const WEEK = 10_080;

export function nameOfWindow({ minutes, model }: PlanWindow): string {
  const span =
    minutes === WEEK ? 'week' : minutes % 60 ? formatDuration(minutes * MINUTE) : plural(minutes / 60, 'hour');
  return model ? `${span} of ${model}` : span;
}

export const percent = (share: number) => `${Math.round(share * 100)}%`;

/**
 * Whether the window has yet to reset. A reset that is further off than the window is long was read under a wrong
 * clock.
 */
export function isCurrent({ minutes, resetsAt }: PlanWindow, now: number): boolean {
  return resetsAt > now && resetsAt - now <= minutes * MINUTE + DAY;
}

/**
 * When pacing will have released as much of the window as is used. One day's part of the agent's share is free as the
 * window opens, and the rest is released evenly.
 */
function pacedUntil({ minutes, used, resetsAt }: PlanWindow, agentsShare: number): number {
  const length = minutes * MINUTE;
  const unpacedShare = DAY / length;
  return unpacedShare >= 1
    ? 0
    : Math.ceil(resetsAt - length + ((used / agentsShare - unpacedShare) / (1 - unpacedShare)) * length);
}

function holdBy(window: PlanWindow, settings: Settings, { purpose, isPunctual }: PlanUse): PlanHold | undefined {
  const { used, resetsAt: until } = window;
  const name = nameOfWindow(window);
  const kept = settings['budget.keep.plan'];
  if ((used >= 1 || window.isPaid) && !settings['budget.overage'])
    return {
      limit: 'full',
      until,
      why: `The plan's limit for the ${name} is reached, and paid extra usage is off (budget.overage).`,
    };
  if (purpose === 'answer' || purpose === 'owner') return undefined;
  const usedSoFar = `${percent(used)} of the plan's ${name} is used`;
  if (kept > 0 && used >= 1 - kept - 1e-9)
    return {
      limit: 'share',
      until,
      why: `${usedSoFar}, and the last ${percent(kept)} is the owner's (budget.keep.plan).`,
    };
  if (purpose === 'night' || isPunctual || !settings['budget.pace'] || used >= 1) return undefined;
  return {
    limit: 'pace',
    until: pacedUntil(window, 1 - kept),
    why: `${usedSoFar}, so the rest is being spread over it (budget.pace).`,
  };
}

/** What keeps this wake waiting, if anything. A limit outranks the pace, and otherwise the longest wait counts. */
export function planHold(
  windows: PlanWindow[],
  settings: Settings,
  planUse: PlanUse,
  now: number,
): PlanHold | undefined {
  const holds = windows
    .flatMap((window) => (isCurrent(window, now) && holdBy(window, settings, planUse)) || [])
    .filter(({ until }) => until > now)
    .sort((one, other) => other.until - one.until);
  return holds.find(({ limit }) => limit !== 'pace') ?? holds[0];
}
