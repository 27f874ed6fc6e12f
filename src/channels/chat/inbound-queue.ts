import { readJson, writeWhole } from '../../base/files/files.ts';
import { DAY } from '../../base/text/quantity.ts';
import type { HomeChannel } from './bot.ts';
import type { ServiceId } from './channel.ts';
import type { Cause, ReceivedMessage } from './messages.ts';

interface Received extends Cause {
  /** The message, or the one that the button is under. */
  message?: ServiceId;
}

/** A text, a press (the button's data, and as `query` the press's id), or something that gets only this refusal. */
export type InboundItem = Received &
  ({ heard: ReceivedMessage } | { press: string; query: string } | { refusal: string });

interface Stored {
  pending: InboundItem[];
  /** The key of each recent event. A highest id would not do, since a service's ids may start afresh. */
  seen: [key: string, at: number][];
  /** When the service was last in reach. */
  polledAt?: number;
}

/** Longer than a service goes on delivering an event that was not confirmed. */
const SEEN_FOR = 3 * DAY;
const MOST_SEEN = 2000;

/**
 * What the owner has sent by one channel and the bot has yet to answer, in the channel's state folder. The receiver adds
 * an item before the service is told that it has arrived, and the `Answerer` removes it once its reply is in the outbound
 * queue. Only the process that receives writes the file. It is not the agent's inbox, which is in the home.
 */
export class InboundQueue {
  readonly #path: string;
  #stored: Stored;

  constructor({ home, channel }: HomeChannel) {
    this.#path = home.state(channel.name, 'inbox.json');
    this.#stored = { pending: [], seen: [], ...readJson<Stored>(this.#path) };
  }

  get pending(): readonly InboundItem[] {
    return this.#stored.pending;
  }

  get lastContact(): number | undefined {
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

  /** Durable once it returns. Without an item, the event is only marked as seen. */
  add({ key, at }: Received, item?: InboundItem): void {
    const seen = this.#stored.seen.filter(([, when]) => at - when < SEEN_FOR).slice(-MOST_SEEN);
    this.#save({ seen: [...seen, [key, at]], pending: [...this.pending, ...(item ? [item] : [])] });
  }

  remove({ key }: InboundItem): void {
    this.#save({ pending: this.pending.filter((each) => each.key !== key) });
  }

  recordContact(at: number): void {
    this.#save({ polledAt: at });
  }
}
