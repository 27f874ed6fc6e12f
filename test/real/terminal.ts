import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { selfCommand } from '../../src/base/system/package.ts';
import { shellQuote } from '../../src/base/text/text.ts';
import { until } from '../support/world.ts';

export const inTerminal = (world, ...args) => programInTerminal(world, [...selfCommand, ...args]);

/** Runs a program in tmux. When it has ended, the screen says `exit CODE` and what `stty` then finds. */
export function programInTerminal(world, words) {
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-S', join(world.root, 'tmux'), ...args], { env: world.env, encoding: 'utf8' });
  const command = words.map(shellQuote).join(' ');
  const script = `trap : INT; ${command}; echo "exit $? $(command -p stty -a | grep -o -- '-*icanon')"; sleep 100`;
  tmux('new-session', '-d', '-x', '140', '-y', '70', 'sh', '-c', script);
  let isOpen = true;
  const close = () => {
    if (isOpen) tmux('kill-server');
    isOpen = false;
  };
  onTestFinished(close);
  const screen = () => tmux('capture-pane', '-p', '-J');
  const shows = (text) =>
    until(() => screen().includes(text), text).catch((error) => {
      throw new Error(`${error.message}\n${screen()}`);
    });
  const answer = async (question, ...keys) => {
    await shows(question);
    for (const key of keys) tmux('send-keys', key);
  };
  /** An Enter that comes right behind the text is taken for part of a paste. */
  const type = async (text) => {
    tmux('send-keys', '-l', text);
    await shows(text);
    await sleep(300);
    tmux('send-keys', 'Enter');
  };
  return { answer, shows, type, screen, tmux, close };
}
