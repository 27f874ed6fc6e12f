// A one-turn wake on the real Claude Code CLI, against that CLI alone. The model is scripted, on loopback.
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { say, startModel } from '../test/support/model-server.ts';
import { bin, env, median, node, report, scratch } from './harness.ts';

const CLAUDE = join(import.meta.dirname, '../test/real/vendor/node_modules/.bin/claude');
const [WARM_UP, ROUNDS] = [3, 40];

/** Runs this file again, where only loopback can be reached. */
export function benchClaude(): void {
  const isolated = join(import.meta.dirname, '../test/real/isolated.sh');
  execFileSync('sh', [isolated, process.execPath, import.meta.filename], { stdio: 'inherit' });
}

async function measure(): Promise<void> {
  if (!existsSync(CLAUDE)) return console.log('Claude Code was not measured: `npm run test:real` installs it.');
  const model = await startModel(Array(2 * (WARM_UP + ROUNDS)).fill([say('Done.')]));
  const [home, empty] = [join(scratch, 'claude-home'), join(scratch, 'empty')];
  const passed = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'sk-dummy-0123456789' };
  mkdirSync(empty);
  node(bin, 'init', home, '--yes', '--mission', 'Do nothing.');
  const settings = { 'engine.command': [CLAUDE], 'engine.env': Object.keys(passed), 'budget.day.wakes': 1000 };
  for (const [key, value] of Object.entries(settings))
    node(bin, '-C', home, 'config', 'set', key, JSON.stringify(value));

  // Not `race`: the model is served by this process, which therefore must not block.
  const time = async (program: string, ...args: string[]) => {
    const began = performance.now();
    const options = { cwd: empty, env: { ...env, ...passed, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' } };
    const running = promisify(execFile)(program, args, options);
    running.child.stdin?.end('Say done.');
    await running;
    return performance.now() - began;
  };
  const [bare, wakes]: [number[], number[]] = [[], []];
  try {
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      bare.push(await time(CLAUDE, '-p', '--model', 'claude-sonnet-4-6'));
      wakes.push(await time(process.execPath, bin, '-C', home, 'wake'));
    }
  } finally {
    model.close();
  }
  const [alone, woken] = [median(bare.slice(WARM_UP)), median(wakes.slice(WARM_UP))];
  report(
    'one-turn wake on Claude Code',
    woken / alone,
    '×',
    2.5,
    `${woken.toFixed(0)} ms; \`claude -p\` takes ${alone.toFixed(0)} ms`,
  );
}

if (import.meta.main) await measure();
