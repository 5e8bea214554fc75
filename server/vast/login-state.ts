import type { SentMethod } from "./login-methods";

/** The tries of one TOTP secret since the last login. */
export interface Tries {
  sent: number;
  refused: number;
  notBefore: number;
  error: string | null;
}

/** Times are Unix milliseconds. */
export interface LoginState {
  sessionKey: string | null;
  /** A code is with Vast. It is a time, so that a replica that dies holds up no other for long. */
  busyUntil: number;
  /** When the period of the last generated code ends. Vast may take a code only once. */
  nextCodeAt: number;
  /** By secret, so that replicas that differ in theirs do not wipe out each other's count. */
  tries: Record<string, Tries>;
  /** When people last entered codes, and last had one sent. */
  recent: { entered: number[]; sent: number[] };
  challenges: Partial<Record<SentMethod, string>>;
}

export const noLogin = (): LoginState => ({
  sessionKey: null,
  busyUntil: 0,
  nextCodeAt: 0,
  tries: {},
  recent: { entered: [], sent: [] },
  challenges: {},
});

/** Where one API key's login is kept for all replicas. */
export interface LoginRecord {
  read(): Promise<LoginState>;
  /** `edit` changes the state in place, with no other replica between the read and the write. */
  change<Result>(edit: (state: LoginState) => Result): Promise<Result>;
}
