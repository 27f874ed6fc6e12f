import type { ModelFamily, VendorCli } from '../shared/declaration.ts';
import { versionOf } from '../shared/models.ts';

export const CLAUDE_CODE: VendorCli = {
  program: 'claude',
  title: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  tested: '2.1.358',
};

const USUAL = 'claude-sonnet-5-5';

export const ANTHROPIC_MODELS: ModelFamily & { usual: string } = {
  maker: 'Anthropic',
  names: /^(claude|sonnet|opus|haiku)\b/i,
  usual: USUAL,
  // The first is the default of `engine.model`. Older homes have the second written in.
  unchosen: [USUAL, 'claude-sonnet-4-6'],
  successors: [
    [/^claude-(.*-)?sonnet/, USUAL],
    [/^claude-(.*-)?opus/, 'claude-opus-5-5'],
    [/^claude-(.*-)?haiku/, 'claude-haiku-5-5'],
  ],
};

/** Whether this is a name such as `opus`, which only Claude Code knows. */
export function isShortName(model: string): boolean {
  return ANTHROPIC_MODELS.names.test(model) && !model.startsWith('claude-');
}

/** Whether a model's thinking is tied to all that came before it, as from Fable 5.1, Opus 5.5 and Sonnet 5.5 on. */
export function bindsThinking(model: string): boolean {
  return /claude-(fable|opus|sonnet)-/.test(model) && versionOf(model) > 5;
}
