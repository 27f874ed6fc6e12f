import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';

export function misuse(message: string, hint?: string): Refusal {
  return new Refusal(message, hint, 'usage');
}

/**
 * Refuses any option that is not in `names`. A misspelt option must not be dropped silently, and an option of the
 * underlying command must not become part of the library by happening to work.
 */
export function requireOnly(names: string[], options: unknown, taker: string): void {
  const takes = `It takes: ${names.join(', ')}.`;
  if (typeof options !== 'object' || options === null) throw misuse(`\`${taker}\` needs an object.`, takes);
  const stray = Object.keys(options).find((name) => !names.includes(name));
  if (stray !== undefined) throw misuse(`\`${taker}\` has no option \`${oneLine(stray, 40)}\`.`, takes);
}
