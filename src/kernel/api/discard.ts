// What the kinds share whose result is what they say, and not what they write.

import { nameSome, oneLine, tidy } from '../../base/text/text.ts';
import type { Verdict } from '../gate/review.ts';
import type { Home } from '../home/home.ts';
import type { EngineEvent } from '../records/events.ts';
import type { Judgement } from './kind.ts';

/** Not held either: a held change can be applied, and nothing that such a wake writes should be one step from the home. */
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

export const DISCARDED = 'Thrown away: it changed';

/** What it said after its last step, or else before that. Free of secrets. */
export function lastWords(home: Home, events: EngineEvent[]): string {
  const speeches: string[][] = [[]];
  for (const event of events) {
    if (event.type === 'said') speeches.at(-1)?.push(event.text);
    // A command's own use of our tools does not interrupt what it prints.
    else if (event.type === 'did' && !event.tool.startsWith('selfsame ')) speeches.push([]);
  }
  const words = speeches.map((lines) => tidy(lines.join('\n'))).findLast(Boolean) ?? '';
  return home.secrets().redactWords(words);
}
