// The buttons and text boxes that change the home. A read-only copy shows none of them, and a bud only those that it
// may use.

import { useState } from 'preact/hooks';
import { type Write, write } from './client.ts';
import { useShell } from './context.ts';

export function useMayCall(): (call: Write) => boolean {
  const { canWrite, withheld } = useShell();
  return (call) => canWrite && !withheld.some((each) => each === call);
}

function useWrite() {
  const { notify } = useShell();
  const [isBusy, setBusy] = useState(false);
  /** Returns whether it was done. */
  async function run(name: Write, input: object): Promise<boolean> {
    if (isBusy) return false;
    setBusy(true);
    const notice = await write(name, input).then(
      (text) => ({ text, isError: false }),
      ({ message }: Error) => ({ text: message, isError: true }),
    );
    setBusy(false);
    notify(notice);
    return !notice.isError;
  }
  return { isBusy, run };
}

export function Button(props: { label: string; call: Write; input?: object; isMain?: boolean }) {
  const { isBusy, run } = useWrite();
  const mayCall = useMayCall();
  if (!mayCall(props.call)) return null;
  return (
    // Not `disabled`, which would take the keyboard's focus away.
    <button
      type="button"
      class={props.isMain ? 'main' : ''}
      aria-disabled={isBusy}
      // The second half of a double click would land on whatever has taken this button's place.
      onClick={({ detail }) => detail < 2 && run(props.call, props.input ?? {})}
    >
      {props.label}
    </button>
  );
}

interface ComposerProps {
  prompt: string;
  /** The calls on offer, by the label of each one's button. The typed text is added to the input. */
  ways: Record<string, [call: Write, input?: object]>;
}

/** A text box with a button for each way to send it. The text stays until the server has stored it. */
export function Composer({ prompt, ways }: ComposerProps) {
  const { isBusy, run } = useWrite();
  const [text, setText] = useState('');
  const mayCall = useMayCall();
  const offered = Object.entries(ways).filter(([, [call]]) => mayCall(call));
  if (offered.length === 0) return null;
  return (
    <div class="composer">
      <textarea
        rows={2}
        aria-label={prompt}
        placeholder={prompt}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <div class="row">
        {offered.map(([label, [call, input]], index) => (
          <button
            key={label}
            type="button"
            class={index === 0 ? 'main' : ''}
            aria-disabled={isBusy || !text.trim()}
            onClick={async () => text.trim() && (await run(call, { ...input, text })) && setText('')}
          >
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}

export const FILING: ComposerProps['ways'] = {
  'File as a task': ['directive add'],
  'File as a rule': ['directive add', { standing: true }],
};
