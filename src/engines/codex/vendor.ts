import type { ModelFamily, VendorCli } from '../shared/declaration.ts';

export const CODEX: VendorCli = { program: 'codex', title: 'Codex', package: '@openai/codex', tested: '0.177.3' };

const USUAL = 'gpt-6-sol';

export const OPENAI_MODELS: ModelFamily = {
  maker: 'OpenAI',
  names: /^(gpt-\d|o\d|codex)/i,
  usual: USUAL,
  successors: [
    [/^(gpt-|o)\d.*-(mini|nano|luna)/, 'gpt-6-luna'],
    [/^(gpt-|o)\d/, USUAL],
  ],
};
