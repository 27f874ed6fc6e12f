import { basename } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import { acquire } from '../../base/files/locks.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { isNight } from '../../features/scheduler/heartbeat.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Home } from '../../kernel/home/home.ts';
import { COMMANDS } from '../chat/commands.ts';
import { currentNews, putAway } from '../chat/news.ts';
import { Answerer } from './answering.ts';
import { type Bot, isPaired } from './bot.ts';
import { Inbox } from './inbox.ts';
import { enqueue, readOutbox } from './outbox.ts';
import { type Line, receive } from './receiver.ts';
import { Sender } from './sender.ts';

const TICK = SECOND / 4;
/** News past this waits in the home, so that a long outage cannot grow the queue without bound. */
const MOST_QUEUED = 200;

async function carryNews(context: JobContext): Promise<void> {
  const { home } = context;
  const news = currentNews(context);
  const current = news.map(({ key }) => key);
  const { known, queue, rejected } = readOutbox(home);
  const fresh = news.filter(({ key }) => !known.includes(key));
  for (const { key, write } of fresh.slice(0, Math.max(0, MOST_QUEUED - queue.length)))
    await enqueue(home, key, [await write()], { current });
  const isDelivered = (key: string) =>
    known.includes(key) && !rejected.includes(key) && !queue.some((part) => part.key === key);
  await putAway(
    home,
    news.filter(({ key }) => isDelivered(key)),
    'Telegram',
  );
}

/** Changes with any commit, whose intent comes and goes in that folder, with the outbox on either side, and when a night ends. */
function fingerprint(home: Home): string {
  const paths = [home.repository.local, home.path('outbox'), home.state('telegram', 'outbox.json')];
  return [...paths.map((path) => lookAt(path)?.mtimeMs), isNight(home), Math.floor(performance.now() / 30_000)].join();
}

/** A fault is said once, and the step is tried again. */
async function repeat({ home, signal, say }: Line, step: () => Promise<void> | void): Promise<void> {
  for (let lastFault = ''; !signal.aborted; await pause(lastFault ? 5 * SECOND : TICK, signal)) {
    try {
      await step();
      lastFault = '';
    } catch (error) {
      const fault = home.secrets().redact(explain(error));
      if (fault !== lastFault) say(`Telegram: ${fault}`);
      lastFault = fault;
    }
  }
}

/** Runs the bot until the signal aborts. False if another process is polling. */
export async function runBot(context: JobContext, bot: Bot): Promise<boolean> {
  const { home, signal, say } = context;
  const lock = await acquire(home.lockPath('telegram'), 0);
  if (!lock) return false;
  try {
    const line: Line = { home, bot, signal, say, inbox: new Inbox(home), sender: new Sender(home, bot, say) };
    const answerer = new Answerer(line);
    say(`Telegram: bot ${bot.id} is on for ${basename(home.root)}.`);
    const menu = Object.entries(COMMANDS).map(([command, { help }]) => ({ command, description: help }));
    const scope = { type: 'chat', chat_id: home.settings['telegram.owner'] ?? 0 } as const;
    if (isPaired(home)) void line.sender.courtesy((api) => api.setMyCommands(menu, { scope }));
    let seen = '';
    const look = async () => {
      const now = fingerprint(home);
      if (now !== seen) await carryNews(context);
      seen = now;
    };
    const ownersSide = [() => answerer.start(), look, () => line.sender.drain(signal)];
    await Promise.all([() => receive(line), ...(isPaired(home) ? ownersSide : [])].map((step) => repeat(line, step)));
    await answerer.finished();
    return true;
  } finally {
    lock.release();
  }
}
