// The api engine's program. It runs in a process of its own, inside the sandbox.
import { createInterface } from 'node:readline';
import { runLoop } from './loop.ts';
import { describeError, tryServer } from './model.ts';
import type { End, Line, Order } from './protocol.ts';

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function next<Value>(): Promise<Value> {
  const { done, value } = await lines.next();
  return done ? process.exit(1) : (JSON.parse(value) as Value);
}

const line: Line = {
  tell: (report) => void process.stdout.write(`${JSON.stringify(report)}\n`),
  ask(report) {
    line.tell(report);
    return next();
  },
};

const { endpoint, work } = await next<Order>();
const end = await (work ? runLoop(endpoint, work, line) : tryServer(endpoint)).catch(
  (error): End => ({ type: 'end', error: describeError(error) }),
);
process.stdout.write(`${JSON.stringify(end)}\n`, () => process.exit(0));
