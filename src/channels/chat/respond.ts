import { explain, Refusal } from '../../base/text/refusal.ts';
import { mailById } from '../../features/mail/mail.ts';
import { commandIn, obey } from './commands.ts';
import { forChat, press, tellAgent } from './effects.ts';
import type { Cause, Chat, Heard, Message } from './messages.ts';
import { keep, talk } from './talking.ts';

/** A refusal is an answer. After anything else the surface keeps the message, and tries again. */
async function answering(chat: Chat, work: () => Promise<Message[]>): Promise<Message[]> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind === 'busy') throw error;
    return [{ text: chat.home.secrets().redact(forChat(explain(error))), isRefusal: true }];
  }
}

/** Whether it has to wait for the replies before it, which may take minutes. */
export function isConversation(heard: Heard): boolean {
  const command = commandIn(heard);
  return command ? command.name === 'clear' : !heard.question && !heard.isForwarded;
}

/** The call comes first, since it may be this very message that closed the question. */
async function answerQuestion(chat: Chat, heard: Heard, id: string): Promise<Message> {
  try {
    return { text: await tellAgent(chat, heard, heard.text, id) };
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind === 'busy' || mailById(chat.home, 'outbox', id)) throw error;
    return keep(chat, heard, `${id} no longer waits for an answer.`);
  }
}

/** Safe to repeat: the same message has one effect, and is paid for once. */
export function respond(chat: Chat, heard: Heard): Promise<Message[]> {
  return answering(chat, async () => {
    const { question, isForwarded } = heard;
    const command = commandIn(heard);
    if (command) return obey(chat, heard, command);
    if (!question || isForwarded) return [await talk(chat, heard)];
    return [await answerQuestion(chat, heard, question)];
  });
}

export function respondToPress(chat: Chat, cause: Cause, data: string): Promise<Message[]> {
  return answering(chat, async () => [{ text: await press(chat, cause, data) }]);
}
