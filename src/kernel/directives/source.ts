import * as z from 'zod/mini';

/** Where the words of a directive or a suggestion come from. */
export const source = z.object({
  /** The id of the owner's message, or of the conversation in which the words were said. */
  message: z.string(),
  /** The paragraph around the words, which a briefing shows for their meaning. */
  paragraph: z.optional(z.string()),
  /** The name of the recurring job to which the message was addressed, if any. */
  routine: z.optional(z.string()),
  /** The words come from an engine's own record of a talk, so the runtime did not see the owner type them. */
  isUnvouched: z.optional(z.literal(true)),
  /** The id of the wake that filed the words. */
  filedBy: z.optional(z.string()),
});

export type Source = z.infer<typeof source>;

const CONVERSATION_ID = /^C-[0-9a-f]{8}$/;

export const isFromConversation = (id: string) => CONVERSATION_ID.test(id);

export function describeSource({ message, routine, isUnvouched }: Source): string {
  if (isUnvouched) return `from the engine's record of a talk (${message}), which the runtime cannot vouch for`;
  if (isFromConversation(message)) return `said in a conversation (${message})`;
  return `said in ${message}${routine ? `, to the routine ${routine}` : ''}`;
}
