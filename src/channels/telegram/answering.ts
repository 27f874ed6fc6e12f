// Turns what is stored into replies. A message leaves the inbox only once its reply is in the outbox.

import { SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { pause } from '../../base/time/pause.ts';
import { Home } from '../../kernel/home/home.ts';
import { doubling } from '../../kernel/records/outages.ts';
import { type Chat, keyFor, type Message } from '../chat/messages.ts';
import { isConversation, respond, respondToPress } from '../chat/respond.ts';
import type { Pending } from './inbox.ts';
import { enqueue, readOutbox } from './outbox.ts';
import type { Line } from './receiver.ts';

const MOST_WAITING = 20;
const MOST_TRIES = 4;
/** Telegram shows the sign for five seconds. */
const TYPING = 4.5 * SECOND;
const TALK = 'talk';

/** Each lane keeps its order, and none waits for another: a command answers during a reply, or an approved action. */
function laneOf(item: Pending): string {
  if ('press' in item) return `buttons of ${item.message}`;
  return 'heard' in item && isConversation(item.heard) ? TALK : 'commands';
}

export class Answerer {
  readonly #line: Line;
  readonly #busy = new Map<string, Promise<void>>();

  constructor(line: Line) {
    this.#line = line;
  }

  async #replyTo(item: Pending): Promise<Message[]> {
    if ('refusal' in item) return [{ text: item.refusal }];
    const { sender, signal } = this.#line;
    // Its wake must not see the settings change under it.
    const home = new Home(this.#line.home.root, this.#line.home.runtime);
    const owner = home.settings['telegram.owner'] as number;
    let typing: NodeJS.Timeout | undefined;
    const chat: Chat = {
      ...{ home, signal, surface: 'Telegram' },
      meanwhile: (text) => enqueue(home, keyFor('meanwhile', item.key), [{ text }], { replyTo: item.message }),
      onThinking() {
        const type = () => void sender.courtesy((api) => api.sendChatAction(owner, 'typing'));
        if (!typing) type();
        typing ??= setInterval(type, TYPING);
      },
    };
    if ('heard' in item) return respond(chat, item.heard).finally(() => clearInterval(typing));
    void sender.courtesy((api) => api.answerCallbackQuery(item.query));
    const replies = await respondToPress(chat, item, item.press);
    const { message } = item;
    if (message && !replies[0]?.isRefusal) void sender.courtesy((api) => api.editMessageReplyMarkup(owner, message));
    return replies;
  }

  async #answer(item: Pending): Promise<void> {
    const { home, inbox, signal, say } = this.#line;
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        if (!readOutbox(home).known.includes(item.key)) {
          const replies = await this.#replyTo(item).catch((error) => {
            if (signal.aborted || tries < MOST_TRIES) throw error;
            return [{ text: `That failed ${tries} times, and was given up: ${this.#describe(error)}` }];
          });
          await enqueue(home, item.key, replies, { replyTo: item.message });
        }
        return inbox.remove(item);
      } catch (error) {
        if (tries === 1 && !signal.aborted) say(`Telegram: a message has to wait. ${this.#describe(error)}`);
        await pause(doubling(SECOND, tries, 60 * SECOND), signal);
      }
    }
  }

  #describe(error: unknown): string {
    return oneLine(this.#line.home.secrets().redact(explain(error)), 300);
  }

  /** Starts on whatever is first in a free lane. */
  start(): void {
    let talks = 0;
    for (const pending of this.#line.inbox.pending) {
      const isTooMany = laneOf(pending) === TALK && ++talks > MOST_WAITING;
      const { key, at, message } = pending;
      const refusal = `${MOST_WAITING} messages wait for a reply already, so this one was not read. Commands still work.`;
      const item = isTooMany ? { key, at, message, refusal } : pending;
      const lane = laneOf(item);
      if (this.#busy.has(lane)) continue;
      this.#busy.set(
        lane,
        this.#answer(item).then(() => {
          this.#busy.delete(lane);
          if (!this.#line.signal.aborted) this.start();
        }),
      );
    }
  }

  async finished(): Promise<void> {
    await Promise.all(this.#busy.values());
  }
}
