import { explain, Refusal } from '../home/refusal.ts';
import { commandIn, obey } from './commands.ts';
import { callOnce, forChat, press } from './effects.ts';
import type { Chat, Heard, Message } from './messages.ts';
import { talk } from './talking.ts';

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

/** Safe to repeat: the same message has one effect, and is paid for once. */
export function respond(chat: Chat, heard: Heard): Promise<Message[]> {
  return answering(chat, async () => {
    const { question, text, isForwarded } = heard;
    const command = commandIn(heard);
    if (command) return obey(chat, heard, command);
    if (!question || isForwarded) return [await talk(chat, heard)];
    return [{ text: `The agent is told. ${await callOnce(chat, heard, 'answer', { id: question, text })}` }];
  });
}

export function respondToPress(chat: Chat, cause: Pick<Heard, 'key' | 'at'>, data: string): Promise<Message[]> {
  return answering(chat, async () => [{ text: await press(chat, cause, data) }]);
}
