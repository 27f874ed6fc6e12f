import { Home } from './home/home.ts';
import { systemRuntime } from './home/runtime.ts';
import { memoryOf } from './library/memory.ts';
import { misuse } from './library/options.ts';
import type { Memory, MemoryOptions } from './search/interface.ts';

export { openHome } from './library/home.ts';
export type {
  DirectiveOptions,
  Engine,
  Home,
  HomeOptions,
  Job,
  Status,
  Tool,
  ToolResult,
  WakeResult,
} from './library/interface.ts';
export type { Hit, Memory, MemoryOptions, Note, NoteToSave, SavedNote, SearchOptions } from './search/interface.ts';

/** The memory of the home at or around `folder`. It holds nothing open, so there is nothing to close. */
export function openMemory(folder: string, options: MemoryOptions = {}): Memory {
  if (typeof folder !== 'string') throw misuse("`openMemory` needs the home's folder.");
  return memoryOf(Home.find(folder, systemRuntime), options);
}
