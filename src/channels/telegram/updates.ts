// What an update means. Anything but the owner's own private chat means nothing.
import type { Message, Update } from 'grammy/types';
import type { Home } from '../../kernel/home/home.ts';
import type { Heard } from '../chat/messages.ts';
import type { Bot } from './bot.ts';
import type { Pending } from './inbox.ts';
import { readOutbox } from './outbox.ts';

const ATTACHMENTS =
  'photo animation document video video_note voice audio sticker contact location poll dice story checklist'.split(' ');

/** Who sent it, if that is a person in a chat of their own with the bot. */
export function senderOf({ message, edited_message, callback_query }: Update): number | undefined {
  const { from } = callback_query ?? message ?? edited_message ?? {};
  const chat = (callback_query?.message ?? message ?? edited_message)?.chat;
  return from && !from.is_bot && (chat?.id ?? from.id) === from.id ? from.id : undefined;
}

/** What an inline bot wrote is no more the owner's than what they forward. Older servers use other fields. */
export function isForwarded(message: Message): boolean {
  return Object.keys(message).some((field) => field.startsWith('forward_') || field === 'via_bot');
}

/** A send that arrived just before a crash was never recorded, and is known by its first words. */
function questionIn(home: Home, bot: Bot, { message_id, from, text = '' }: Message): string | undefined {
  const recorded = readOutbox(home).questions.find(([message]) => message === `${bot.id} ${message_id}`)?.[1];
  return recorded ?? (`${from?.id}` === bot.id ? /^Question (Q-[0-9a-f]{6}),/.exec(text)?.[1] : undefined);
}

export function readUpdate(
  home: Home,
  bot: Bot,
  update: Update,
  cause: Pick<Heard, 'key' | 'at'>,
): Pending | undefined {
  const { message, edited_message: edited, callback_query: query } = update;
  if (query) return { ...cause, message: query.message?.message_id, press: query.data ?? '', query: query.id };
  if (edited?.text) {
    const refusal = 'An edit changes nothing here. Send it as a new message.';
    return { ...cause, message: edited.message_id, refusal };
  }
  if (!message) return undefined;
  const { text, message_id, reply_to_message: earlier } = message;
  if (text === undefined) {
    const kind = ATTACHMENTS.find((field) => field in message)?.replace('_', ' ') ?? 'message';
    const lost = message.caption ? `neither this ${kind} nor its caption was kept` : `this ${kind} was not kept`;
    const refusal = `Only text is read here, so ${lost}. To give the agent a file, put it in its home.`;
    return 'pinned_message' in message ? undefined : { ...cause, message: message_id, refusal };
  }
  const question = earlier && questionIn(home, bot, earlier);
  const heard = { ...cause, text, isForwarded: isForwarded(message), question, about: earlier?.text };
  return { ...cause, message: message_id, heard };
}
