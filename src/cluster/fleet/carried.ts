// The little state outside the home that passes from one writer to the next, in the lease. Without it each worker would
// repeat an alert, a routine's condition or a watch's command.
import { readBytes, removeAll, writeWhole } from '../../base/files/files.ts';
import { ALERTS_FILE } from '../../features/alerts/alerts.ts';
import { CALLED_OFF } from '../../features/routines/standing.ts';
import { CHECKED } from '../../features/watches/watches.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Terms } from '../remote/fleet-lease.ts';

const FILES = [ALERTS_FILE, CALLED_OFF, CHECKED];

export function pack(home: Home): Terms['carried'] {
  const texts = FILES.map((name) => [name, readBytes(home.state(name))?.toString()]);
  return Object.fromEntries(texts.filter(([, text]) => text !== undefined));
}

export function unpack(home: Home, { carried }: Terms): void {
  for (const name of FILES) {
    const text = carried[name];
    if (text === undefined) removeAll(home.state(name));
    else writeWhole(home.state(name), text);
  }
}
