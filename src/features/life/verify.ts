// Checks ended lives against git's history. No key is needed, so anyone with a clone can do it.
import { blobIn, blobText, fingerprint } from '../../base/git/blob.ts';
import { plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { operation } from '../../kernel/api/operation.ts';
import type { Home } from '../../kernel/home/home.ts';
import { finishInterruptedCommit } from '../../kernel/home/transaction.ts';
import { RECORD, readEnded } from './epitaph.ts';
import { endedGenerations, folderOf, LIFE_FILE, type Life, readLife } from './record.ts';
import { hashOf } from './span.ts';

/** The record as each commit had it, oldest first. */
async function pastRecords({ repository }: Home): Promise<Life[]> {
  const steps = (await repository.historyOf(LIFE_FILE)).reverse();
  const blobs = await repository.blobs(steps.map(({ after }) => after));
  return blobs.flatMap((blob) => readLife({ text: () => blobText(blob), list: () => [] }) ?? []);
}

async function faultsOf(home: Home, generation: number, records: Life[]): Promise<string[]> {
  const ended = readEnded(home, generation);
  const folder = folderOf(generation);
  if (!ended) return [`${folder}/${RECORD} is damaged or missing`];
  const { span, cause } = ended.death;
  const own = records.filter((life) => life.generation === generation && life.birth);
  const birth = own[0]?.birth;
  const lived = own.at(-1)?.days.length;
  if (!birth || own[0]?.days.length !== 0) return ['no hash was committed before its first day'];
  if (!span) return ['its span was lost'];
  const commits = new Set((await home.repository.changesSince(undefined, [folder])).map(({ commit }) => commit));
  const files = await home.repository.files('HEAD', folder);
  const isEdited = files.some(({ path, entry }) => fingerprint(blobIn(home.root, path)) !== entry);
  return [
    hashOf(span) !== birth.hash && 'its span does not give the hash that was committed at birth',
    (span.days < birth.min || span.days > birth.max) && 'its span is outside its range',
    lived !== span.days &&
      `it lived ${lived} of ${plural(span.days, 'day')}${cause === 'owner' ? ', since the owner ended it' : ''}`,
    (commits.size > 1 || isEdited) && `${folder}/ has been changed since its death`,
  ].filter((fault) => fault !== false);
}

export const verify = operation({
  name: 'life verify',
  summary: 'Check that each ended life lasted the span whose hash was committed at its birth. Exits 1 if one did not.',
  parameters: { generation: { help: 'Only this one.', type: 'count', position: 'word', optional: true } },
  async owner({ home }, input) {
    await finishInterruptedCommit(home);
    const generations = endedGenerations(home).filter((each) => each === (input.generation ?? each));
    if (generations.length === 0)
      throw new Refusal(input.generation ? `Generation ${input.generation} has not ended.` : 'No life has ended yet.');
    const records = await pastRecords(home);
    const data: { generation: number; verified: boolean; faults: string[] }[] = [];
    for (const generation of generations) {
      const faults = await faultsOf(home, generation, records);
      data.push({ generation, verified: faults.length === 0, faults });
    }
    const lines = data.map(
      ({ generation, faults }) =>
        `Generation ${generation}: ${faults.length > 0 ? `NOT verified: ${faults.join('; ')}` : 'it lived exactly the span that was drawn at its birth'}.`,
    );
    return { data, text: lines.join('\n'), failed: data.some(({ verified }) => !verified) };
  },
});
