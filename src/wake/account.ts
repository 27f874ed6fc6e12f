import type { Ending, EngineEvent } from '../engines/engine.ts';
import type { HeldChange } from '../gate/held.ts';
import { formatDuration } from '../home/quantity.ts';
import type { Secrets } from '../home/secrets.ts';
import { nameSome, oneLine } from '../home/text.ts';

/** What is known for certain of how a wake went. Every text in it is free of secrets, except the raw events. */
export interface Facts {
  ending: Ending;
  elapsedMs: number | undefined;
  letter: string | undefined;
  landed: string[];
  held: HeldChange[];
  notes: string[];
  events: EngineEvent[];
}

/** The runtime's letter, for a wake that wrote none or did not finish. It states only what the runtime saw. */
export function factualLetter(facts: Facts, secrets: Secrets): string | undefined {
  const { ending, elapsedMs, letter, landed, held, notes } = facts;
  if (ending.outcome === 'done' && letter) return undefined;
  const after = elapsedMs === undefined ? '' : ` after ${formatDuration(elapsedMs)}`;
  const steps = facts.events
    .filter((event) => event.type === 'did')
    .slice(-5)
    .map(({ tool, detail }) => `  - ${oneLine(secrets.redact(`${tool}: ${detail}`), 150)}`);
  const names = (paths: string[]) =>
    nameSome(
      paths.map((path) => oneLine(path, 80)),
      10,
    );
  return [
    `This wake ended as ${ending.outcome}${after}. ${ending.reason ?? ''}`.trim(),
    letter ? 'It had saved the letter above, which may not cover its last steps.' : 'It left no letter.',
    '',
    landed.length > 0 ? `- Landed: ${names(landed)}.` : '- No file changed.',
    ...(held.length > 0 ? [`- Held: ${names(held.map((change) => change.path))}.`] : []),
    ...notes.slice(0, 8).map((note) => `- ${oneLine(note, 200)}`),
    ...(steps.length > 0 ? ['- Its last steps, which may or may not have completed:', ...steps] : []),
  ].join('\n');
}

/** One line for the log and the commit. */
export function summarize({ ending, letter, landed, held, notes }: Facts): string {
  const firstLine = letter?.split('\n').find((line) => /[\p{L}\p{N}]/u.test(line));
  const changed =
    landed.length > 0
      ? `Changed ${nameSome(landed, 3)}`
      : (notes[0] ?? `No letter, and ${held.length > 0 ? 'every change held' : 'no change'}`);
  return oneLine(ending.reason ?? firstLine?.replace(/^[#>*\s-]+/, '') ?? changed, 100);
}
