// A worker's loop: take as many due agents as it has places for, until it is told to drain.

import { hostname } from 'node:os';
import { plural, SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { doubling } from '../../kernel/records/outages.ts';
import { type Pickup, pickUpDueAgents } from './agents-table.ts';
import { dropOldCharges } from './cap.ts';
import type { Session } from './database.ts';
import { Visit, type VisitResult, type WorkerContext } from './visit.ts';

const POLL = SECOND / 4;
const LONGEST_RETRY = 30 * SECOND;
export const HEARTBEAT = 10 * SECOND;

/**
 * One `fleet work` process. A worker polls the database for agents that are due, and runs a `Visit` for each, up to
 * `atOnce` at a time.
 */
export class Worker {
  readonly name: string;
  /** How many of this worker's visits have ended in each way. */
  readonly results: Record<VisitResult, number> = { done: 0, held: 0, stale: 0, failed: 0 };
  readonly #workerContext: WorkerContext;
  readonly #atOnce: number;
  readonly #visits = new Set<Promise<void>>();
  readonly #placesTaken = new Set<Pickup>();
  #placeFreed = new AbortController();
  #lastBeat = Number.NEGATIVE_INFINITY;

  constructor(workerContext: WorkerContext, atOnce: number) {
    this.name = `${hostname()}-${workerContext.cache.number}`;
    this.#workerContext = workerContext;
    this.#atOnce = atOnce;
  }

  #begin(pickup: Pickup): void {
    const { inUse } = this.#workerContext.cache;
    // This worker's last visit to the agent is still running. The pick-up has already set the timer job for later.
    if (inUse.has(pickup.name)) return;
    inUse.add(pickup.name);
    this.#placesTaken.add(pickup);
    const freePlace = () => void (this.#placesTaken.delete(pickup) && this.#placeFreed.abort());
    const visit = new Visit(this.#workerContext, pickup, freePlace).run().then((result) => {
      this.results[result]++;
      inUse.delete(pickup.name);
      this.#visits.delete(visit);
      freePlace();
    });
    this.#visits.add(visit);
  }

  async #sendHeartbeat(session: Session): Promise<void> {
    await session.rows(
      `INSERT INTO selfsame.workers VALUES ($1, $2, now()) ON CONFLICT (name) DO UPDATE SET at_once = $2, seen_at = now()`,
      ...[this.name, this.#atOnce],
    );
    await session.rows("DELETE FROM selfsame.workers WHERE seen_at < now() - interval '1 day'");
    await dropOldCharges(session, this.#workerContext.runtime.now());
  }

  async #poll(): Promise<void> {
    const { database, runtime, leaseDuration } = this.#workerContext;
    if (performance.now() - this.#lastBeat >= HEARTBEAT) {
      await database.transaction((session) => this.#sendHeartbeat(session));
      this.#lastBeat = performance.now();
    }
    const free = this.#atOnce - this.#placesTaken.size;
    if (free <= 0) return;
    const calls = await database.transaction((session) =>
      pickUpDueAgents(session, this.name, free, runtime.now() + leaseDuration),
    );
    for (const pickup of calls) this.#begin(pickup);
  }

  /** Works until `drain` aborts, and then finishes what it has begun. */
  async run(drain: AbortSignal): Promise<void> {
    const { database, say } = this.#workerContext;
    for (let failures = 0; !drain.aborted; ) {
      this.#placeFreed = new AbortController();
      try {
        await this.#poll();
        if (failures > 0) say('The database is back.');
        failures = 0;
      } catch (error) {
        if (failures++ === 0) say(`${explain(error)} Nothing launches until it is back; it is tried with back-off.`);
      }
      const gap = failures > 0 ? doubling(POLL, failures, LONGEST_RETRY) : POLL;
      const signal = failures > 0 ? drain : this.#placeFreed.signal;
      await pause(gap, signal);
    }
    if (this.#visits.size > 0)
      say(`Draining: it takes no other agent, and finishes ${plural(this.#visits.size, 'visit')}.`);
    await Promise.all(this.#visits);
    await database
      .transaction((session) => session.rows('DELETE FROM selfsame.workers WHERE name = $1', this.name))
      .catch(() => {});
  }
}
