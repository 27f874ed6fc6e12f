// A worker's loop: take as many due agents as it has places for, until it is told to drain.

import { hostname } from 'node:os';
import { plural, SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { doubling } from '../../kernel/records/outages.ts';
import { Attendant, type Post, type Result } from './attendant.ts';
import { dropOldCharges } from './cap.ts';
import type { Session } from './database.ts';
import { type Call, pickUp } from './roster.ts';

const POLL = SECOND / 4;
const LONGEST_RETRY = 30 * SECOND;
export const HEARTBEAT = 10 * SECOND;

export class Worker {
  readonly name: string;
  /** How its visits have ended. */
  readonly results: Record<Result, number> = { done: 0, held: 0, stale: 0, failed: 0 };
  readonly #post: Post;
  readonly #atOnce: number;
  readonly #visits = new Set<Promise<void>>();
  readonly #placesTaken = new Set<Call>();
  #placeFreed = new AbortController();
  #lastBeat = Number.NEGATIVE_INFINITY;

  constructor(post: Post, atOnce: number) {
    this.name = `${hostname()}-${post.cache.number}`;
    this.#post = post;
    this.#atOnce = atOnce;
  }

  #begin(call: Call): void {
    const { inUse } = this.#post.cache;
    // Its last visit here is not over. The bell is set for later already.
    if (inUse.has(call.name)) return;
    inUse.add(call.name);
    this.#placesTaken.add(call);
    const stepAside = () => void (this.#placesTaken.delete(call) && this.#placeFreed.abort());
    const visit = new Attendant(this.#post, call, stepAside).attend().then((result) => {
      this.results[result]++;
      inUse.delete(call.name);
      this.#visits.delete(visit);
      stepAside();
    });
    this.#visits.add(visit);
  }

  async #beat(session: Session): Promise<void> {
    await session.rows(
      `INSERT INTO selfsame.workers VALUES ($1, $2, now()) ON CONFLICT (name) DO UPDATE SET at_once = $2, seen_at = now()`,
      ...[this.name, this.#atOnce],
    );
    await session.rows("DELETE FROM selfsame.workers WHERE seen_at < now() - interval '1 day'");
    await dropOldCharges(session, this.#post.runtime.now());
  }

  async #poll(): Promise<void> {
    const { database, runtime, lease } = this.#post;
    if (performance.now() - this.#lastBeat >= HEARTBEAT) {
      await database.transaction((session) => this.#beat(session));
      this.#lastBeat = performance.now();
    }
    const free = this.#atOnce - this.#placesTaken.size;
    if (free <= 0) return;
    const calls = await database.transaction((session) => pickUp(session, this.name, free, runtime.now() + lease));
    for (const call of calls) this.#begin(call);
  }

  /** Works until `drain` aborts, and then finishes what it has begun. */
  async run(drain: AbortSignal): Promise<void> {
    const { database, say } = this.#post;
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
