// Wakes a home on an engine of this program's own, and then searches what the agent has learned.
//
//     selfsame init garden --yes --engine demo
//     node own-engine.mts garden
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Engine, openHome, type Tool } from 'selfsame';

interface Turn {
  text: string;
  calls: { tool: string; input: object }[];
  cost: { usd: number; tokens: number };
}

/** Stands in for a request to your model, which would get the same three things. */
async function askModel(conversation: string[], _tools: Tool[], signal: AbortSignal): Promise<Turn> {
  signal.throwIfAborted();
  const cost = { usd: 0.01, tokens: 1200 };
  if (conversation.length > 1) return { text: 'The frost date is in memory.', calls: [], cost };
  const calls = [
    { tool: 'remember', input: { name: 'frost-dates', description: 'The last frost is in mid-April' } },
    { tool: 'letter', input: { text: 'I noted the frost date. The sowing calendar comes next.' } },
    { tool: 'next', input: { duration: '2h' } },
  ];
  return { text: 'I will note the frost date.', calls, cost };
}

const engine: Engine = {
  name: 'my-loop',
  metering: 'live',
  async run(job) {
    const conversation = [job.briefing];
    for (;;) {
      const { text, calls, cost } = await askModel(conversation, job.tools, job.signal);
      job.addCost(cost);
      job.say(text);
      // Files are the engine's business: `tools` has none that reads or writes them.
      if (calls.length === 0) return writeFile(join(job.desk, 'working.md'), `# Working state\n\n${text}\n`);
      conversation.push(text);
      for (const { tool, input } of calls) conversation.push((await job.call(tool, input)).text);
    }
  },
};

const home = openHome(process.argv[2] ?? '.', { engine, onWarning: console.warn });
await home.addDirective('Find out when the last frost is.');

const { outcome, reason, landed, usage } = await home.wake();
if (outcome !== 'done') throw new Error(`The wake ended as ${outcome}: ${reason}`);
console.log(`Landed ${landed.join(' and ')}, for $${usage.usd}.`);

const [hit] = await home.search('when is the last frost?', { tier: 'cool' });
console.log(`${hit?.path}: ${hit?.text}`);
