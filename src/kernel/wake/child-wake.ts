// A child wake is one that a running wake starts through a tool, waits for, and pays for out of its own reservation.

import type { Assignment } from '../api/assignment.ts';
import type { Kind } from '../api/kind.ts';
import type { ToolContext, WakeEvent } from '../api/operation.ts';
import type { EngineEvent } from '../records/events.ts';
import { type WakeResult, wake } from './wake.ts';

export type Parent = Pick<ToolContext<never>, 'home' | 'meter' | 'wake' | 'signal'>;

export interface ChildResult extends WakeResult {
  /** What the child's engine said and did. After a fallback, these are the last engine's events. */
  events: EngineEvent[];
}

/** What the child may spend is set aside from the parent while it runs, so that the two cannot pass the parent's cap together. */
export async function runChildWake(asker: Parent, kind: Kind, assignment: Assignment): Promise<ChildResult> {
  const { home, meter, wake: parent } = asker;
  let events: EngineEvent[] = [];
  const watch = (event: WakeEvent) => {
    if (event.type !== 'started') return void events.push(event);
    meter.setAside(event.wake.reserved);
    events = [];
  };
  const result = await wake(home, {
    watch,
    kind,
    purpose: parent.purpose,
    cause: `wake ${parent.id} asked`,
    signal: AbortSignal.any([asker.signal, meter.signal]),
    assignment: { ...assignment, parent: { id: parent.id, left: meter.left } },
  });
  meter.setAside({ usd: 0, tokens: 0 });
  for (const { end } of [...result.passedOver, ...(result.landed ? [result.landed] : [])])
    meter.book(end.charged.usd, end.charged.tokens);
  return { ...result, events };
}
