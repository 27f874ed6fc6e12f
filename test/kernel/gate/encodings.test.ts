import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent } from '../../support/world.ts';

const TEXT = '# Café\n\n“Crème” costs €5.\n';
const crlf = TEXT.replaceAll('\n', '\r\n');
const wide = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const SAVED = {
  little: wide(crlf),
  big: wide(crlf).swap16(),
  western: Buffer.from(crlf.replace('“', '\x93').replace('”', '\x94').replace('€', '\x80'), 'latin1'),
};
const bytesOf = (world, path) => readFileSync(world.path(path));

test("what a wake adds to an owner's file lands as one UTF-8 text, however the owner saved it", async () => {
  const world = await agent();
  const cases = Object.keys(SAVED).flatMap((name) => [
    [name, `journal/${name}.md`, 'echo "naïve — 猫" >> $f', `${TEXT}naïve — 猫\n`],
    [name, `${name}.txt`, 'echo plain >> $f', `${TEXT}plain\n`],
    [name, `${name}.csv`, 'echo é,1 >> $f', `${TEXT}é,1\n`],
    [name, `${name}-top.md`, '{ echo über; cat $f; } > t; mv t $f', `über\n${TEXT}`],
    [name, `journal/${name}-converted.md`, `printf '${TEXT}more\n' > $f`, `${TEXT}more\n`],
  ]);
  const blanking = `node -e "fs.writeFileSync('$f', fs.readFileSync('$f', 'utf8').replace('\\r\\n\\r', '\\nMiddle'))"`;
  cases.push(
    ['western', 'word.md', 'LC_ALL=C sed s/costs/coûte/ $f > t; mv t $f', TEXT.replace('costs', 'coûte')],
    ['western', 'blanked.md', blanking, TEXT.replace('\n\n', '\nMiddle\n')],
    ['little', 'noticed.md', "printf 'o\\0k\\0\\n\\0' >> $f", `${TEXT}ok\n`],
  );
  for (const [name, path] of cases) world.write(path, SAVED[name]);
  const { held, notes } = await world.wake(cases.map(([, path, edit]) => `f=${path}; ${edit}`).join('\n'));
  expect(held).toEqual([]);
  for (const [, path, , text] of cases) expect(world.read(path), path).toBe(text);
  expect(notes).toEqual([expect.stringContaining('Converted to UTF-8')]);
});

test('a binary file is left as it is, and an edit that has lost characters is held', async () => {
  const world = await agent();
  const binary = Buffer.from([0x89, 0x50, 0, 1, 0xe9]);
  world.write('image.png', binary);
  for (const name of ['little', 'western']) world.write(`${name}.md`, SAVED[name]);
  const edit = (path) => `node -e "fs.writeFileSync('${path}', fs.readFileSync('${path}', 'utf8').replace('5', '6'))"`;
  const { held } = await world.wake(`printf é >> image.png; ${edit('little.md')}; ${edit('western.md')}`);
  expect(bytesOf(world, 'image.png')).toEqual(Buffer.concat([binary, Buffer.from('é')]));
  expect(held).toMatchObject(Array(2).fill({ reason: expect.stringContaining('garbles') }));
  expect(bytesOf(world, 'western.md')).toEqual(SAVED.western);
});

test('so it does through a proposal, and when the owner saves the file anew during the wake', async () => {
  const world = await agent();
  world.write('covenant.md', SAVED.little);
  world.write('journal/day.md', TEXT);
  world.script('echo "- Être" >> covenant.md; echo été >> journal/day.md; pause edited');
  const waking = world.wake();
  await world.paused('edited');
  world.write('journal/day.md', wide(`${crlf}Mine\r\n`));
  world.release('edited');
  const { held } = await waking;
  expect(world.read('journal/day.md')).toBe(`${TEXT}Mine\nété\n`);
  await world.ok('proposals', 'accept', held[0].id);
  expect(world.read('covenant.md')).toBe(`${TEXT}- Être\n`);
});

test('half a character spoils no other text, and its journal takes more entries', async () => {
  const world = await agent();
  world.write('journal/new.md', TEXT);
  world.write('journal/old.md', Buffer.concat([Buffer.from(TEXT), Buffer.from([0xc3, 0x0a])]));
  const { held } = await world.wake('{ printf é | head -c 1; echo; } >> journal/new.md; echo été >> journal/old.md');
  expect(held).toEqual([]);
  expect(world.read('journal/new.md')).toBe(`${TEXT}Ã\n`);
  expect(world.read('journal/old.md')).toBe(`${TEXT}Ã\nété\n`);
});

test('an entry starts its own line in a journal that was saved without a last line ending', async () => {
  const world = await agent();
  world.write('journal/plain.md', 'Mine');
  world.write('journal/wide.md', wide('Mine'));
  await world.wake('echo été >> journal/plain.md; echo été >> journal/wide.md');
  expect(world.read('journal/plain.md')).toBe('Mine\nété\n');
  expect(world.read('journal/wide.md')).toBe('Mine\nété\n');
});

test('a stray byte hides no stored secret from the gate', async () => {
  const world = await agent();
  await world.run(['secret', 'set', 'DOOR', '--for', 'work'], { input: 'sésame-ouvre-toi-9' });
  const { held } = await world.wake("printf '\\351 sésame-ouvre-toi-9' > door.dat");
  expect(held).toMatchObject([{ path: 'door.dat', reason: expect.stringContaining('secret') }]);
});

test("an addition that starts in the owner's last line spoils neither writer's accents", async () => {
  const world = await agent();
  world.write('menu.txt', Buffer.from('café', 'latin1'));
  world.write('journal/day.md', Buffer.from('café', 'latin1'));
  const { held } = await world.wake('echo …thé >> menu.txt; echo été >> journal/day.md');
  expect(held).toEqual([]);
  expect(world.read('menu.txt')).toBe('café…thé\n');
  expect(world.read('journal/day.md')).toBe('café\nété\n');
});
