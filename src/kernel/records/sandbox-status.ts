import type { Settings } from '../settings/table.ts';

/**
 * Whether the sandbox works on this machine, as `probeSandbox` found by trying it. Each wake's receipt keeps a copy.
 */
export interface SandboxStatus {
  mode: Settings['sandbox.mode'];
  active: boolean;
  /** What is in force or, if nothing is, why not. */
  detail: string;
  /** What the owner can do to make the sandbox work here. */
  cure?: string;
  tool?: 'bubblewrap' | 'seatbelt';
  /** The Linux kernel's version of Landlock, or 0. */
  landlock?: number;
  /** What the sandbox cannot stop on this machine. */
  gap?: string;
}
