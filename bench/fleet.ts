// Three workers and a real PostgreSQL on this one machine, with a shell script as the engine and bare repositories as remotes.
import { mkdirSync, rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { addAgent, pickUpDueAgents, recordVisit } from '../src/cluster/fleet/agents-table.ts';
import { bookCharges, dayOf, reserveUnderCap } from '../src/cluster/fleet/cap.ts';
import { withDatabase } from '../src/cluster/fleet/database.ts';
import { readOverview } from '../src/cluster/fleet/overview.ts';
import { systemRuntime } from '../src/features.ts';
import { Trial, WAKES, wakesAt } from '../test/support/fleet-trial.ts';
import { startCluster } from '../test/support/postgres.ts';
import { env, median, report, scratch } from './harness.ts';

const [SMALL, LARGE, HUGE] = [20, 200, 10_000];
const RINGS = 9;

const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

async function withTrial(cluster, agents, work) {
  const root = join(scratch, 'fleet');
  mkdirSync(root);
  const trial = new Trial({
    root,
    env: { ...env, HOME: join(root, 'user') },
    cluster,
    database: await cluster.newDatabase(),
  });
  try {
    await trial.addAgents(agents);
    return await work(trial);
  } finally {
    await trial.stopWorkers();
    rmSync(root, { recursive: true });
  }
}

/** From when a wake is due to when it is reserved, in a fleet that has nothing else to do. */
async function idleDelay(trial) {
  const delays = [];
  for (const name of trial.names.slice(0, RINGS)) {
    await trial.selfsame('-C', name, 'send', 'Hello');
    const rung = Date.now();
    await trial.untilAsleep();
    const { wakes } = await wakesAt(join(trial.root, `${name}.git`), trial.env);
    delays.push(Date.parse(wakes[WAKES].start.at) - rung);
  }
  return median(delays);
}

async function measure(trial) {
  const [began, busy, total] = [performance.now(), busyMs(), WAKES * trial.names.length];
  trial.startWorkers();
  await trial.untilAsleep();
  const [seconds, cost] = [(performance.now() - began) / 1000, (busyMs() - busy) / total];
  const { faults, byAgent } = await trial.findings();
  if (faults.length > 0) throw new Error(faults.join('\n'));
  const queued = [...byAgent.values()].flatMap((wakes) =>
    wakes.slice(1).map(({ start }, index) => Date.parse(start.at) - Date.parse(wakes[index].end.nextWakeAt)),
  );
  console.log(
    `${trial.names.length} agents: ${(total / seconds).toFixed(2)} wakes a second, ${Math.round(cost)} ms of CPU a wake. ` +
      `Pick-up: ${(median(queued) / 1000).toFixed(1)} s with all due at once, ${await idleDelay(trial)} ms after a message when idle.`,
  );
  return cost;
}

async function withFaults(trial) {
  trial.startWorkers('--lease', '20s');
  const { killed, frozen } = await trial.strike();
  await trial.untilAsleep();
  const { faults, byAgent } = await trial.findings();
  const ends = [...byAgent.values()].flat().map(({ end }) => end?.outcome);
  const done = ends.filter((outcome) => outcome === 'done').length;
  const cut = `${killed.length} cut by the kill, ${frozen.length} by the freeze; ${done} done, ${ends.length - done} charged as interrupted`;
  report(`Faults, ${LARGE} agents: promises broken`, faults.length, '', 0, cut);
  for (const fault of faults.slice(0, 20)) console.log(`  ${fault}`);
}

/** The three transactions of a wake, with no git and no engine, in a roster whose agents have each had 24 wakes today. */
async function databaseAlone(cluster, agents) {
  const { url, name } = await cluster.newDatabase();
  return withDatabase({ ...systemRuntime, env: { SELFSAME_DATABASE_URL: url } }, async (database) => {
    const agentReport = { epoch: 1, wantedAt: null, seen: { paused: false, lastWake: null, problems: [], waiting: 0 } };
    const [day, later] = [dayOf(Date.now()), Date.now() + 3_600_000];
    const rows = Array.from({ length: 24 }, (_, id) => ({ id: `${id}`, usd: 0.1, wakes: 1, outcome: 'done' }));
    for (let index = 0; index < agents; index++)
      await database.transaction(async (session) => {
        await addAgent(session, `agent-${index}`, `/${index}.git`, agentReport, later);
        await bookCharges(session, `agent-${index}`, { day, rows });
      });
    await cluster.query(name, 'VACUUM ANALYZE');
    const launch = { metering: 'live', granted: { usd: 1, tokens: 1, minutes: 1, wakes: 1 } };
    const times = [];
    for (let round = 0; round < 200; round++) {
      await database.transaction((session) => session.setTimerJob(`agent-${agents - 1 - (round % SMALL)}`, 1));
      const began = performance.now();
      const [call] = await database.transaction((session) => pickUpDueAgents(session, 'worker', 1, later));
      await reserveUnderCap(database, call.name, Date.now(), { ...launch, id: `new-${round}` });
      await database.transaction(async (session) => {
        await recordVisit(session, call, agentReport, later, Date.now());
        await bookCharges(session, call.name, { day, rows: [...rows, { ...rows[0], id: `new-${round}` }] });
      });
      times.push(performance.now() - began);
    }
    const began = performance.now();
    await database.transaction((session) => readOverview(session, Date.now()));
    const status = performance.now() - began;
    console.log(
      `The database alone, ${agents} agents: ${median(times).toFixed(1)} ms a wake, ${Math.round(status)} ms for the status.`,
    );
  });
}

export async function benchFleet(): Promise<void> {
  const cluster = await startCluster();
  try {
    const [small, large] = [await withTrial(cluster, SMALL, measure), await withTrial(cluster, LARGE, measure)];
    report(`CPU a wake, ${LARGE} agents to ${SMALL}`, large / small, '×', 1.1);
    await withTrial(cluster, LARGE, withFaults);
    for (const agents of [SMALL, HUGE]) await databaseAlone(cluster, agents);
  } finally {
    await cluster.remove();
  }
}
