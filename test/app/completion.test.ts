import { expect, test } from 'vitest';
import { selfCommand } from '../../src/base/system/package.ts';
import { shellQuote } from '../../src/base/text/text.ts';
import { World } from '../support/world.ts';

/** What bash's function offers for each line, which is given as bash would cut it. `compopt` works only at a prompt. */
function offers(world, lines) {
  world.place('bin/selfsame', `#!/bin/sh\nexec ${selfCommand.map(shellQuote).join(' ')} "$@"\n`, 0o755);
  const tabs = lines.map((line) => `tab ${line.split(' ').map(shellQuote).join(' ')}`);
  world.place(
    'try.bash',
    `eval "$(selfsame completion bash)"
    registered=$(complete -p selfsame | sed 's/.*-F //; s/ .*//')
    compopt() { [ "$1" = +o ] || printf '<%s>' "$2"; }
    tab() { COMP_WORDS=(selfsame "$@"); COMP_CWORD=$#; $registered; echo "\${COMPREPLY[*]};"; }
    ${tabs.join('\n')}`,
  );
  return world
    .sh('bash try.bash 2>&1')
    .split('\n')
    .map((line) => line.slice(0, -1));
}

test('bash completes commands, options, choices, settings and folders, where there is no home', () => {
  const expected = {
    wa: 'watchdog wake watch',
    mc: 'mcp',
    lett: '',
    '-C status --json directive cl': 'claim close',
    'directive add Some words --st': '--standing',
    'directive add --priority ': 'high normal low',
    'directive add --check --json --standing --priority h': 'high',
    'init --engine = c': 'claude codex command',
    'init --template =': 'agent venture life memory',
    'bet answer --because why ': 'yes no pivot',
    'connect claude ': '',
    'config set wake.m': 'wake.min wake.max',
    'status -': '-C --json --help',
    'status -C ': '<dirnames>',
    'simulate --like ': '<dirnames>',
    'run one ': '<dirnames>',
    'import ': '<default>',
    'nonsense ': '',
  };
  const lines = Object.keys(expected);
  const found = offers(new World(), lines);
  expect(Object.fromEntries(lines.map((line, index) => [line, found[index]]))).toEqual(expected);
});

test('zsh and fish get descriptions and whole words, and another shell is refused', async () => {
  const world = new World();
  expect(await world.ok('completion', 'zsh', '--', 'held', 'ap')).toMatch(/^apply\t\w.+\n$/);
  expect(await world.ok('completion', 'fish', '--', 'init', '--engine=d')).toBe('--engine=demo\t\n');
  expect(await world.run(['completion', 'tcsh'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('one of bash, zsh, fish'),
  });
});
