import type { Api } from 'grammy/web';
import { acquire } from '../../base/files/locks.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import type { Home } from '../../kernel/home/home.ts';
import { doubling } from '../../kernel/records/outages.ts';
import { connect, stopper, type Trouble, troubleOf } from './api.ts';
import { type Bot, noteFault } from './bot.ts';
import { changeOutbox, coolingFor, type Part, REMEMBERED, readOutbox } from './outbox.ts';

/** Telegram's guidance is a message a second. */
const BURST = 5;
const PATIENCE_SECONDS = 15;
const REJECTED =
  'Telegram would not take a message that was meant for you. `selfsame outbox` and /waiting show what waits.';

/** Every call that writes to Telegram goes through here, so that one cooldown covers them all. */
export class Sender {
  readonly #home: Home;
  readonly #bot: Bot;
  readonly #api: Api;
  readonly #say: (line: string) => void;
  /** When all that has been sent would have been, at a message a second. */
  #paced = 0;
  #failures = 0;
  #notBefore = 0;

  constructor(home: Home, bot: Bot, say: (line: string) => void = () => {}) {
    this.#home = home;
    this.#bot = bot;
    this.#api = connect(bot, PATIENCE_SECONDS);
    this.#say = say;
  }

  /** There is a sign that what failed would now work. */
  retryNow(): void {
    this.#notBefore = 0;
  }

  async coolDown({ wait }: Trouble, stopsPolls = false): Promise<void> {
    if (!wait) return;
    await changeOutbox(this.#home, (box) => {
      if (wait > coolingFor(box)) box.cooldown = { since: Date.now(), wait, stopsPolls };
    });
  }

  /** For typing signs and the like, which are not worth a retry. */
  async courtesy(call: (api: Api) => Promise<unknown>): Promise<void> {
    if (coolingFor(readOutbox(this.#home)) > 0) return;
    await call(this.#api)
      .catch((error) => this.coolDown(troubleOf(error, this.#bot)))
      .catch(() => {});
  }

  /** Plain text, so that nothing in it is misread as markup, and no link is fetched for a preview. */
  async post({ text, buttons, replyTo }: Omit<Part, 'key'>, signal?: AbortSignal): Promise<number> {
    const keys = buttons?.map(({ label, data }) => ({ text: label, callback_data: data }));
    const options = {
      link_preview_options: { is_disabled: true },
      ...(keys && { reply_markup: { inline_keyboard: [keys] } }),
      ...(replyTo && { reply_parameters: { message_id: replyTo, allow_sending_without_reply: true } }),
    };
    const owner = this.#home.settings['telegram.owner'] as number;
    return (await this.#api.sendMessage(owner, text, options, signal && stopper(signal))).message_id;
  }

  async #failed(part: Part, trouble: Trouble): Promise<void> {
    const { kind, text } = trouble;
    const fate = { rejected: 'A message was not sent', outage: 'A message may or may not have arrived' }[
      kind as string
    ];
    if (noteFault(this.#home, 'sending', text)) this.#say(`Telegram: ${fate ?? 'Messages wait'}. ${text}`);
    if (kind === 'flood') return this.coolDown(trouble);
    if (kind !== 'rejected') {
      const [least, most] = kind === 'refused' ? [MINUTE, 30 * MINUTE] : [3 * SECOND, 5 * MINUTE];
      this.#notBefore = performance.now() + doubling(least, ++this.#failures, most);
    }
    await changeOutbox(this.#home, (box) => {
      if (kind === 'outage' && box.queue[0]) box.queue[0].mayHaveArrived = true;
      if (kind !== 'rejected') return;
      // It must not hold up the rest for ever. What came from the home's outbox then stays there.
      const notice = { key: part.key, text: REJECTED };
      box.queue.splice(0, 1, ...(part.text === REJECTED ? [] : [notice]));
      box.rejected = [...box.rejected, part.key].slice(-REMEMBERED);
    });
  }

  async #send(part: Part, signal: AbortSignal): Promise<void> {
    this.#paced = Math.max(this.#paced, performance.now()) + SECOND;
    let id: number;
    try {
      id = await this.post(part, signal);
    } catch (error) {
      return signal.aborted ? undefined : this.#failed(part, troubleOf(error, this.#bot));
    }
    this.#failures = 0;
    await changeOutbox(this.#home, (box) => {
      box.queue.shift();
      if (part.question) box.questions = [...box.questions.slice(-200), [`${this.#bot.id} ${id}`, part.question]];
    }).catch((error) => {
      // It would otherwise be sent again and again, for as long as the disk is full.
      this.#notBefore = performance.now() + 30 * MINUTE;
      throw error;
    });
    if (noteFault(this.#home, 'sending', undefined)) this.#say('Telegram: it sends again.');
  }

  #due(): Part | undefined {
    const now = performance.now();
    const isTooFast = this.#paced - now > (BURST - 1) * SECOND;
    const box = isTooFast || now < this.#notBefore ? undefined : readOutbox(this.#home);
    return box && coolingFor(box) === 0 ? box.queue[0] : undefined;
  }

  /** Sends, in order, what may be sent now. One that is under way when the signal aborts gets a moment to arrive. */
  async drain(signal: AbortSignal): Promise<void> {
    const lock = this.#due() && (await acquire(this.#home.lockPath('telegram-sender'), 0));
    if (!lock) return;
    const late = new AbortController();
    const giveUp = () => setTimeout(() => late.abort(), 2 * SECOND).unref();
    signal.addEventListener('abort', giveUp);
    try {
      for (let part = this.#due(); part && !signal.aborted; part = this.#due()) await this.#send(part, late.signal);
    } finally {
      signal.removeEventListener('abort', giveUp);
      lock.release();
    }
  }
}
