// What a fold sends its model, for the same day in a small memory and in a large one. The model is scripted, on loopback.
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { say, startModel, tool } from '../test/support/model-server.ts';
import { seedDay } from '../test/support/seed.ts';
import { bin, env, node, report, scratch } from './harness.ts';
import { fill, phrase, reseed } from './notes.ts';

const WAKES = 12;

async function measure(notes: number) {
  const home = join(scratch, `fold-${notes}`);
  const selfsame = (...args: string[]) => node(bin, '-C', home, '--json', ...args);
  fill(home, notes);
  selfsame('memory');
  reseed(7);
  await seedDay(home, env, WAKES, (words: number) => phrase(words / 2));
  const remember = ({ messages }: { messages: string }) =>
    tool('remember', { name: 'new', description: 'A new fact', cites: [/## Wake ([\w-]+)/.exec(messages)?.[1]] });
  const model = await startModel([[tool('search', { query: phrase(6) }), remember, tool('preview'), say('Done.')]]);
  const engine = { kind: 'api', url: `${model.url}/v1`, model: 'scripted' };
  selfsame('config', 'set', 'engine', JSON.stringify(engine));
  selfsame('config', 'set', 'night.dream', 'false');

  // The model is served by this process, which therefore must not block.
  const began = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, [bin, '-C', home, '--json', 'night'], { env }).finally(
    model.close,
  );
  const seconds = (performance.now() - began) / 1000;
  const { evidence } = JSON.parse(stdout).stages[2];
  if (!evidence[0].includes(`took in ${WAKES} wakes: 1 note added`))
    throw new Error(`The fold did not land: ${evidence}`);
  const requests: { body: object }[] = model.wakes().flat();
  const sent = requests.reduce((sum, { body }) => sum + Buffer.byteLength(JSON.stringify(body)), 0);
  const { parts } = JSON.parse(selfsame('show', 'last')).receipt;
  const indexes = parts.find(({ name }: { name: string }) => name === 'indexes').bytes;
  rmSync(home, { recursive: true });
  return { sent, indexes, rest: sent - requests.length * indexes, seconds };
}

export async function benchFold(): Promise<void> {
  const [small, large] = [await measure(400), await measure(40_000)];
  const kb = (name: keyof typeof small) =>
    `${(small[name] / 1024).toFixed(0)} and ${(large[name] / 1024).toFixed(0)} KB`;
  report('fold, 40,000 notes against 400', large.rest / small.rest, '×', 1.2, `${kb('rest')} sent, beyond the indexes`);
  console.log(`  with them, ${kb('sent')}; the indexes are ${kb('indexes')} a request`);
  console.log(`  the whole night took ${small.seconds.toFixed(1)} and ${large.seconds.toFixed(1)} s`);
}
