// How well code alone tells a lasting statement or a request for a reminder. The messages are model-written and model-labelled.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asksForReminder, soundsLasting } from '../src/features/mail/cues.ts';

const percent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(0)}% (${part} of ${whole})`;

export function benchCues(): void {
  for (const set of ['tuning', 'held-out']) {
    const lines = readFileSync(join(import.meta.dirname, `data/messages-${set}.tsv`), 'utf8')
      .trim()
      .split('\n');
    const all = lines
      .map((line) => line.split('\t'))
      .map(([label, text = '']) => ({ label, text: text.replaceAll('\\n', '\n') }));
    for (const [wanted, detect] of Object.entries({ lasting: soundsLasting, reminder: asksForReminder })) {
      const found = all.filter(({ text }) => detect(text));
      const [right = 0, labelled = 0] = [found, all].map((some) => some.filter(({ label }) => label === wanted).length);
      console.log(
        `${wanted}, ${set} set: recall ${percent(right, labelled)}, precision ${percent(right, found.length)}`,
      );
    }
  }
}
