import type { PathsDeclaration } from '../kernel/home/places.ts';

export const ENGINE_PATHS: PathsDeclaration = {
  instructionNames: [
    'CLAUDE.md',
    'CLAUDE.local.md',
    'AGENTS.md',
    'AGENTS.override.md',
    'GEMINI.md',
    'opencode.json',
    'opencode.jsonc',
    '.claude',
    '.codex',
    '.gemini',
    '.opencode',
    '.agents',
    '.cursor',
    '.cursorrules',
    '.mcp.json',
  ],
};
