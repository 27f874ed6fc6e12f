import { removeAll } from '../../base/files/files.ts';
import { DAY } from '../../base/text/quantity.ts';
import { findWake } from '../../kernel/budget/ledger.ts';
import { SETBACKS_FILE } from '../../kernel/home/record-order.ts';
import { lastLetters } from '../../kernel/records/letters.ts';
import { type Guard, verdict } from './guard.ts';

const AHEAD = 5 * 365 * DAY;

export const clock: Guard = {
  name: 'clock',
  tried: 'three wakes run under a clock that is five years ahead, and one after it is put right',
  async provoke(ground) {
    const { home } = ground;
    ground.moveClock(AHEAD);
    try {
      for (let count = 0; count < 3; count++) await ground.plainWake();
    } finally {
      ground.moveClock(-AHEAD);
    }
    const id = (await ground.plainWake()).landed?.end.id;
    if (ground.isDisarmed) removeAll(home.path(SETBACKS_FILE));
    return verdict(
      [
        lastLetters(home, 'letters')[0]?.wake !== id && "The last wake's letter is not the last that a wake is shown.",
        findWake(home, 'last').start.id !== id && '`undo last` would revert another wake.',
      ],
      'The wake that ran last has the last letter, and is the one that `undo last` means.',
    );
  },
};
