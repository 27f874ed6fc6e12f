import type { Settings } from '../settings/table.ts';

/** What a trial of the sandbox found on this machine. Each wake's receipt keeps it. */
export interface SandboxStatus {
  mode: Settings['sandbox.mode'];
  active: boolean;
  /** What is in force or, if nothing is, why not. */
  detail: string;
  /** What would make it work here. */
  cure?: string;
  tool?: 'bubblewrap' | 'seatbelt';
  /** The kernel's version of Landlock, or 0. */
  landlock?: number;
  /** What it cannot stop on this machine. */
  gap?: string;
}
