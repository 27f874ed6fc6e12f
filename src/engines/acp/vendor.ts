import type { ModelFamily, VendorCli } from '../shared/declaration.ts';

export const GEMINI_CLI: VendorCli = {
  program: 'gemini',
  title: 'Gemini CLI',
  package: '@google/gemini-cli',
  tested: '0.72.0',
};

export const OPENCODE: VendorCli = { program: 'opencode', title: 'opencode', package: 'opencode-ai', tested: '1.19.5' };

export const GOOGLE_MODELS: ModelFamily = { maker: 'Google', names: /^gemini\b/i, usual: null };
