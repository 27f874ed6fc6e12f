// npm run sweep -- [--kills N] [--cuts N] [--fills N] [--seed S] [--homes N]
// Kills the built CLI at random moments, then also damages what it had not synced, then fills its disk, and checks that
// nothing acknowledged is lost.
// With --homes, that many share the kills and run side by side.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { formatCount, formatDuration } from '../src/base/text/quantity.ts';
import { DISK, inNamespace, mountDisk, sweepFills } from '../test/support/sweep/full-disk.ts';
import { newTally, sweepKills } from '../test/support/sweep/kills.ts';
import { Owner } from '../test/support/sweep/owner.ts';
import { sweepPowerCuts } from '../test/support/sweep/power-cuts.ts';

/** Beyond this, a home's inbox and directives would reach their limits. */
const KILLS_PER_HOME = 2000;

function readOptions() {
  try {
    const text = { type: 'string' };
    const { values } = parseArgs({
      options: { kills: text, cuts: text, fills: text, seed: text, homes: text, inside: { type: 'boolean' } },
    });
    const whole = (name, usual) => {
      if (!/^\d+$/.test(values[name] ?? usual)) throw new Error(`--${name} takes a whole number.`);
      return Number(values[name] ?? usual);
    };
    const kills = whole('kills', 1000);
    return {
      ...values,
      homes: Math.max(1, whole('homes', 1)),
      kills,
      cuts: whole('cuts', Math.ceil(kills / 5)),
      fills: whole('fills', Math.ceil(kills / 10)),
      seed: whole('seed', randomInt(1e6)),
    };
  } catch (error) {
    console.error(
      `${error.message}\nUsage: npm run sweep -- [--kills N] [--cuts N] [--fills N] [--seed S] [--homes N]`,
    );
    process.exit(2);
  }
}

const { kills, cuts, fills, seed, homes, inside } = readOptions();
const began = Date.now();
const elapsed = () => formatDuration(Date.now() - began);

function listed(counts) {
  const largestFirst = Object.entries(counts).sort(([, one], [, other]) => other - one);
  return largestFirst.map(([name, count]) => `${name} ${count}`).join(', ') || 'none';
}

/** Returns whether all was well. */
async function withOwner(options, work) {
  let cleanUp: () => Promise<void>;
  const owner = new Owner({ ...options, atEnd: (given) => (cleanUp = given) });
  const unmount = options.place && mountDisk(owner, fills);
  await owner.moveIn();
  await work(owner);
  const { acknowledged, accepted, launches } = owner.summary();
  console.log(
    `  Checked ${acknowledged} acknowledged commands, and ${accepted} files and requests of ${launches} launches.`,
  );
  for (const defect of owner.defects) console.log(`  DEFECT: ${defect}`);
  if (owner.defects.length > 0) {
    // The tmpfs goes with the namespace.
    if (unmount) spawnSync('cp', ['-a', DISK, `${DISK}-copy`], { cwd: owner.world.root });
    console.log(`  The home is kept in ${owner.world.root}.`);
    return false;
  }
  unmount?.();
  await cleanUp();
  return true;
}

async function killing() {
  const tally = newTally();
  const progress = () => console.log(`  ${formatCount(tally.kills)} kills after ${elapsed()}`);
  const each = Math.min(KILLS_PER_HOME, Math.ceil(kills / homes));
  let [isWell, dealt] = [true, 0];
  const oneHomeAfterAnother = async () => {
    while (isWell && dealt < kills) {
      const [share, own] = [Math.min(each, kills - dealt), `${seed} ${dealt}`];
      dealt += share;
      if (!(await withOwner({ seed: own }, (owner) => sweepKills(owner, share, tally, progress)))) isWell = false;
    }
  };
  await Promise.all(Array.from({ length: homes }, oneHomeAfterAnother));
  console.log(`  By target: ${listed(tally.byTarget)}.
  Wakes: ${listed(tally.byPhase)}.
  Nights, by the last stage begun: ${listed(tally.byStage)}.
  Beside other commands: ${tally.inCompany}. Together with their children: ${tally.withChildren}.
  With a commit unfinished: ${tally.inCommit}. Of commands that began with something to recover: ${tally.afterWreck}.`);
  return isWell;
}

function cutting() {
  return withOwner({ seed }, async (owner) => {
    const { cuts: made, midway, byTarget, byKind } = await sweepPowerCuts(owner, cuts);
    console.log(`  ${made} cuts, ${midway} of them while a command ran, after ${elapsed()}.
  By target: ${listed(byTarget)}.
  Files that were not synced: ${listed(byKind)}.
  Wakes whose desk was damaged, so that their files could be lost: ${owner.lostDesks.size}.`);
  });
}

function filling() {
  return withOwner({ seed, place: DISK }, async (owner) => {
    const { fills: made, midway, failed, succeeded } = await sweepFills(owner, fills);
    console.log(`  ${made} fills, ${midway} of them while a command ran, after ${elapsed()}.
  Commands that failed: ${listed(failed)}. Commands that still succeeded: ${succeeded}.`);
  });
}

if (inside) process.exit((await filling()) ? 0 : 1);

const verdicts = [];
if (kills > 0) {
  console.log(`Kills, with seed ${seed}`);
  verdicts.push(await killing());
}
if (cuts > 0 && process.platform === 'linux') {
  console.log(`Power cuts, with seed ${seed}`);
  verdicts.push(await cutting());
} else if (cuts > 0) console.log('Power cuts were NOT tried: they need Linux.');
const namespace = fills > 0 && inNamespace();
if (namespace) {
  console.log(`A full disk, with seed ${seed}`);
  const args = [process.execPath, import.meta.filename, '--inside', `--fills=${fills}`, `--seed=${seed}`];
  verdicts.push(spawnSync(namespace[0], [namespace[1], ...args], { stdio: 'inherit' }).status === 0);
} else if (fills > 0) console.log('A full disk was NOT tried: no mount namespace can be made here.');

const scope = fills > 0 && !namespace ? ', without a full disk' : '';
if (verdicts.includes(false)) console.log('FAILED.');
else if (verdicts.length === 0) console.log('Nothing was run.');
else console.log(`Nothing acknowledged was lost, and nothing needed repair by hand${scope}.`);
process.exitCode = verdicts.length > 0 && !verdicts.includes(false) ? 0 : 1;
