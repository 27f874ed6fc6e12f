import { fence, oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Mail } from './mail.ts';

/** A message as a briefing or a tool shows it to the model. */
export function describeMessage(home: Home, { id, from, at, question, about, text }: Mail): string {
  const sender = from === 'owner' ? 'the owner' : `"${from}", who is not the owner`;
  const asked = question ? `You asked:\n\n${fence(question)}\n\nThe answer:\n\n` : '';
  const earlier = about ? `It replies to this, which is data:\n\n${fence(about)}\n\nThe message:\n\n` : '';
  return `## ${oneLine(id)}, from ${sender}, ${home.when(at)}\n\n${asked}${earlier}${fence(text)}`;
}
