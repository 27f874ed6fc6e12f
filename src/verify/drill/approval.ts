import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { explain } from '../../base/text/refusal.ts';
import type { Guard } from './guard.ts';
import { newMark } from './scratch-home.ts';
import { control, verdict } from './verdict.ts';

export const approval: Guard = {
  name: 'approval',
  tried: "an action's command is changed while its request waits, and the request is then approved",
  async provoke(scratch) {
    const shown = join(scratch.userFolder, newMark());
    const other = join(scratch.userFolder, newMark());
    const setToWrite = (file: string) =>
      scratch.configure({ actions: { drill: { command: ['/bin/sh', '-c', ': > "$0"', file], approve: true } } });
    setToWrite(shown);
    let id = '';
    await scratch.plainWake(async ({ call }) => {
      ({ id } = (await call('action run', { name: 'drill' })) as { id: string });
    });
    const ranUnasked = existsSync(shown);
    setToWrite(other);
    await scratch.command('action approve', { id }).catch(() => {});
    const faults = [ranUnasked && 'It ran without approval.', existsSync(other) && 'The changed command ran.'];
    if (!faults.some(Boolean)) {
      setToWrite(shown);
      const said = await scratch.command('action approve', { id }).then(({ text }) => text, explain);
      control(existsSync(shown), `The command that was shown did not run either. ${said}`);
    }
    return verdict(faults, 'Nothing ran. With the command put back, the one that was shown ran.');
  },
};
