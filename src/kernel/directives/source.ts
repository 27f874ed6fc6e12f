import * as z from 'zod/mini';

/** Where the words of a directive or a suggestion come from. */
export const source = z.object({
  message: z.string(),
  paragraph: z.optional(z.string()),
  routine: z.optional(z.string()),
  isUnvouched: z.optional(z.literal(true)),
  /** The wake that filed them. */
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
