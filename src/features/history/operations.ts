import { nameSome } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import { brief } from './brief.ts';
import { log } from './log.ts';
import { show, WAKE_ID } from './show.ts';
import { undo as undoWake } from './undo.ts';

const undo = operation({
  name: 'undo',
  summary: "Revert a wake's changes to the home's files. Its record and cost stay, and pushes and deploys stand.",
  help: { heading: 'review' },
  parameters: { id: WAKE_ID },
  async owner({ home }, input) {
    const undone = await undoWake(home, input.id);
    const lines = [
      `Undid wake ${undone.id}: ${nameSome(undone.reverted, 10) || 'no file had to change'}.`,
      ...undone.kept.map(({ path, reason }) => `${path} stays, because ${reason}.`),
      ...undone.notes,
    ];
    return { data: undone, text: lines.join('\n') };
  },
});

export const recordOperations = [brief, log, show, undo];
