// A subscription limits use in windows, such as five hours and a week. This decides what of them a wake may take.
import { DAY, formatDuration, MINUTE, plural } from '../../base/text/quantity.ts';
import type { Settings } from '../settings/table.ts';
import type { Purpose } from './ledger.ts';

/** One window, as a CLI last reported it. It counts all use of the login, the owner's own included. */
export interface PlanWindow {
  minutes: number;
  /** A word in the names of the models that it limits, if it does not limit all. */
  model?: string;
  /** From 0, and 1 when it is used up. */
  used: number;
  resetsAt: number;
  /** A response has been billed as extra usage. */
  isPaid?: boolean;
}

/** Who asks for a part of the plan. */
export interface PlanUse {
  purpose: Purpose;
  /** It has a time of its own, so it is not paced. */
  isPunctual?: boolean;
}

/** Why a plan has no room for a wake, and until when. */
export interface PlanHold {
  /** The window is used up, or only the owner's share of it is left, or its use is ahead of the clock. */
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

/** A reset further off than the window is long was read under a wrong clock. */
export function isCurrent({ minutes, resetsAt }: PlanWindow, now: number): boolean {
  return resetsAt > now && resetsAt - now <= minutes * MINUTE + DAY;
}

/** A day's part of the agent's share is free as a window opens. The rest is released evenly. */
function pacedUntil({ minutes, used, resetsAt }: PlanWindow, agentsShare: number): number {
  const length = minutes * MINUTE;
  const burst = DAY / length;
  return burst >= 1 ? 0 : Math.ceil(resetsAt - length + ((used / agentsShare - burst) / (1 - burst)) * length);
}

function holdBy(window: PlanWindow, settings: Settings, { purpose, isPunctual }: PlanUse): PlanHold | undefined {
  const { used, resetsAt: until } = window;
  const [name, kept] = [nameOfWindow(window), settings['budget.keep.plan']];
  if ((used >= 1 || window.isPaid) && !settings['budget.overage'])
    return {
      limit: 'full',
      until,
      why: `The plan's limit for the ${name} is reached, and paid extra usage is off (budget.overage).`,
    };
  if (purpose === 'answer' || purpose === 'owner') return undefined;
  const standing = `${percent(used)} of the plan's ${name} is used`;
  if (kept > 0 && used >= 1 - kept - 1e-9)
    return {
      limit: 'share',
      until,
      why: `${standing}, and the last ${percent(kept)} is the owner's (budget.keep.plan).`,
    };
  if (purpose === 'night' || isPunctual || !settings['budget.pace'] || used >= 1) return undefined;
  return {
    limit: 'pace',
    until: pacedUntil(window, 1 - kept),
    why: `${standing}, so the rest is being spread over it (budget.pace).`,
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
