import { explain, Refusal } from '../../base/text/refusal.ts';
import { mailById } from '../../features/mail/mail.ts';
import { commandIn, runCommand } from './commands.ts';
import type { Cause, Chat, Message, ReceivedMessage } from './messages.ts';
import { handlePress, tellAgent, withChatCommands } from './owner-calls.ts';
import { keepWithoutReply, replyByWake } from './wake-reply.ts';

/** A refusal becomes the reply. Any other error is thrown, so that the surface keeps the message and tries again. */
async function withRefusalAsReply(chat: Chat, work: () => Promise<Message[]>): Promise<Message[]> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind === 'busy') throw error;
    return [{ text: chat.home.secrets().redact(withChatCommands(explain(error))), isRefusal: true }];
  }
}

/** Whether the message has to wait for the replies before it, which may take minutes. */
export function isConversation(received: ReceivedMessage): boolean {
  const command = commandIn(received);
  return command ? command.name === 'clear' : !received.question && !received.isForwarded;
}

/**
 * Tries to answer before checking that the question is open, since an earlier delivery of this very message may have
 * closed it.
 */
async function answerQuestion(chat: Chat, received: ReceivedMessage, id: string): Promise<Message> {
  try {
    return { text: await tellAgent(chat, received, received.text, id) };
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind === 'busy' || mailById(chat.home, 'outbox', id)) throw error;
    return keepWithoutReply(chat, received, `${id} no longer waits for an answer.`);
  }
}

/** Safe to repeat: the same message has one effect, and is paid for once. */
export function respond(chat: Chat, received: ReceivedMessage): Promise<Message[]> {
  return withRefusalAsReply(chat, async () => {
    const { question, isForwarded } = received;
    const command = commandIn(received);
    if (command) return runCommand(chat, received, command);
    if (!question || isForwarded) return [await replyByWake(chat, received)];
    return [await answerQuestion(chat, received, question)];
  });
}

export function respondToPress(chat: Chat, cause: Cause, data: string): Promise<Message[]> {
  return withRefusalAsReply(chat, async () => [{ text: await handlePress(chat, cause, data) }]);
}
