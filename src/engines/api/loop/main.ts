// The api engine's program, which runs in a process of its own, inside the sandbox.
import { createInterface } from 'node:readline';
import { runLoop } from './loop.ts';
import { describeError, tryServer } from './model.ts';
import type { End, LoopRequest, RuntimeChannel } from './protocol.ts';

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function next<Value>(): Promise<Value> {
  const { done, value } = await lines.next();
  return done ? process.exit(1) : (JSON.parse(value) as Value);
}

const runtime: RuntimeChannel = {
  tell: (report) => void process.stdout.write(`${JSON.stringify(report)}\n`),
  ask(report) {
    runtime.tell(report);
    return next();
  },
};

const { endpoint, work } = await next<LoopRequest>();
const end = await (work ? runLoop(endpoint, work, runtime) : tryServer(endpoint)).catch(
  (error): End => ({ type: 'end', error: describeError(error) }),
);
process.stdout.write(`${JSON.stringify(end)}\n`, () => process.exit(0));
