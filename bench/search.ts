// The cost of search in a large home: the first index, a whole `search` process, and peak memory.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { bin, node, race, report, run, scratch, timed } from './harness.ts';
import { fill, phrase } from './notes.ts';

const PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

function measure(notes: number) {
  const home = join(scratch, `notes-${notes}`);
  fill(home, notes);
  const search = [bin, '-C', home, 'search'];
  const peakOf = (query: string) =>
    Number(/peak (\d+)/.exec(run(['--import', PEAK, ...search, query]).stderr)?.[1]) / 1024;
  let peak = 0;
  const first = timed(() => {
    peak = peakOf(phrase(8));
  });
  const [empty = 0, query = 0] = race([() => node('-e', '0'), () => node(...search, phrase(8))]);
  const folder = join(home, '.git/selfsame/search');
  const disk = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0) / 2 ** 20;
  rmSync(home, { recursive: true });
  return { first, empty, query, peak, disk };
}

export function benchSearch(): void {
  const [small, large] = [measure(10_000), measure(100_000)];
  const times = ({ query, empty }: typeof small) => `${query.toFixed(0)} ms against ${empty.toFixed(0)} ms`;
  report('search, 10,000 notes', small.query / small.empty, '×', 5, times(small));
  report('  first index', small.first / 1000, ' s', 3, `${(small.first / small.empty).toFixed(0)}×`);
  report('search, 100,000 notes', large.query / large.empty, '×', 30, times(large));
  report('  first index', large.first / 1000, ' s', 30, `${(large.first / large.empty).toFixed(0)}×`);
  report('  peak memory while indexing', large.peak, ' MB', 500, `the index takes ${large.disk.toFixed(0)} MB of disk`);
}
