import * as v from 'valibot';

/** Where the words of a directive or a suggestion come from. */
export const source = v.object({
  /** The id of the owner's message, or of the conversation in which the words were said. */
  message: v.string(),
  /** The paragraph around the words, which a briefing shows for their meaning. */
  paragraph: v.optional(v.string()),
  /** The name of the recurring job to which the message was addressed, if any. */
  routine: v.optional(v.string()),
  /** The words come from an engine's own record of a talk, so the runtime did not see the owner type them. */
  isUnvouched: v.optional(v.literal(true)),
  /** The id of the wake that filed the words. */
  filedBy: v.optional(v.string()),
});

export type Source = v.InferOutput<typeof source>;

const CONVERSATION_ID = /^C-[0-9a-f]{8}$/;

export const isFromConversation = (id: string) => CONVERSATION_ID.test(id);

export function describeSource({ message, routine, isUnvouched }: Source): string {
  if (isUnvouched) return `from the engine's record of a talk (${message}), which the runtime cannot vouch for`;
  if (isFromConversation(message)) return `said in a conversation (${message})`;
  return `said in ${message}${routine ? `, to the routine ${routine}` : ''}`;
}
