// What an engine starts as a wake's MCP server. It has a bundle of its own, which loads faster than `selfsame mcp`.
import { SOCKET_VARIABLE } from '../wake/connection.ts';
import { serveWake } from './wake-server.ts';

serveWake(process.env[SOCKET_VARIABLE] ?? '');
