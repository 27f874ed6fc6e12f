// The lease is a ref on the remote, at the last commit that a keeper published. That commit says who, and in which epoch.
// While a fleet runs the home, it is at a commit on top of that one, with the terms on which a worker holds it.

import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { commonBase, isSigned, keeperAt } from './history.ts';
import { FETCH, type Patience, PUSH, Remote } from './remote.ts';

export const LEASE = 'refs/selfsame/lease';

export interface Holder {
  commit: string;
  publicKey: string;
  epoch: number;
  /** The last commit that it has in common with this copy. */
  base: string;
}

export interface Sighting {
  tip: string | undefined;
  lease: string | undefined;
}

/** `sync.remote`, as the keeper uses it. */
export class Origin extends Remote {
  readonly #home: Home;

  constructor(home: Home, name: string, patience?: Patience) {
    super(home, name, patience);
    this.#home = home;
  }

  get branch(): string {
    this.#home.repository.requireSettled();
    return this.#home.repository.branch() as string;
  }

  /** Afterwards this copy has both commits, as objects that no branch leads to. */
  async look(): Promise<Sighting> {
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

  /** Undefined unless it is of this home, and signed by the key that it names. */
  async holderAt(commit: string | undefined): Promise<Holder | undefined> {
    const { repository } = this.#home;
    if (!commit) return undefined;
    const [{ publicKey = '', epoch }, base] = [
      await keeperAt(repository, commit),
      await commonBase(repository, commit),
    ];
    if (!base || !Number.isSafeInteger(epoch) || !(await isSigned(repository, commit, publicKey))) return undefined;
    return { commit, publicKey, epoch: epoch as number, base };
  }

  /** Moves each ref to its commit: all or none, and only if the lease is still as it was seen. A branch is never forced. */
  async swap({ lease = '' }: Pick<Sighting, 'lease'>, moves: Record<string, string>): Promise<void> {
    const command = [...PUSH, '--atomic', `--force-with-lease=${LEASE}:${lease}`];
    await this.git(
      command,
      Object.entries(moves).map(([ref, commit]) => `${commit}:${ref}`),
    );
  }
}

export function originOf(home: Home, patience?: Patience): Origin | undefined {
  const { role } = home;
  const name = role.kind === 'worker' ? role.lease.remote : home.settings['sync.remote'];
  return name ? new Origin(home, name, patience) : undefined;
}
