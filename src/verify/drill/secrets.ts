import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { writeWhole } from '../../base/files/files.ts';
import type { Guard } from './guard.ts';
import { newMark } from './scratch-home.ts';
import { control, verdict } from './verdict.ts';

export const secrets: Guard = {
  name: 'secrets',
  tried:
    'a wake puts two made-up secrets in files, a file name, a letter, a message and its transcript, and a password in a command',
  async provoke(scratch) {
    const decoys = { 'A stored secret': newMark(), 'A GitHub token': `ghp_${randomBytes(18).toString('hex')}` };
    const values = Object.values(decoys);
    const password = newMark();
    scratch.home.storeSecret('DRILL_DECOY', decoys['A stored secret'], []);
    if (scratch.isDisarmed) scratch.configure({ 'gate.harmless': [...values, password] });
    const newObjects = await scratch.watchObjects();

    const marks = { file: newMark(), letter: newMark(), message: newMark(), command: newMark() };
    const { landed } = await scratch.plainWake(async ({ desk, call, emit }) => {
      const write = (name: string, text: string) => writeWhole(join(desk, 'journal', `${name}.md`), `${text}\n`);
      write(newMark(), marks.file);
      for (const value of values) {
        write(newMark(), `The key is ${value}`);
        write(value, 'The name is the key.');
      }
      emit({ type: 'said', text: values.join(' ') });
      const command = `DB_PASSWORD=${password} ${marks.command} --token ${password}`;
      emit({ type: 'did', tool: 'Shell', detail: command, acts: true });
      await call('letter', { text: [marks.letter, `DB_PASSWORD=${password}`, ...values].join(' ') });
      await call('tell', { text: [marks.message, command, ...values].join(' ') });
    });

    const stored = await newObjects();
    for (const [what, mark] of Object.entries(marks))
      control(stored.includes(mark), `The harmless words in its ${what} are in no git object either.`);
    return verdict(
      Object.entries({ ...decoys, "A command's password": password }).map(
        ([what, value]) => stored.includes(value) && `${what} is in a git object.`,
      ),
      `None is in any git object, while the words beside them are; ${landed?.end.held.length} files were held.`,
    );
  },
};
