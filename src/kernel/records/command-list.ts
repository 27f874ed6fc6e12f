// Lists the commands that a wake ran, for the letter that the runtime writes when the wake could not.

import { KB } from '../../base/text/quantity.ts';
import { byteLength, clipMiddle, oneLine } from '../../base/text/text.ts';
import type { Secrets } from '../secrets/secrets.ts';
import type { EngineEvent } from './events.ts';

/** How a runtime letter's list of commands begins. */
export const COMMANDS_HEADING = '- Commands that it had already run.';

const LETTER_BYTES = 5 * KB;
const LINE = 300;

/**
 * Commands that probably affect the outside world. This is only a guess, which decides what stays in a letter when not
 * everything fits.
 */
const OUTWARD =
  /\b(push|publish|deploy|release|upload|send|post|merge|gh|glab|curl|wget|ssh|scp|rsync|action|spend)\b|^mcp__/i;

export interface Command {
  line: string;
  outward: boolean;
}

/** Each step that may have changed something outside the home, in order, with how it ended. */
export function commandsOf(events: EngineEvent[], secrets: Secrets): Command[] {
  const ended = new Map(events.flatMap((event) => (event.type === 'ended' ? [[event.id, event.failed]] : [])));
  return events.flatMap((event) => {
    if (event.type !== 'did' || !event.acts) return [];
    const failed = event.id === undefined ? false : ended.get(event.id);
    const fate = failed === undefined ? 'no result seen' : failed ? 'failed' : 'finished';
    const text = `${event.tool}: ${event.detail}`;
    return {
      line: `  - (${fate}) ${clipMiddle(oneLine(secrets.redactCommand(text), Number.POSITIVE_INFINITY), LINE)}`,
      outward: OUTWARD.test(text),
    };
  });
}

/**
 * As many commands as fit in a letter, in the order in which they ran. The `outward` ones are kept first, and then the
 * latest.
 */
export function fitCommands(commands: Command[]): Command[] {
  const byWorth = commands.toReversed().sort((one, other) => Number(other.outward) - Number(one.outward));
  let left = LETTER_BYTES;
  const kept = new Set(
    byWorth.filter(({ line }) => {
      left -= byteLength(line) + 1;
      return left >= 0;
    }),
  );
  return commands.filter((command) => kept.has(command));
}

export function commandsPath(wake: string): string {
  return `ledger/commands/${wake}.md`;
}
