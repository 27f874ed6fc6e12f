// Helpers for the kinds of wake whose result is what the model says, and not the files that it writes.

import { nameSome, oneLine, tidy } from '../../base/text/text.ts';
import type { Verdict } from '../gate/review.ts';
import type { Home } from '../home/home.ts';
import type { EngineEvent } from '../records/events.ts';
import type { Judgement } from './kind.ts';

/**
 * A judgement that throws away every file that a wake changed. The files are not even held, since the owner can apply a
 * held change with one command. A note names them, apart from the `expected` ones, and calls the wake `who`.
 */
export function discardAll(home: Home, verdict: Verdict, who: string, expected: string[] = []): Judgement {
  const paths = [...verdict.passed, ...verdict.held.flatMap(({ files }) => files)]
    .map(({ path }) => path)
    .filter((path) => !expected.includes(path));
  const names = oneLine(home.secrets().redact(nameSome(paths, 5)), 200);
  return {
    verdict: { touched: verdict.touched, passed: [], held: [] },
    notes: paths.length > 0 ? [`${DISCARDED} ${names}, and ${who} writes no file.`] : [],
  };
}

/** How the note of `discardAll` begins. */
export const DISCARDED = 'Thrown away: it changed';

/** What the model said after its last step or, if nothing, the last that it said before. Free of secrets. */
export function lastWords(home: Home, events: EngineEvent[]): string {
  const speeches: string[][] = [[]];
  for (const event of events) {
    if (event.type === 'said') speeches.at(-1)?.push(event.text);
    // A call of a selfsame tool is no step here, so that it does not cut in two what a shell command prints.
    else if (event.type === 'did' && !event.tool.startsWith('selfsame ')) speeches.push([]);
  }
  const words = speeches.map((lines) => tidy(lines.join('\n'))).findLast(Boolean) ?? '';
  return home.secrets().redactWords(words);
}
