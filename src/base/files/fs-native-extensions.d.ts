// The package ships no types. These are the two functions that locks.ts uses.
declare module 'fs-native-extensions' {
  /** Locks the whole file. False if another holder is in the way. */
  export function tryLock(fd: number, options?: { shared?: boolean }): boolean;
  export function unlock(fd: number): void;
}
