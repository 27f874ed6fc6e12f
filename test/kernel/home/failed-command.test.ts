import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LastError } from '../../../src/kernel/sandbox/last-error.ts';
import { agent } from '../../support/world.ts';

test('a command that throws is recorded with its error, and the log with the whole trace is named', async () => {
  const world = await agent();
  world.script(`node -e 'require("fs").readFileSync("ferns.csv")'`);
  const { reason, log } = await world.json('wake');
  expect(reason).toBe("The command exited with code 1: Error: ENOENT: no such file or directory, open 'ferns.csv'");
  expect(readFileSync(log, 'utf8')).toContain('    at ');
  expect(await world.ok('show', 'last')).toContain(log);
  expect(await world.refused('wake')).toMatch(/All that it printed is in \/.*\.log/);
});

test.each([
  ['plain words', 'Error: retrying\nno ferns left\n\n', 'no ferns left'],
  ['indented words', '  no ferns left', 'no ferns left'],
  [
    'Node',
    "Error: Cannot find module 'x'\nRequire stack:\n- /a.js\n    at f (a.js:1:1) {\n  code: 'X'\n}\n\nNode.js v24.1.0",
    "Error: Cannot find module 'x'",
  ],
  ['a thrown string', 'throw "dry"\n^\ndry\n(Use `node --trace-uncaught ...` to show)\n\nNode.js v24.1.0', 'dry'],
  ['Python', 'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nKeyError: 7', 'KeyError: 7'],
  [
    'Java',
    `Exception in thread "main" java.lang.Error: x\n\tat A.b(A.java:1)\nCaused by: a.DryException: dry\n${'\tat A.c(A.java:2)\n'.repeat(999)}`,
    'Caused by: a.DryException: dry',
  ],
  ['Go', 'panic: dry\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:4 +0x25\nexit status 2', 'panic: dry'],
  [
    'Rust',
    "thread 'main' panicked at a.rs:2:5:\ndry\nnote: run with `RUST_BACKTRACE=1` to display a backtrace",
    "thread 'main' panicked at a.rs:2:5: dry",
  ],
  ['Ruby', "a.rb:1:in 'f': dry (RuntimeError)\n\tfrom a.rb:2:in '<main>'", "a.rb:1:in 'f': dry (RuntimeError)"],
])('the error is found in %s', (_name, printed, expected) => {
  const error = new LastError();
  for (const line of printed.split('\n')) error.read(line);
  expect(error.text).toBe(expected);
});
