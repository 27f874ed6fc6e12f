// Shell completion. The shell's script calls this command at each Tab, so the script lists no commands and never goes
// stale.

import { packageText } from '../../base/system/package.ts';
import { allOperations } from '../../kernel/api/feature.ts';
import { operation } from '../../kernel/api/operation.ts';
import { schemaOf } from '../../kernel/settings/schema.ts';
import { candidatesFor } from './candidates.ts';
import { MCP_SUMMARY } from './help.ts';

/** Bash cuts `--engine=demo` into three words. */
function withoutEquals(words: string[]): string[] {
  const kept = words.filter((word) => word !== '=');
  return words.at(-1) === '=' ? [...kept, ''] : kept;
}

export const completion = operation({
  name: 'completion',
  summary:
    'Print a shell\'s completion script. Load it with `eval "$(selfsame completion bash)"`, likewise in zsh, or with `selfsame completion fish | source`.',
  parameters: {
    shell: { help: 'bash, zsh or fish.', choices: ['bash', 'zsh', 'fish'], position: 'word' },
    words: {
      help: 'For that script: the words so far, after `--`. Lists what the last may become.',
      position: 'words',
    },
  },
  owner(owner, { shell, words }) {
    if (words.length === 0) {
      const script = packageText(`templates/completion/selfsame.${shell}`);
      return { data: { script }, text: script.trimEnd() };
    }
    const commands = [
      ...allOperations(owner).filter(({ read, owner }) => read ?? owner),
      { name: 'mcp', summary: MCP_SUMMARY, parameters: {} },
    ];
    const found = candidatesFor(schemaOf(owner.runtime), commands, shell === 'bash' ? withoutEquals(words) : words);
    const text = typeof found === 'string' ? `:${found}` : found.map((candidate) => candidate.join('\t')).join('\n');
    return { data: found, text };
  },
});
