import type { Home } from '../home/home.ts';
import { expandTilde } from '../home/keeper.ts';
import { ownersGit } from '../home/owners-git.ts';
import { formatDuration } from '../home/quantity.ts';
import { explain, Refusal } from '../home/refusal.ts';
import { oneLine, shellQuote } from '../home/text.ts';
import { transact } from '../home/transaction.ts';
import { operation } from '../wake/operation.ts';
import { isNight } from '../wake/seats.ts';
import { hasChangedSince, textOf } from './record.ts';
import { type Stage, skipped } from './stage.ts';

/** The home's remote, reached with the owner's own credentials and with no hook. */
class Remote {
  readonly name: string;
  readonly #home: Home;
  readonly #signal: AbortSignal;
  readonly #patience: number;

  constructor(home: Home, name: string, signal: AbortSignal, patience: number) {
    this.name = name;
    this.#patience = patience;
    this.#home = home;
    this.#signal = signal;
  }

  get #branch(): string {
    this.#home.repository.requireSettled();
    return this.#home.repository.branch() as string;
  }

  async #git(command: string[], ...refs: string[]): Promise<string> {
    const { root, runtime } = this.#home;
    const timeout = AbortSignal.timeout(this.#patience);
    const fixed = ['-C', root, '-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];
    const args = [...fixed, ...command, '--', expandTilde(runtime, this.name), ...refs];
    try {
      return await ownersGit(
        { ...runtime.env, GIT_TERMINAL_PROMPT: '0' },
        args,
        AbortSignal.any([this.#signal, timeout]),
      );
    } catch (error) {
      const silence = `it gave no answer in ${formatDuration(this.#patience)}`;
      const cause = timeout.aborted ? silence : (error as { stderr?: string }).stderr || explain(error);
      throw new Refusal(
        `git ${command[0]} to ${this.name} failed: ${oneLine(this.#home.secrets().redact(cause), 300)}`,
      );
    }
  }

  /** Where its copy of our branch stands, if it has one. */
  async tip(): Promise<string | undefined> {
    const lines = (await this.#git(['ls-remote'], this.#branch)).split('\n');
    return lines.find((line) => line.endsWith(`\t${this.#branch}`))?.split('\t')[0];
  }

  /** Only ever forward. Returns the commit that it then has. */
  async push(theirs: string | undefined): Promise<string> {
    const { repository } = this.#home;
    const head = (await repository.head()) ?? '';
    if (theirs && !(await repository.isAncestor(theirs, head))) {
      const pull = `git pull --no-rebase ${shellQuote(this.name)} ${shellQuote(this.#branch.replace('refs/heads/', ''))}`;
      throw new Refusal(
        `${this.name} has commits that this home lacks, so nothing was pushed.`,
        `If they are yours, merge them in the home with \`${pull}\`, and then run \`selfsame sync\`.`,
      );
    }
    const plain = [
      '--quiet',
      '--no-verify',
      '--no-force',
      '--no-follow-tags',
      '--no-signed',
      '--recurse-submodules=no',
    ];
    if (theirs !== head) await this.#git(['push', ...plain], `${head}:${this.#branch}`);
    return head;
  }
}

export function remoteOf(home: Home, signal: AbortSignal, longest = 2 ** 31 - 1): Remote | undefined {
  const name = home.settings['sync.remote'];
  return name ? new Remote(home, name, signal, Math.min(home.settings['night.timeout'], longest)) : undefined;
}

export const sync: Stage = {
  name: 'sync',
  async run({ home, signal }) {
    const remote = remoteOf(home, signal);
    if (!remote) return skipped('sync.remote is not set.');
    const theirs = await remote.tip();
    if (!(await hasChangedSince(home, theirs))) return skipped(`${remote.name} has everything already.`);
    const commit = await remote.push(theirs);
    return { evidence: [`Pushed ${commit.slice(0, 7)} to ${remote.name}.`], artefact: { commit } };
  },
  async confirm({ home, signal }, step) {
    const [theirs, commit = ''] = [await remoteOf(home, signal)?.tip(), textOf(step, 'commit')];
    return (
      !(theirs && (await home.repository.isAncestor(commit, theirs))) && `the remote is not at ${commit.slice(0, 7)}`
    );
  },
};

export const syncNow = operation({
  name: 'sync',
  summary: 'Push the home to sync.remote now, as each night does. It never forces, and never merges.',
  parameters: {},
  async owner({ home, interruption }) {
    home.requireValidSettings();
    const remote = remoteOf(home, interruption());
    if (!remote) throw new Refusal('sync.remote is not set.', 'Set it with `selfsame config set sync.remote URL`.');
    if (isNight(home)) throw new Refusal('The night is running, and syncs when its fold is over.', undefined, 'busy');
    await transact(home, () => {});
    const theirs = await remote.tip();
    const commit = await remote.push(theirs);
    const text =
      theirs === commit ? `${remote.name} has everything already.` : `Pushed ${commit.slice(0, 7)} to ${remote.name}.`;
    return { data: { remote: remote.name, commit, pushed: theirs !== commit }, text };
  },
});
