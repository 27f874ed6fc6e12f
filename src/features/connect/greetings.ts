import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';

/** What `selfsame mcp --client NAME` tells that client's model as it starts. */
export const GREETINGS = new ExtensionPoint<(home: Home, client: string) => Promise<string>>('greeting a client');
