// What a chat brings the owner unasked: the outbox, and what waits for a decision.

import { explain } from '../../base/text/refusal.ts';
import { archive, listMail, type Mail, mailById } from '../../features/mail/mail.ts';
import { isNight } from '../../features/scheduler/heartbeat.ts';
import { allDecisions, type Decision, keyOf } from '../../kernel/api/decision.ts';
import { type Caller, detailOf } from '../../kernel/api/owner-call.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { forChat } from './effects.ts';
import type { Message } from './messages.ts';

const DETAIL_CHARACTERS = 12_000;

export interface News {
  /** The same for as long as it is the same news. */
  key: string;
  kind: Mail['kind'] | Decision['kind'];
  /** It says that words of the owner's were filed as this directive. */
  directive?: string;
  write(): Promise<Message>;
}

function ofMail(home: Home, { id, kind, from, routine, directive, text }: Mail): Message {
  const who = routine ? `the routine ${routine}` : 'the agent';
  // It may have been put there by hand, unscanned.
  const words = home.secrets().redact(text);
  if (kind === 'question') return { text: `Question ${id}, from ${who}:\n\n${words}`, question: id };
  if (directive) return { text: words, buttons: [{ label: `Cancel ${directive}`, data: `cancel ${directive}` }] };
  if (kind === 'morning') return { text: `Morning note. ${words}` };
  if (kind === 'reminder' || (kind === 'message' && from === 'selfsame')) return { text: forChat(words) };
  return { text: kind === 'alert' ? `Alert: ${words}` : `From ${who}:\n\n${words}` };
}

/** One that is too long to show gets no buttons, since the owner would decide on what they have not seen. */
async function ofDecision(caller: Caller, decision: Decision): Promise<Message> {
  const { title, choices } = decision;
  const detail = await detailOf(caller, decision).catch(explain);
  if (detail.length > DETAIL_CHARACTERS)
    return { text: `${title}\n\nIt is too long to show here. Decide it on the dashboard or at the command line.` };
  const buttons = choices.map(({ label }, index) => ({ label, data: `decide ${keyOf(decision)} ${index}` }));
  return { text: `${title}\n\n${detail}`, buttons };
}

export function decisionNews(caller: Caller): News[] {
  return allDecisions(caller.home).map((decision) => ({
    key: keyOf(decision),
    kind: decision.kind,
    write: () => ofDecision(caller, decision),
  }));
}

/** Oldest first. The night writes its note a second time as it ends. */
export function mailNews({ home }: Caller): News[] {
  return listMail(home, 'outbox')
    .filter(({ kind }) => kind !== 'morning' || !isNight(home))
    .map((mail) => ({
      key: mail.id,
      kind: mail.kind,
      directive: mail.directive,
      write: async () => ofMail(home, mail),
    }));
}

/** A wake can have hundreds of changes held, so those come as one alert. */
export function currentNews(caller: Caller): News[] {
  return [...mailNews(caller), ...decisionNews(caller).filter(({ kind }) => kind !== 'held')];
}

/** What became of words of the owner's, or waits to. */
export function ruleNews(caller: Caller): News[] {
  return currentNews(caller).filter(({ kind, directive }) => directive || kind === 'suggestion' || kind === 'rules');
}

/** What has reached the owner leaves the outbox. A question stays until it is answered. */
export async function putAway(home: Home, delivered: News[], by: string): Promise<void> {
  const read = delivered.filter(({ kind }) => ['message', 'alert', 'morning', 'reminder'].includes(kind));
  if (read.length === 0) return;
  await transact(home, async (tx) => {
    for (const mail of read.flatMap(({ key }) => mailById(home, 'outbox', key) ?? [])) archive(tx, 'outbox', mail, by);
    await tx.commit(`Put away what was delivered by ${by}`, 'selfsame');
  });
}
