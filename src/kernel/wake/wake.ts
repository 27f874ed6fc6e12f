import { explain, Refusal } from '../../base/text/refusal.ts';
import type { Conversation } from '../api/engine.ts';
import type { WakeEvent } from '../api/operation.ts';
import type { EndRow } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import { handOver } from '../records/chain.ts';
import { WRITER } from '../records/slots.ts';
import { probeSandbox } from '../sandbox/sandbox.ts';
import { afterLanding } from './desk-commands.ts';
import { UsageLimit } from './engine-choice.ts';
import { type Landed, land } from './land.ts';
import { asWriter, atTheSide } from './recover.ts';
import { type Call, type Reservation, reserve } from './reserve.ts';
import { attend } from './run-engine.ts';

export type Outcome = EndRow['outcome'] | 'refused' | 'busy';

export interface WakeResult {
  outcome: Outcome;
  reason: string | null;
  /** Absent when no engine was launched. */
  landed?: Landed;
  /** Earlier wakes that had crashed, and were landed first. */
  recovered: Landed[];
  /** Wakes before this one whose engine was limited or logged out, so that a fallback took over. */
  passedOver: Landed[];
  /** What the checks after the landing found. */
  reports: string[];
}

export interface WakeOptions extends Call {
  /** Stops the engine. Its work so far still lands. */
  signal?: AbortSignal;
  watch?(event: WakeEvent): void;
  conversation?: Conversation;
}

function takeSeat<T>(home: Home, options: WakeOptions, work: (recovered: Landed[], seat: number) => Promise<T>) {
  if (options.seat !== undefined) return work([], options.seat);
  const sitter = { ...options, home };
  return options.kind.isAside ? atTheSide(sitter, work) : asWriter(sitter, (recovered) => work(recovered, WRITER));
}

/** The result for a refusal. Anything else is thrown again. */
export function noWake(error: unknown): WakeResult {
  if (!(error instanceof Refusal)) throw error;
  const outcome = error instanceof UsageLimit ? 'limited' : error.kind === 'busy' ? 'busy' : 'refused';
  return { outcome, reason: explain(error), recovered: [], passedOver: [], reports: [] };
}

/**
 * One wake, as a transaction:
 *
 *     recover -> reserve budget and a fallback wake -> brief -> engine at the desk -> gate -> land
 *
 * Once `reserve` has committed, the wake lands, whatever happens: here, or at the next `asWriter`. If its
 * engine was limited or logged out, the next in line gets a wake of its own, through the same budget gate.
 */
export async function wake(home: Home, options: WakeOptions): Promise<WakeResult> {
  const { features, signal, watch } = options;
  let recovered: Landed[] = [];
  let isReserved = false;
  try {
    return await takeSeat(home, options, async (salvaged, seat) => {
      recovered = salvaged;
      const probe = probeSandbox(home);
      probe.catch(() => {});
      const run = async (reservation: Reservation) => {
        isReserved = true;
        watch?.({ type: 'started', wake: reservation.wake });
        await attend({ ...options, ...reservation, home });
        const landing = land(home, reservation.wake, features);
        const landed = await landing.catch(() => undefined);
        await reservation.permit?.settle(landed?.end);
        return landing;
      };

      let reservation = await reserve(home, { ...options, seat }, probe);
      let landed = await run(reservation);
      const [passedOver, tried]: [Landed[], string[]] = [[], []];
      for (let kind = landed.end.outcome; kind === 'limited' || kind === 'needs-login'; kind = landed.end.outcome) {
        const engine = reservation.engine.id;
        tried.push(engine);
        const cause = `${options.cause}; ${handOver({ engine, kind })}`;
        // If none may start, the schedule that has just landed says when one will.
        const next =
          !signal?.aborted && (await reserve(home, { ...options, seat, cause, tried }, probe).catch(() => undefined));
        if (!next) break;
        passedOver.push(landed);
        reservation = next;
        landed = await run(next);
      }

      const reports = seat === WRITER ? await afterLanding(home, features, signal) : [];
      // One wake in sixteen, by its id, so that no process has to live long enough to count them.
      if (seat === WRITER && landed.end.id.endsWith('0'))
        await home.repository.pack().catch((error) => reports.push(explain(error)));
      return { outcome: landed.end.outcome, reason: landed.end.reason, landed, recovered, passedOver, reports };
    });
  } catch (error) {
    if (isReserved) {
      throw new Refusal(
        `The wake ran, but could not land yet: ${explain(error)}`,
        'Its work is kept, and lands at the next start.',
      );
    }
    return { ...noWake(error), recovered };
  }
}
