import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lookAt, readJson } from '../../base/files/files.ts';
import { MB } from '../../base/text/quantity.ts';
import { endingOf, type Job } from '../../kernel/api/engine.ts';
import type { Ending } from '../../kernel/records/events.ts';
import type { Program } from '../../kernel/sandbox/program.ts';
import { follow } from '../shared/follow.ts';
import { type Json, object, text } from '../shared/json.ts';
import { API_KEY } from './login.ts';
import { configFolder, stateFile } from './store.ts';
import { ClaudeStream } from './stream.ts';

/** In a throwaway folder Claude Code would otherwise greet the owner as a stranger, every time. */
function skipWelcome(job: Job, { piped }: Program): void {
  const key = piped ?? job.variables[API_KEY];
  const { theme } = object(readJson(stateFile(job.home)));
  const state = {
    theme,
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: key ? [key.slice(-20)] : [], rejected: [] },
    projects: { [job.desk]: { hasTrustDialogAccepted: true } },
  };
  mkdirSync(job.cliFolder, { recursive: true });
  writeFileSync(join(job.cliFolder, '.claude.json'), JSON.stringify(state), { mode: 0o600 });
}

/**
 * What Claude Code notes of a session as it exits. Unlike the transcript, that counts its requests for titles and
 * summaries.
 */
function lastSession(job: Job): Json {
  const path = job.sandbox ? join(job.cliFolder, '.claude.json') : stateFile(job.home);
  const stats = lookAt(path);
  return stats?.isFile() && stats.size < 64 * MB ? object(object(object(readJson(path)).projects)[job.desk]) : {};
}

/** Claude Code's own interface. Its events and cost are read from the transcript that it writes as it goes. */
export async function talkThrough(job: Job, program: Program): Promise<Ending> {
  if (job.sandbox) skipWelcome(job, program);
  const transcripts = job.sandbox
    ? join(job.cliFolder, 'projects')
    : join(configFolder(job.home), 'projects', job.desk.replace(/[^a-z0-9]/gi, '-'));
  const earlier = lastSession(job).lastSessionId;
  const stream = new ClaudeStream(job.home.settings.prices, job.emit);
  const records = follow(transcripts, (record) => {
    const typed =
      record.type === 'user' && !record.isMeta && !record.isSidechain && text(object(record.message).content);
    // The CLI's notes on slash commands and summaries have the same role.
    if (typed && !typed.startsWith('<') && !record.isCompactSummary) job.emit({ type: 'heard', text: typed });
    if (record.type === 'assistant' || record.type === 'user') stream.read(record);
  });
  const exit = await job.run({ ...program, terminal: true }).finally(records.stop);
  const last = lastSession(job);
  if (last.lastSessionId !== earlier)
    stream.read({ type: 'result', subtype: 'success', total_cost_usd: last.lastCost, modelUsage: last.lastModelUsage });
  return endingOf('Claude Code', exit);
}
