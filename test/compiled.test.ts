import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../src/home/runtime.ts';
import { World } from './support/world.ts';

/** A package of its own, whose bundle prints a word and then exits with the code that it is given. */
function tinyPackage() {
  const { root, env } = new World();
  cpSync(join(packageRoot, 'bin'), join(root, 'package/bin'), { recursive: true });
  symlinkSync(join(packageRoot, 'package.json'), join(root, 'package/package.json'));
  const dist = join(root, 'package/dist');
  mkdirSync(dist);
  const build = (word) =>
    writeFileSync(join(dist, 'main.cjs'), `(() => console.log('${word}'))(); process.exitCode = +process.argv[3];`);
  const run = (code) => {
    const words = ['-c', '"$@" || :', 'sh', 'node', join(root, 'package/bin/selfsame.cjs'), 'wake', `${code}`];
    return execFileSync('sh', words, { env, encoding: 'utf8' }).trim();
  };
  const kept = () => readdirSync(dist).flatMap((name) => (name.endsWith('.compiled') ? join(dist, name) : []));
  return { build, run, kept };
}

test('bytecode is kept after a run that succeeds, and never serves another build or outlasts damage', () => {
  const { build, run, kept } = tinyPackage();
  build('one');
  expect([run(1), kept()]).toEqual(['one', []]);
  expect(run(0)).toBe('one');
  const [path] = kept();
  const { ino, size } = statSync(path);
  expect([run(0), statSync(path).ino]).toEqual(['one', ino]);

  writeFileSync(path, readFileSync(path, 'latin1').replace('one', 'bad'), 'latin1');
  expect([run(0), readFileSync(path, 'latin1').includes('bad')]).toEqual(['one', false]);
  writeFileSync(path, '');
  expect([run(0), statSync(path).size]).toEqual(['one', size]);
  // V8 itself would notice only a change of length.
  build('two');
  expect(run(0)).toBe('two');
});
