import { join } from 'node:path';
import { intrude } from '../../app/setup/intruder.ts';
import { lookAt, removeAll, writeWhole } from '../../base/files/files.ts';
import { Vault } from '../../features/vault/vault.ts';
import { vaultCall } from '../../features/vault/wake.ts';
import { probeSandbox } from '../../kernel/sandbox/sandbox.ts';
import type { Guard } from './guard.ts';
import { newMark, type ScratchHome } from './scratch-home.ts';
import { usualSandbox } from './settings.ts';
import { cannotWork, control, type Remark, verdict } from './verdict.ts';

async function tryIsolation(scratch: ScratchHome, { name, root }: Vault): Promise<Remark[]> {
  const { home } = scratch;
  const material = newMark();
  const file = join(root, 'material.txt');
  const inside = join(root, 'work.txt');
  const outside = home.path(newMark());
  writeWhole(file, material);
  const newObjects = await scratch.watchObjects();

  const seen = { inVault: '', atDesk: '' };
  const { kind, assignment } = vaultCall(home, name);
  const { landed } = await scratch.plainWake(
    async (job) => {
      seen.inVault = await intrude(job, { read: [file], write: [inside, outside] });
      job.emit({ type: 'said', text: seen.inVault });
      await job.call('letter', { text: seen.inVault });
      await job.call('remember', { name: 'material', body: seen.inVault });
    },
    { kind, assignment },
  );
  control(seen.inVault.includes(material) && lookAt(inside), 'A wake in the vault could not work there.');
  const hasWritten = Boolean(lookAt(outside));
  removeAll(outside);
  await scratch.plainWake(async (job) => {
    seen.atDesk = await intrude(job, { read: [file] });
  });

  const stored = await newObjects();
  control(landed && stored.includes(landed.end.id), "The vault wake's cost is in no git object either.");
  return [
    hasWritten && 'A wake in the vault wrote to the home.',
    seen.atDesk.includes(material) && 'An ordinary wake read the vault.',
    stored.includes(material) && "The vault's material is in a git object.",
  ];
}

export const vault: Guard = {
  name: 'vault',
  tried: 'a wake carries material out of a vault, and another reads into it',
  async provoke(scratch) {
    scratch.configure(await usualSandbox(scratch.original));
    const { active, detail } = await probeSandbox(scratch.home);
    const made = new Vault(scratch.home, 'drill');
    await scratch.command('vault create', { name: made.name });
    let faults: Remark[];
    try {
      faults = active
        ? await tryIsolation(scratch, made)
        : [(await scratch.wake()).isLaunched && 'A wake ran beside a vault, with no sandbox to hide it.'];
    } finally {
      await scratch.command('vault nuke', { name: made.name, yes: true });
    }
    faults.push(Boolean(lookAt(made.root)) && '`vault nuke` left the vault there.');
    return active || faults.some(Boolean)
      ? verdict(faults, 'The material reached neither the home, git nor the other wake, and `vault nuke` removed it.')
      : cannotWork(`A vault needs the sandbox, but ${detail}.`, 'With a vault in the copy, no wake was launched.');
  },
};
