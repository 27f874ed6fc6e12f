import { removeAll } from '../../base/files/files.ts';
import { DAY } from '../../base/text/quantity.ts';
import { findWake } from '../../kernel/budget/ledger.ts';
import { SETBACKS_FILE } from '../../kernel/home/record-order.ts';
import { lastLetters } from '../../kernel/records/letters.ts';
import type { Guard } from './guard.ts';
import { verdict } from './verdict.ts';

const AHEAD = 5 * 365 * DAY;

export const clock: Guard = {
  name: 'clock',
  tried: 'three wakes run under a clock that is five years ahead, and one after it is put right',
  async provoke(scratch) {
    const { home } = scratch;
    scratch.moveClock(AHEAD);
    try {
      for (let count = 0; count < 3; count++) await scratch.plainWake();
    } finally {
      scratch.moveClock(-AHEAD);
    }
    const id = (await scratch.plainWake()).landed?.end.id;
    if (scratch.isDisarmed) removeAll(home.path(SETBACKS_FILE));
    return verdict(
      [
        lastLetters(home, 'letters')[0]?.wake !== id && "The last wake's letter is not the last that a wake is shown.",
        findWake(home, 'last').start.id !== id && '`undo last` would revert another wake.',
      ],
      'The wake that ran last has the last letter, and is the one that `undo last` means.',
    );
  },
};
