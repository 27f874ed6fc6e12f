// The `brief` command.

import { operation } from '../../kernel/api/operation.ts';
import { finishInterruptedCommit } from '../../kernel/home/transaction.ts';
import { scheduleOverrideOf } from '../scheduler/override.ts';
import { previewBriefing } from '../scheduler/preview.ts';
import { WORK } from '../wakes/kinds.ts';

export const brief = operation({
  name: 'brief',
  summary: 'Print the briefing that a wake would get now. With --json, its receipt too.',
  help: { heading: 'review' },
  parameters: {
    depth: {
      help: 'whole adds what a wake that may change the self is given.',
      choices: ['slice', 'whole'],
      optional: true,
    },
  },
  async owner({ home }, { depth = WORK.depth }) {
    await finishInterruptedCommit(home);
    const override = depth === WORK.depth ? scheduleOverrideOf(home) : undefined;
    const { stable, changing, receipt } = await previewBriefing(
      home,
      override?.kind ?? { ...WORK, depth },
      override?.assignment,
    );
    return { data: { text: stable + changing, receipt }, text: (stable + changing).trimEnd() };
  },
});
