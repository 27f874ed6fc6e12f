// Workers share the keeper's key, so only the lease tells them apart. Every push moves the lease ref together with the
// branch, and succeeds only if the ref is where this worker last saw or left it. Clocks decide when another worker may
// take over, never who wins.

import type { Signer } from '../../base/git/signing.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import { Turns } from '../../features/scheduler/turns.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Lease } from '../../kernel/home/role.ts';
import { type LeaseRecord, storeLeaseRecord } from '../remote/fleet-lease.ts';
import { LEASE, Origin } from '../remote/origin.ts';
import { readCarriedState, writeCarriedState } from './carried-state.ts';
import { type FleetRemoteState, listRefs, strayCommits } from './remote-state.ts';

const PUSH_TIME = 2 * MINUTE;

/** A lease commit and the record in it. */
interface Position {
  lease: string;
  record: LeaseRecord & { tip: string };
}

export class LeaseLost extends Refusal {}

export interface LeaseOptions {
  remote: string;
  worker: string;
  signer: Signer;
  /** How long the lease lasts after each push. */
  duration: number;
  /** Called when a push that something was waiting for has failed, and when the lease turns out to be lost. */
  onTrouble(error: unknown): void;
}

/**
 * One worker's right to write one home during one `Visit`. The home reaches it as `role.lease`. The lease is taken with
 * the first push, so a visit that finds nothing to do writes nothing to the remote.
 */
export class WorkerLease implements Lease {
  readonly remote: string;
  readonly epoch: number;
  /** The digest of the lanes, once all in them has been carried out. */
  lanes: string;
  readonly #home: Home;
  readonly #options: LeaseOptions;
  readonly #inOrder = new Turns(1);
  /** Pushes that failed, and may have gone through all the same. */
  readonly #unconfirmed: Position[] = [];
  #position: Position;
  #lost: Refusal | undefined;

  /** `home` has just been checked out at what was `found`. */
  constructor(home: Home, { lease, record }: FleetRemoteState, options: LeaseOptions) {
    this.remote = options.remote;
    this.epoch = record.epoch + 1;
    this.lanes = record.lanes;
    this.#home = home;
    this.#options = options;
    this.#position = { lease: lease.id, record };
    writeCarriedState(home, record);
  }

  /** The record as the remote last had it. */
  get record(): LeaseRecord {
    return this.#position.record;
  }

  get isHeld(): boolean {
    return this.record.epoch === this.epoch && this.record.holder !== null;
  }

  get isLost(): boolean {
    return Boolean(this.#lost);
  }

  get #timeLeft(): number {
    return this.isHeld ? Date.parse(this.record.holder?.until ?? '') - this.#home.now() : 0;
  }

  async #hasUnpublished(): Promise<boolean> {
    const isMoved = (await this.#home.repository.head()) !== this.#position.record.tip;
    return isMoved || JSON.stringify(readCarriedState(this.#home)) !== JSON.stringify(this.record.carried);
  }

  /** Finds out whether a failed push arrived after all. Returns if it or an earlier one did, and throws otherwise. */
  async #afterFailure(error: unknown): Promise<void> {
    const refs = await listRefs(this.#home, this.remote).catch(() => Promise.reject(error));
    const lease = refs.get(LEASE);
    const { name, branch, tip } = this.#position.record;
    const arrived = this.#unconfirmed.find((each) => each.lease === lease);
    if (arrived) this.#position = arrived;
    else if (lease === this.#position.lease && refs.get(branch) === tip) throw error;
    else {
      this.#lost =
        lease === this.#position.lease
          ? strayCommits(this.remote, name)
          : new LeaseLost(`Another worker or a keeper has taken over since epoch ${this.record.epoch}.`);
      this.#options.onTrouble(this.#lost);
      throw this.#lost;
    }
  }

  async #push(keepsLease: boolean): Promise<void> {
    const home = this.#home;
    const { worker, signer, duration } = this.#options;
    const tip = (await home.repository.head()) as string;
    const holder = keepsLease ? { worker, until: iso(home.now() + duration) } : null;
    const record = {
      ...this.record,
      epoch: this.epoch,
      holder,
      lanes: this.lanes,
      carried: readCarriedState(this.#home),
      tip,
    };
    const next = { lease: await storeLeaseRecord(home, signer, tip, record), record };
    try {
      const origin = new Origin(home, this.remote, { longest: PUSH_TIME });
      await origin.swap(this.#position, { [record.branch]: tip, [LEASE]: next.lease });
      this.#position = next;
    } catch (error) {
      this.#unconfirmed.push(next);
      await this.#afterFailure(error);
      if (this.#position !== next) await this.#push(keepsLease);
    }
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#inOrder.take(() => (this.#lost ? Promise.reject(this.#lost) : work()));
  }

  publish(): Promise<{ commit: string; pushed: boolean }> {
    const { duration, onTrouble } = this.#options;
    const publishing = this.#inTurn(async () => {
      const before = this.#position.record.tip;
      if (this.#timeLeft < duration / 2 || (await this.#hasUnpublished())) await this.#push(true);
      // This process may have been frozen since that push went out.
      if (this.#timeLeft <= 0) await this.#push(true);
      return { commit: this.#position.record.tip, pushed: this.#position.record.tip !== before };
    });
    publishing.catch(onTrouble);
    return publishing;
  }

  /** Extends the lease, and publishes what has been committed meanwhile. Returns false if the lease is not held. */
  renew(): Promise<boolean> {
    return this.#inTurn(async () => this.isHeld && this.#push(true).then(() => true));
  }

  /** Publishes what is left, and frees the lease for the next worker. */
  release(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.record.holder || (await this.#hasUnpublished())) await this.#push(false);
    });
  }
}
