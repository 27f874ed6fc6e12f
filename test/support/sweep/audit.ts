// Compares a home that is at rest with the record of what was acknowledged.
import { COST, FOUND } from './agent.ts';
import { Evidence } from './evidence.ts';
import type { Owner } from './owner.ts';

function* commands({ record }: Owner, home: Evidence) {
  for (const { args, traces, reply } of record) {
    const counts = traces(home, reply).map(Number);
    if (counts.every((count) => count === 1) || (!reply && counts.every((count) => count === 0))) continue;
    yield `\`${args.join(' ')}\` was ${reply ? '' : 'not '}acknowledged, and its traces number ${counts.join(', ')}.`;
  }
}

function* wakes(owner: Owner, home: Evidence) {
  for (const [id, what] of owner.accepted()) {
    const count = FOUND[what](home, id);
    const mayBeLost = owner.lostDesks.has(id) && ['file', 'held', 'journal', 'note'].includes(what);
    if (count > 1 || (count === 0 && !mayBeLost)) yield `The ${what} of wake ${id} is there ${count} times.`;
  }
  for (const id of owner.launches()) {
    const { wakes, usd } = home.rows('end', id)[0]?.charged ?? {};
    if (!(wakes === 1 && usd >= COST)) yield `The launch of wake ${id} was not charged.`;
  }
  for (const { id } of home.rows('start')) {
    const [starts, ends] = ['start', 'end'].map((event) => home.rows(event, id).length);
    if (starts !== 1 || ends !== 1) yield `Wake ${id} has ${starts} starts and ${ends} ends in the ledger.`;
  }
  const { open, next } = JSON.parse(home.files.get('ledger/schedule.json'));
  if (open.length > 0) yield `Wake ${open[0].id} is still open.`;
  if (!next) yield 'The chain has no next wake.';
}

function* folds(owner: Owner, home: Evidence) {
  const landed = home.json('ledger/folds/').filter(({ result }) => result === 'landed');
  const taken = [...landed.flatMap(({ wakes }) => wakes), ...home.json('ledger/unfolded/')];
  for (const [id] of owner.accepted().filter(([, what]) => what === 'file')) {
    const count = taken.filter((wake) => wake.id === id).length;
    const isLost = owner.lostDesks.has(id) && FOUND.file(home, id) === 0;
    if (count > 1 || (count + home.rows('undo', id).length === 0 && !isLost))
      yield `Wake ${id} is folded, or waits to be, ${count} times.`;
  }
}

/** A file that was torn on the desk must not take the place of the whole one. */
function* earlierWork({ world }: Owner, home: Evidence) {
  const format = ['--format=', '--numstat', '--no-renames', '--grep=^Wake: ', '--', 'work', 'MEMORY.md', 'covenant.md'];
  for (const line of world.git('log', ...format).match(/.+/g) ?? [])
    if (line.split('\t')[1] !== '0') yield `A wake took lines out of ${line.split('\t')[2]}.`;
  for (const [path, text] of home.files) if (text.includes('\0')) yield `${path} has zeros in it.`;
}

function* repository({ world }: Owner, home: Evidence) {
  const checks = {
    // Plain `git status` would rewrite the index, and so could mend it.
    'git status': () => world.git('--no-optional-locks', 'status', '--porcelain'),
    'git fsck': () => world.git('fsck', '--no-dangling', '--no-progress'),
    'Restoring the backups': () => home.backups && '',
  };
  for (const [name, check] of Object.entries(checks)) {
    try {
      const complaint = check();
      if (complaint) yield `${name} says: ${complaint}`;
    } catch (error) {
      yield `${name} failed: ${error.stderr ?? error.message}`;
    }
  }
  // Nobody edits this home, so either would be a half-written file that the runtime took for real.
  for (const subject of home.subjects)
    if (/^(Edit by hand|Restore the damaged)/.test(subject)) yield `There is a commit "${subject}".`;
}

/** Everything that is wrong, in words. */
export async function audit(owner: Owner): Promise<string[]> {
  const home = new Evidence(owner.world);
  const found = [commands, wakes, folds, earlierWork, repository].flatMap((check) => {
    try {
      return [...check(owner, home)];
    } catch (error) {
      return `The ${check.name} could not be checked: ${error.message}`;
    }
  });
  const { error, problems = [error] } = await owner.world.json('status');
  const unexplained = problems.filter((problem) => !(owner.hasKilledDaemon && problem.startsWith('The daemon died')));
  return [...found, ...unexplained.map((problem) => `status says: ${problem}`)];
}
