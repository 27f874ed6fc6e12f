import { homeAt } from './app/library/home.ts';
import type { HomeOptions, Home as PublicHome } from './app/library/interface.ts';
import { memoryOf } from './app/library/memory.ts';
import { misuse } from './app/library/options.ts';
import type { Memory, MemoryOptions } from './features/search/interface.ts';
import { systemRuntime } from './features.ts';
import { Home } from './kernel/home/home.ts';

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
} from './app/library/interface.ts';
export type {
  Hit,
  Memory,
  MemoryOptions,
  Note,
  NoteToSave,
  SavedNote,
  SearchOptions,
} from './features/search/interface.ts';

/** The home at or around `folder`, with its owner's authority. It holds nothing open, so there is nothing to close. */
export function openHome(folder: string, options: HomeOptions = {}): PublicHome {
  return homeAt(systemRuntime, folder, options);
}

/** The memory of the home at or around `folder`. It holds nothing open, so there is nothing to close. */
export function openMemory(folder: string, options: MemoryOptions = {}): Memory {
  if (typeof folder !== 'string') throw misuse("`openMemory` needs the home's folder.");
  return memoryOf(Home.find(folder, systemRuntime), options);
}
