// What the owner has sent and the bot has yet to answer, on disk. Only the one process that polls writes it.

import { readJson, writeWhole } from '../../base/files/files.ts';
import { DAY } from '../../base/text/quantity.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Heard } from '../chat/messages.ts';

interface Received extends Pick<Heard, 'key' | 'at'> {
  /** The message, or the one that the button is under. */
  message?: number;
}

export type Pending = Received & ({ heard: Heard } | { press: string; query: string } | { refusal: string });

interface Stored {
  pending: Pending[];
  /** Updates by key, and never a highest id: ids start afresh with another bot, or after a quiet week. */
  seen: [key: string, at: number][];
  polledAt?: number;
}

/** Telegram keeps an update for one day. */
const SEEN_FOR = 3 * DAY;
const MOST_SEEN = 2000;

export class Inbox {
  readonly #path: string;
  #stored: Stored;

  constructor(home: Home) {
    this.#path = home.state('telegram', 'inbox.json');
    this.#stored = { pending: [], seen: [], ...readJson<Stored>(this.#path) };
  }

  get pending(): readonly Pending[] {
    return this.#stored.pending;
  }

  get polledAt(): number | undefined {
    return this.#stored.polledAt;
  }

  #save(change: Partial<Stored>): void {
    const stored = { ...this.#stored, ...change };
    writeWhole(this.#path, JSON.stringify(stored), { mode: 0o600, durable: true });
    this.#stored = stored;
  }

  hasSeen(key: string): boolean {
    return this.#stored.seen.some(([known]) => known === key);
  }

  /** Durable once it returns. Without an item, the update is only marked as seen. */
  add({ key, at }: Received, item?: Pending): void {
    const seen = this.#stored.seen.filter(([, when]) => at - when < SEEN_FOR).slice(-MOST_SEEN);
    this.#save({ seen: [...seen, [key, at]], pending: [...this.pending, ...(item ? [item] : [])] });
  }

  remove({ key }: Pending): void {
    this.#save({ pending: this.pending.filter((each) => each.key !== key) });
  }

  notePoll(at: number): void {
    this.#save({ polledAt: at });
  }
}
