import type { Conversation } from '../api/engine.ts';
import type { RunFolder } from '../records/run-folder.ts';

/** Under this name a talk's requests hold what the runtime itself read from the owner's terminal. No wake can add to them. */
export const TYPED = 'typed';

export function recordingWhatIsTyped(conversation: Conversation, run: RunFolder): Conversation {
  return {
    show: (event) => conversation.show(event),
    async listen(signal) {
      const text = await conversation.listen(signal);
      if (text !== undefined) run.store({ operation: TYPED, request: text });
      return text;
    },
  };
}
