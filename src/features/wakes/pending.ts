// What a running wake has asked for so far, besides its files, for `preview`.
import { plural } from '../../base/text/quantity.ts';
import { fence } from '../../base/text/text.ts';
import { kindNamed, operationsOf } from '../../kernel/api/declared-kinds.ts';
import { hasTool } from '../../kernel/api/kind.ts';
import type { ToolContext } from '../../kernel/api/operation.ts';
import { countWords } from '../../kernel/records/letters.ts';

const MOST_OF_A_KIND = 20;

/** What a running wake has stored through its tools, and will leave when it lands. */
export interface Pending {
  letter: string | null;
  /** A line for each message, task, claim and the like. */
  requests: string[];
  /** What the wake was last told by `next`. */
  next: string | null;
}

type RunningWake = Pick<ToolContext<never>, 'home' | 'wake' | 'run'>;

export function pendingOf({ home, wake, run }: RunningWake): Pending {
  const steps = run.events().filter((event) => event.type === 'did');
  const answersTo = (name: string) =>
    steps
      .filter(({ tool, detail }) => tool === `selfsame ${name}` && !detail.startsWith('refused: '))
      .map(({ detail }) => detail);
  const operations = operationsOf(kindNamed(home, wake.kind, wake.subject), home);
  const requests = operations.flatMap(({ name, land, describe }) => {
    const stored = land ? run.requests(name) : [];
    if (stored.length === 0) return [];
    const lines = [...new Set(describe ? stored.map(describe) : answersTo(name))];
    const rest = lines.length > MOST_OF_A_KIND ? [`and ${lines.length - MOST_OF_A_KIND} more.`] : [];
    return [...lines.slice(0, MOST_OF_A_KIND), ...rest].map((line) => `${name}: ${line}`);
  });
  return { letter: run.requests<string>('letter').at(-1) ?? null, requests, next: answersTo('next').at(-1) ?? null };
}

export function describePending({ home, wake }: RunningWake, { letter, requests, next }: Pending): string[] {
  const kind = kindNamed(home, wake.kind, wake.subject);
  const unchosen = kind.continuesChain
    ? 'You have not chosen your next wake. Do that with `next`.'
    : 'The next wake stays as it is.';
  return [
    ...(requests.length > 0 ? ['Besides files:', ...requests.map((line) => `- ${line}`)] : []),
    ...(hasTool(kind, 'next') ? [next ?? unchosen] : []),
    letter ? `Your letter, ${plural(countWords(letter), 'word')}:\n${fence(letter)}` : 'No letter is saved yet.',
  ];
}
