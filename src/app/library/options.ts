import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';

export function misuse(message: string, hint?: string): Refusal {
  return new Refusal(message, hint, 'usage');
}

/** A misspelt option must not be dropped, and one that a command has must not join the interface by working. */
export function requireOnly(names: string[], options: unknown, taker: string): void {
  const takes = `It takes: ${names.join(', ')}.`;
  if (typeof options !== 'object' || options === null) throw misuse(`\`${taker}\` needs an object.`, takes);
  const stray = Object.keys(options).find((name) => !names.includes(name));
  if (stray !== undefined) throw misuse(`\`${taker}\` has no option \`${oneLine(stray, 40)}\`.`, takes);
}
