// The lease is a ref on the remote that points at the last commit that a keeper published. That commit names the keeper
// and its epoch. While a fleet runs the home, the ref points at a commit on top of that one: see `fleet-lease.ts`.

import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { commonBase, isSigned, keeperAt } from './history.ts';
import { FETCH, PUSH, Remote, type RemoteLimits } from './remote.ts';

export const LEASE = 'refs/selfsame/lease';

/** The keeper that signed a commit on the remote. */
export interface SigningKeeper {
  commit: string;
  publicKey: string;
  epoch: number;
  /** The last commit that this keeper has in common with this copy. */
  base: string;
}

/** Where the home's branch and the lease ref were when the remote was last asked. */
export interface OriginRefs {
  tip: string | undefined;
  lease: string | undefined;
}

/**
 * The remote to which the home is published: `sync.remote`, or the remote of a worker's lease. Adds the lease ref to a
 * plain `Remote`.
 */
export class Origin extends Remote {
  readonly #home: Home;

  constructor(home: Home, name: string, limits?: RemoteLimits) {
    super(home, name, limits);
    this.#home = home;
  }

  get branch(): string {
    this.#home.repository.requireSettled();
    return this.#home.repository.branch() as string;
  }

  /** Reads the remote's branch and lease, and fetches both commits without moving any local branch. */
  async look(): Promise<OriginRefs> {
    const { repository } = this.#home;
    const has = async (commit: string | undefined) =>
      !commit || (await repository.git(['cat-file', '-e', `${commit}^{commit}`], { accept: () => true })).code === 0;
    for (let tries = 0; tries < 3; tries++) {
      const [tip, lease] = await this.refs(this.branch, LEASE);
      const lacking = async () => [(await has(tip)) ? [] : this.branch, (await has(lease)) ? [] : LEASE].flat();
      const wanted = await lacking();
      if (wanted.length > 0) await this.git(FETCH, wanted);
      if (wanted.length === 0 || (await lacking()).length === 0) return { tip, lease };
    }
    throw new Refusal(`${this.name} keeps changing, or ${LEASE} there is no commit.`);
  }

  /**
   * Undefined unless the commit shares history with this home, and is signed by the key that the commit itself names.
   */
  async holderAt(commit: string | undefined): Promise<SigningKeeper | undefined> {
    const { repository } = this.#home;
    if (!commit) return undefined;
    const { publicKey = '', epoch } = await keeperAt(repository, commit);
    const base = await commonBase(repository, commit);
    if (!base || !Number.isSafeInteger(epoch) || !(await isSigned(repository, commit, publicKey))) return undefined;
    return { commit, publicKey, epoch: epoch as number, base };
  }

  /** Moves each ref to its commit: all or none, and only if the lease is still as it was seen. A branch is never forced. */
  async swap({ lease = '' }: Pick<OriginRefs, 'lease'>, moves: Record<string, string>): Promise<void> {
    const command = [...PUSH, '--atomic', `--force-with-lease=${LEASE}:${lease}`];
    await this.git(
      command,
      Object.entries(moves).map(([ref, commit]) => `${commit}:${ref}`),
    );
  }
}

export function originOf(home: Home, limits?: RemoteLimits): Origin | undefined {
  const { role } = home;
  const name = role.kind === 'worker' ? role.lease.remote : home.settings['sync.remote'];
  return name ? new Origin(home, name, limits) : undefined;
}
