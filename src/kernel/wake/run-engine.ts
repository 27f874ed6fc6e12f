import { join } from 'node:path';
import { selfCommand } from '../../base/system/runtime.ts';
import { explain } from '../../base/text/refusal.ts';
import { bareVariables } from '../../engines/registry.ts';
import type { Conversation, Ending, EngineEvent, Job } from '../api/engine.ts';
import { restraintOn } from '../api/feature.ts';
import type { Kind } from '../api/kind.ts';
import type { Reader } from '../api/operation.ts';
import type { Drawer } from '../budget/plan-windows.ts';
import { vaultOf } from '../home/vaults.ts';
import { STOPS } from '../records/account.ts';
import { contactRecorder } from '../records/contacts.ts';
import { RawLog } from '../records/raw-log.ts';
import { survey } from '../records/survey.ts';
import { recordingWhatIsTyped } from '../records/typed.ts';
import { Launcher } from '../sandbox/launcher.ts';
import { realPaths } from '../sandbox/places.ts';
import { grantedPaths } from '../sandbox/policy.ts';
import { listen, SOCKET_VARIABLE } from './connection.ts';
import { Meter } from './meter.ts';
import { requestHandler } from './requests.ts';
import type { Reservation } from './reserve.ts';
import { bareSite, vaultSite, wakeSite } from './sandbox-specs.ts';
import { Steering } from './steering.ts';
import { withToolList } from './tool-list.ts';
import { planWatcher, wrapUpOnce } from './wrapping-up.ts';

export interface Attendance extends Pick<Reader, 'home' | 'features'>, Reservation {
  kind: Kind;
  drawer?: Drawer;
  conversation?: Conversation;
  signal?: AbortSignal;
  watch?(event: EngineEvent): void;
}

async function runEngine(attendance: Attendance, meter: Meter): Promise<Ending> {
  const { home, features, wake, desk, run, progress, engine, kind } = attendance;
  if (!kind.isBare) progress.workspaces = await survey(home, features);
  const vault = vaultOf(home, wake);
  if (wake.vault && !vault) throw new Error('Its vault is gone.');
  const site = vault
    ? vaultSite(home, vault)
    : kind.isBare
      ? bareSite(home, features, desk.root, engine)
      : wakeSite(home, features, desk.root, !restraintOn(home, features, wake));
  site.hide ??= kind.hides?.flatMap((path) => [join(desk.root, path), home.path(path)]);
  site.env = { SELFSAME_KIND: wake.kind, ...site.env, SELFSAME_WAKE: wake.id };
  const launcher = new Launcher(home, site, attendance.sandbox, run, progress);
  const { mark, seen } = attendance;
  const ownersWords = () => (mark ? features.flatMap((feature) => feature.ownersWords?.(home, wake, seen) ?? []) : []);
  const steering = new Steering({ mark, socket: launcher.socket, meter, ownersWords });
  const requests = requestHandler({ ...attendance, meter, steering });
  const log = new RawLog((vault ?? home).state('logs'), wake.id, home.secrets());
  const onContact = contactRecorder(run);
  const { surroundings } = launcher;
  const variables = home.handOver(kind.isBare ? bareVariables(engine) : engine.passed);

  // In a talk the owner is there, and decides when it ends.
  const wrapUp = attendance.conversation ? () => {} : wrapUpOnce(kind, steering);
  meter.onNearLimit = wrapUp;

  const job: Job = {
    ...surroundings,
    variables,
    isBare: kind.isBare,
    wake,
    desk: vault?.root ?? desk.root,
    editable: [
      ...realPaths(site.own.write ?? []),
      ...grantedPaths(home, kind.isBare ? [] : home.settings['sandbox.write']),
      surroundings.temporary,
    ],
    briefing: attendance.briefing,
    left: () => meter.left,
    signal: meter.signal,
    conversation: attendance.conversation && recordingWhatIsTyped(attendance.conversation, run),
    mcp: () => ({
      command: [...selfCommand, 'mcp'],
      env: { [SOCKET_VARIABLE]: launcher.socket, NODE_USE_ENV_PROXY: '0' },
    }),
    emit: meter.emit,
    reportPlan: planWatcher(engine, attendance.drawer ?? wake, meter, wrapUp),
    steering,
    call: async (operation, input) => (await requests.handle(operation, input)).data,
    run: (program) =>
      launcher.runProgram(program, variables, {
        stop: meter.signal,
        log: (line) => log.add(line),
        onContact,
        onRefusedHost: (target) =>
          meter.emit({ type: 'trouble', text: `The sandbox refused ${target}, which is not in sandbox.network.` }),
      }),
  };

  const hangUp = await listen(launcher.socket, withToolList(attendance, steering.around(requests.handle)));
  const flushing = setInterval(() => log.flush(), 1000);
  try {
    // An engine that runs in this process starts no program to mark the launch.
    if (engine.inProcess) run.save(Object.assign(progress, { launched: true }));
    return await engine.run(job);
  } finally {
    hangUp();
    await requests.close();
    clearInterval(flushing);
    log.flush();
  }
}

/** Runs the engine at the desk. It never throws: however it goes, the ending is in `progress`. */
export async function attend(attendance: Attendance): Promise<void> {
  const { wake, run, progress, signal } = attendance;
  const meter = new Meter(run, progress, wake.reserved, attendance.watch, attendance.home.runtime.stopwatch);
  const interrupt = () => meter.stop({ outcome: 'interrupted', reason: STOPS.signal });
  if (signal?.aborted) interrupt();
  signal?.addEventListener('abort', interrupt);
  try {
    await attendance.laid;
    meter.finish(meter.stoppedBy ?? (await runEngine(attendance, meter)));
  } catch (error) {
    meter.finish({ outcome: 'failed', reason: explain(error) });
  } finally {
    signal?.removeEventListener('abort', interrupt);
  }
}
