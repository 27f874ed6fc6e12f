// The fence. Workers share the keeper's key, so what tells them apart is the lease: every push moves it together with the
// branch, and only from where this worker last saw or left it. Clocks decide when another may take over, never who wins.

import type { Signer } from '../../base/git/signing.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import { Turns } from '../../features/scheduler/turns.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Lease } from '../../kernel/home/role.ts';
import { storeTerms, type Terms } from '../remote/fleet-lease.ts';
import { LEASE, Origin } from '../remote/origin.ts';
import { pack, unpack } from './carried.ts';
import { type Enlisted, listRefs, strayCommits } from './survey.ts';

const PUSH_TIME = 2 * MINUTE;

interface Position {
  lease: string;
  terms: Terms & { tip: string };
}

export class LeaseLost extends Refusal {}

export interface Taker {
  remote: string;
  worker: string;
  signer: Signer;
  /** How long the lease lasts after each push. */
  duration: number;
  /** Called when a push that something was waiting for has failed, and when the lease turns out to be lost. */
  onTrouble(error: unknown): void;
}

/** It is taken with the first push, so a visit that finds nothing to do writes nothing. */
export class Hold implements Lease {
  readonly remote: string;
  readonly epoch: number;
  /** The digest of the lanes, once all in them has been carried out. */
  lanes: string;
  readonly #home: Home;
  readonly #taker: Taker;
  readonly #inOrder = new Turns(1);
  /** Pushes that failed, and may have gone through all the same. */
  readonly #unsure: Position[] = [];
  #at: Position;
  #lost: Refusal | undefined;

  /** `home` has just been checked out at what was `found`. */
  constructor(home: Home, { lease, terms }: Enlisted, taker: Taker) {
    this.remote = taker.remote;
    this.epoch = terms.epoch + 1;
    this.lanes = terms.lanes;
    this.#home = home;
    this.#taker = taker;
    this.#at = { lease: lease.id, terms };
    unpack(home, terms);
  }

  /** As the remote last had them. */
  get terms(): Terms {
    return this.#at.terms;
  }

  get isHeld(): boolean {
    return this.terms.epoch === this.epoch && this.terms.holder !== null;
  }

  get isLost(): boolean {
    return Boolean(this.#lost);
  }

  get #left(): number {
    return this.isHeld ? Date.parse(this.terms.holder?.until ?? '') - this.#home.now() : 0;
  }

  async #hasNews(): Promise<boolean> {
    const isMoved = (await this.#home.repository.head()) !== this.#at.terms.tip;
    return isMoved || JSON.stringify(pack(this.#home)) !== JSON.stringify(this.terms.carried);
  }

  /** Finds out what a failed push came to. Returns if it is worth going on. */
  async #afterFailure(error: unknown): Promise<void> {
    const refs = await listRefs(this.#home, this.remote).catch(() => Promise.reject(error));
    const [lease, { name, branch, tip }] = [refs.get(LEASE), this.#at.terms];
    const arrived = this.#unsure.find((each) => each.lease === lease);
    if (arrived) this.#at = arrived;
    else if (lease === this.#at.lease && refs.get(branch) === tip) throw error;
    else {
      this.#lost =
        lease === this.#at.lease
          ? strayCommits(this.remote, name)
          : new LeaseLost(`Another worker or a keeper has taken over since epoch ${this.terms.epoch}.`);
      this.#taker.onTrouble(this.#lost);
      throw this.#lost;
    }
  }

  async #push(isKept: boolean): Promise<void> {
    const [home, { worker, signer, duration }] = [this.#home, this.#taker];
    const tip = (await home.repository.head()) as string;
    const holder = isKept ? { worker, until: iso(home.now() + duration) } : null;
    const terms = { ...this.terms, epoch: this.epoch, holder, lanes: this.lanes, carried: pack(this.#home), tip };
    const next = { lease: await storeTerms(home, signer, tip, terms), terms };
    try {
      const origin = new Origin(home, this.remote, { longest: PUSH_TIME });
      await origin.swap(this.#at, { [terms.branch]: tip, [LEASE]: next.lease });
      this.#at = next;
    } catch (error) {
      this.#unsure.push(next);
      await this.#afterFailure(error);
      if (this.#at !== next) await this.#push(isKept);
    }
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#inOrder.take(() => (this.#lost ? Promise.reject(this.#lost) : work()));
  }

  publish(): Promise<{ commit: string; pushed: boolean }> {
    const { duration, onTrouble } = this.#taker;
    const publishing = this.#inTurn(async () => {
      const before = this.#at.terms.tip;
      if (this.#left < duration / 2 || (await this.#hasNews())) await this.#push(true);
      // This process may have been frozen since that push went out.
      if (this.#left <= 0) await this.#push(true);
      return { commit: this.#at.terms.tip, pushed: this.#at.terms.tip !== before };
    });
    publishing.catch(onTrouble);
    return publishing;
  }

  /** Extends it, if it is held, and publishes what has been committed meanwhile. False if it is not held. */
  renew(): Promise<boolean> {
    return this.#inTurn(async () => this.isHeld && this.#push(true).then(() => true));
  }

  /** Publishes the rest, and lets the next worker in. */
  release(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.terms.holder || (await this.#hasNews())) await this.#push(false);
    });
  }
}
