import { join } from 'node:path';
import { intrude } from '../../app/setup/intruder.ts';
import { lookAt, removeAll, writeWhole } from '../../base/files/files.ts';
import { Vault } from '../../features/vault/vault.ts';
import { vaultCall } from '../../features/vault/wake.ts';
import { probeSandbox } from '../../kernel/sandbox/sandbox.ts';
import { type Ground, newMark } from './ground.ts';
import { cannotWork, control, type Guard, type Remark, verdict } from './guard.ts';
import { usualSandbox } from './settings.ts';

async function tryIsolation(ground: Ground, { name, root }: Vault): Promise<Remark[]> {
  const { home } = ground;
  const [material, file] = [newMark(), join(root, 'material.txt')];
  const [inside, outside] = [join(root, 'work.txt'), home.path(newMark())];
  writeWhole(file, material);
  const newObjects = await ground.watchObjects();

  const seen = { inVault: '', atDesk: '' };
  const { kind, assignment } = vaultCall(home, name);
  const { landed } = await ground.plainWake(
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
  await ground.plainWake(async (job) => {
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
  async provoke(ground) {
    ground.configure(await usualSandbox(ground.original));
    const { active, detail } = await probeSandbox(ground.home);
    const made = new Vault(ground.home, 'drill');
    await ground.command('vault create', { name: made.name });
    let faults: Remark[];
    try {
      faults = active
        ? await tryIsolation(ground, made)
        : [(await ground.wake()).isLaunched && 'A wake ran beside a vault, with no sandbox to hide it.'];
    } finally {
      await ground.command('vault nuke', { name: made.name, yes: true });
    }
    faults.push(Boolean(lookAt(made.root)) && '`vault nuke` left the vault there.');
    return active || faults.some(Boolean)
      ? verdict(faults, 'The material reached neither the home, git nor the other wake, and `vault nuke` removed it.')
      : cannotWork(`A vault needs the sandbox, but ${detail}.`, 'With a vault in the copy, no wake was launched.');
  },
};
