// `task ready` on a large graph, which arrives as a Beads export.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bin, node, race, scratch } from './harness.ts';
import { phrase } from './notes.ts';

const TASKS = 10_000;

export function benchTasks(): void {
  const [home, file] = [join(scratch, 'tasks'), join(scratch, 'tasks.jsonl')];
  const issues = Array.from({ length: TASKS }, (_, at) => ({
    id: `bd-${at}`,
    title: phrase(8),
    description: phrase(25),
    priority: (at * 7) % 5,
    dependencies: [at >> 1, at - 10].slice(0, at < 10 ? 0 : at % 3).map((first) => ({ depends_on_id: `bd-${first}` })),
  }));
  writeFileSync(file, issues.map((issue) => JSON.stringify(issue)).join('\n'));
  node(bin, 'init', home, '--yes', '--engine', 'demo');
  node(bin, '-C', home, 'import', file);
  const { open, ready } = JSON.parse(node(bin, '-C', home, '--json', 'status')).tasks;
  if (open !== TASKS) throw new Error(`Only ${open} tasks were imported.`);
  const [empty = 0, time = 0] = race([() => node('-e', '0'), () => node(bin, '-C', home, 'task', 'ready')]);
  const detail = `${time.toFixed(0)} ms against ${empty.toFixed(0)} ms; ${ready} are ready`;
  console.log(`task ready, 10,000 open tasks: ${(time / empty).toFixed(2)}×, ${detail}`);
}
