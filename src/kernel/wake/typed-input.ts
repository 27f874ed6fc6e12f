import type { Conversation } from '../api/engine.ts';
import type { RunFolder } from '../records/run-folder.ts';

/**
 * The name under which a talk's run folder stores what the runtime itself read from the owner's terminal. No operation
 * has this name, so no wake can add to it.
 */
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
