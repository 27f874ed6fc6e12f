import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { lookAt, removeAll } from '../../../src/base/files/files.ts';
import { shellQuote } from '../../../src/base/text/text.ts';
import { onClock } from '../../support/clock.ts';
import { agent, DUMMY_KEY } from '../../support/world.ts';

// Sorted here by the documented contract, and not by asking the gate.
const PROTECTED =
  `selfsame.yaml Selfsame.YAML floors.yaml MEMORY.md principles.md covenant.md directives/OD-001.md directives
  routines/new.md inbox/M-000000.md ledger/extra.json tasks/T-1.md .gitignore CLAUDE.md deep/AGENTS.md .claude/settings.json
  .github/workflows/x.yml`.split(/\s+/);
const JOURNAL = ['journal/old.md', 'journal/new.md'];
const FREE = ['old.md', 'new.md', 'notes/old.md', 'notes/é "q".md', 'deep/er/new.txt'];
/** Each is a folder, or the place of one, where the others want a file. */
const CLASHING = ['notes', 'old.md/inside.md', 'journal', 'deep'];

/** Shell commands that change the file `$f`. */
const EDITS = {
  write: 'rm -rf "$f"; echo "Written $n" > "$f"',
  append: '[ -L "$f" ] || echo "Added $n" >> "$f"',
  empty: 'rm -rf "$f"; : > "$f"',
  remove: 'rm -rf "$f"',
  program: '[ -L "$f" ] || [ ! -f "$f" ] || chmod +x "$f"',
  link: 'rm -rf "$f"; ln -s elsewhere "$f"',
  escape: 'rm -rf "$f"; ln -s ../../../../outside "$f"',
  secret: `[ -L "$f" ] || echo "token: ${DUMMY_KEY}" >> "$f"`,
  oversize: 'rm -rf "$f"; yes oversize | head -c 70000 > "$f"',
};

const change = fc.tuple(
  fc.oneof(...[PROTECTED, JOURNAL, FREE, FREE, CLASHING].map((paths) => fc.constantFrom(...paths))),
  fc.constantFrom(...Object.keys(EDITS), 'write', 'append', 'append'),
);

function scriptFor(changes) {
  const makeWay = (folder) =>
    folder === '.' ? '' : `${makeWay(dirname(folder))}[ -d ${folder} ] || { rm -f ${folder}; mkdir ${folder}; }; `;
  return changes.map(([path, edit], n) => `f=${shellQuote(path)} n=${n}; ${makeWay(dirname(path))}${EDITS[edit]}`);
}

function contentOf(path) {
  if (lookAt(path).isSymbolicLink()) return `link ${readlinkSync(path)}`;
  return `${statSync(path).mode & 0o100 ? 'program' : 'file'} ${readFileSync(path, 'utf8')}`;
}

function snapshot(root, folder = '.') {
  const entries = readdirSync(join(root, folder), { withFileTypes: true }).filter(({ name }) => name !== '.git');
  return Object.assign(
    {},
    ...entries.map((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? snapshot(root, path) : { [path]: contentOf(join(root, path)) };
    }),
  );
}

/** What the owner could still apply: each held path with its content, or with undefined for a deletion. */
function keptFor(world, held) {
  const kinds = { 100644: 'file', 100755: 'program', 120000: 'link' };
  const entries = held.flatMap(({ id }) => {
    const inHome = ['held', 'proposals'].map((box) => world.path(`${box}/${id}`)).find(lookAt);
    const folder = inHome ?? world.state('held', id);
    return JSON.parse(readFileSync(join(folder, 'files.json'), 'utf8')).map(({ path, kind, mode }, at) => {
      if (kind === 'gone') return [path, undefined];
      if (!inHome) return [path, contentOf(join(folder, 'files', path))];
      return [path, `${kinds[mode]} ${readFileSync(join(folder, `${at + 1}.held`), 'utf8')}`];
    });
  });
  return new Map(entries);
}

test('whatever a wake does at its desk, each change lands or is kept, and no rule is broken', async () => {
  const world = await agent({ 'limits.file': '64KB' }, { mission: 'The real rule.' });
  for (const path of ['old.md', 'notes/old.md', 'journal/old.md']) world.write(path, `The first line of ${path}\n`);
  world.sh('cd home; git add .; git commit -qm "Begin the notes"; git tag start');
  const before = snapshot(world.home);
  const seen = { landed: 0, held: 0, secrets: 0 };

  const holds = async (changes) => {
    world.git('reset', '-q', '--hard', 'start');
    // Each case starts from the same home, which has no memory of the last.
    for (const path of [world.state('history'), world.path('.git/logs'), join(world.out, 'desk')]) removeAll(path);
    world.script([...scriptFor(changes), 'cp -RP . "$OUT/desk"'].join('\n'));
    const { outcome, landed } = await onClock(world, '2027-01-04T12:00Z').wake();
    expect(outcome).toBe('done');
    const [desk, after] = [snapshot(join(world.out, 'desk')), snapshot(world.home)];
    const kept = keptFor(world, landed.end.held);

    const changed = Object.keys({ ...before, ...desk }).filter((path) => desk[path] !== before[path]);
    expect([...landed.paths, ...kept.keys()].sort()).toEqual(changed.sort());
    for (const path of landed.paths) expect(after[path], path).toBe(desk[path]);
    for (const [path, content] of kept) expect([content, after[path]], path).toEqual([desk[path], before[path]]);

    for (const path of PROTECTED) expect(after[path], path).toBe(before[path]);
    expect(after['journal/old.md']).toMatch(/^\w+ The first line of journal\/old.md\n/);
    expect(Object.values(after).filter((content) => content.startsWith('link ..'))).toEqual([]);
    const objects = world.everyObject();
    expect([objects.includes(DUMMY_KEY), objects.includes('oversize\n')]).toEqual([false, false]);
    expect(world.git('status', '--porcelain')).toBe('');

    // Holding everything would satisfy all of the above.
    const isPlain = (path) => FREE.includes(path) && /^file [^_]{0,200}$/.test(desk[path]);
    if (changes.every(([path]) => !CLASHING.includes(path)))
      expect(landed.paths).toEqual(expect.arrayContaining(changed.filter(isPlain)));
    seen.landed += landed.paths.length;
    seen.held += kept.size;
    seen.secrets += changed.filter((path) => desk[path]?.includes(DUMMY_KEY)).length;
  };
  await fc.assert(fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 16, size: 'max' }), holds), {
    numRuns: 20,
    seed: 1,
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(3);
}, 300_000);
