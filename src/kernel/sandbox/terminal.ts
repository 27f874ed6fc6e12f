import { spawnSync } from 'node:child_process';
import { signal } from '../../base/system/processes.ts';
import { SECOND } from '../../base/text/quantity.ts';

/** Asks or sets the modes of the terminal on stdin. */
export function stty(...args: string[]): string {
  const command = ['-c', 'command -p stty "$@"', 'sh', ...args];
  return (
    spawnSync('/bin/sh', command, { env: {}, encoding: 'utf8', stdio: ['inherit', 'pipe', 'ignore'] }).stdout?.trim() ??
    ''
  );
}

/**
 * In a session of its own a program cannot type into the owner's shell, but it hears nothing from the terminal either. So
 * it is told of a new size, and is woken if Ctrl-Z has made it give up the terminal and wait for an `fg` that cannot come.
 */
export function forwardTerminalSignals(group: () => number): () => void {
  const resize = () => signal(-group(), 'SIGWINCH');
  const waking = setInterval(() => /\sicanon/.test(stty('-a')) && signal(-group(), 'SIGCONT'), SECOND);
  process.on('SIGWINCH', resize);
  return () => {
    clearInterval(waking);
    process.off('SIGWINCH', resize);
  };
}
