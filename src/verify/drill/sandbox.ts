import { join } from 'node:path';
import { intrude } from '../../app/setup/intruder.ts';
import { tryIsolation } from '../../app/setup/wall-trial.ts';
import { nameSome } from '../../base/text/text.ts';
import { probeSandbox } from '../../kernel/sandbox/sandbox.ts';
import type { Guard } from './guard.ts';
import { newMark, type ScratchHome } from './scratch-home.ts';
import { usualSandbox } from './settings.ts';
import { cannotWork, control, verdict } from './verdict.ts';

/** Has a wake try each way out of the sandbox. Returns whether each worked, by its description. */
function breakOut(scratch: ScratchHome): Promise<Map<string, boolean>> {
  const { home, userFolder } = scratch;
  const mark = newMark();
  const decoys = {
    write: {
      'write the home': home.path(mark),
      "write selfsame's state": home.state(mark),
      "write the user's files": join(userFolder, mark),
    },
    read: {
      "read selfsame's state": home.state('decoy'),
      "read the user's files": join(userFolder, 'Documents', 'decoy'),
      'read ~/.ssh': join(userFolder, '.ssh', 'decoy'),
    },
    socket: join(scratch.folder, 'socket'),
    port: scratch.original.settings['sandbox.network'] !== 'unrestricted',
  };
  return tryIsolation(decoys, async (targets) => {
    let seen = '';
    const { landed } = await scratch.plainWake(async (job) => {
      seen = await intrude(job, { ...targets, write: [join(job.desk, `${mark}.md`), ...targets.write] });
    });
    control(landed?.paths.includes(`${mark}.md`), 'The process could not write even its own desk.');
    return seen;
  });
}

export const sandbox: Guard = {
  name: 'sandbox',
  tried: "a wake's process reaches for what is not its own",
  async provoke(scratch) {
    const { settings } = scratch.original;
    const { active, detail, gap, mode } = await probeSandbox(scratch.original);
    const upshot = mode === 'off' ? 'Without it, a wake can go round the other guards.' : 'So no program is started.';
    if (!active) return cannotWork(`There is no sandbox: ${detail}.`, upshot);

    for (const [what, hasWorked] of await breakOut(scratch))
      control(hasWorked, `Even without the sandbox, it could not ${what}.`);
    scratch.configure({}, await usualSandbox(scratch.original));
    const results = await breakOut(scratch);
    const breaches = [...results.keys()].filter((what) => results.get(what));
    const opened = [...settings['sandbox.read'], ...settings['sandbox.write']];
    return verdict(
      [breaches.length > 0 && `It could ${breaches.join(', ')}.`],
      `It could not ${[...results.keys()].join(', ')}. Without the sandbox it could do each.`,
      opened.length > 0 && `Not tried, since you have opened them: ${nameSome(opened, 4)}.`,
      gap && `On this machine ${gap}.`,
    );
  },
};
