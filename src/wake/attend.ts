import type { Ending, Engine, EngineEvent, Job } from '../engines/engine.ts';
import { explain } from '../home/refusal.ts';
import { selfCommand } from '../home/runtime.ts';
import { listen, SOCKET_VARIABLE } from './connection.ts';
import { Launcher } from './launcher.ts';
import { Meter } from './meter.ts';
import type { Reader } from './operation.ts';
import { RawLog } from './raw-log.ts';
import { requestHandler } from './requests.ts';
import type { Reservation } from './reserve.ts';

export interface Attendance extends Reader, Reservation {
  engine: Engine;
  signal?: AbortSignal;
  watch?(event: EngineEvent): void;
}

async function runEngine(attendance: Attendance, meter: Meter): Promise<Ending> {
  const { home, wake, desk, run, progress } = attendance;
  const launcher = new Launcher(home, desk, attendance.sandbox, run, progress);
  const requests = requestHandler({ ...attendance, emit: meter.emit });
  const log = new RawLog(home, wake.id);
  const env = { ...home.handOverVariables(), SELFSAME_WAKE: wake.id, SELFSAME_KIND: wake.kind };

  const job: Job = {
    home,
    desk: desk.root,
    scratch: launcher.scratch,
    briefing: attendance.briefing,
    maxUsd: wake.reserved.usd,
    mcp: { command: [...selfCommand, 'mcp'], env: { [SOCKET_VARIABLE]: launcher.socket } },
    emit: meter.emit,
    call: async (operation, input) => (await requests.handle(operation, input)).data,
    run: (program) =>
      launcher.run({
        ...program,
        env: { ...program.env, ...env },
        stop: AbortSignal.any([meter.signal, ...(program.dismiss ? [program.dismiss] : [])]),
        onLine(stream, line, whole) {
          log.add(line);
          if (stream === 'stdout') program.onLine(line, whole);
        },
      }),
  };

  const hangUp = await listen(launcher.socket, requests.handle);
  const flushing = setInterval(() => log.flush(), 1000);
  try {
    return await attendance.engine.run(job);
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
  const meter = new Meter(run, progress, wake.reserved, attendance.watch);
  const interrupt = () => meter.stop({ outcome: 'interrupted', reason: 'selfsame was told to stop.' });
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
