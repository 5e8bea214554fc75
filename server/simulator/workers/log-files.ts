export type LogSource = "setup" | "benchdaemon" | "benchout" | "cuzk" | "curio";

export interface LogChunk {
  source: LogSource;
  text: string;
  offset: number;
}

const MAX_UNSENT_LINES = 200;

/** A rental's log files. They are on its disk, so their offsets carry on after a restart. */
export class LogFiles {
  private readonly unsent = new Map<LogSource, string[]>();
  private readonly offsets = new Map<LogSource, number>();
  /** Cut but not yet acknowledged. A chunk is resent unchanged. */
  private readonly outbox: LogChunk[] = [];

  write(source: LogSource, message: string, level: "INFO" | "WARN" | "ERROR" = "INFO"): void {
    const line = `${new Date().toISOString()} ${level} ${message}\n`;
    this.unsent.set(source, [...(this.unsent.get(source) ?? []), line].slice(-MAX_UNSENT_LINES));
  }

  /** Sends chunks until none is left or `send` returns false. */
  async ship(send: (chunk: LogChunk) => Promise<boolean>): Promise<void> {
    for (let chunk = this.nextChunk(); chunk && (await send(chunk)); chunk = this.nextChunk()) {
      if (this.outbox[0] === chunk) this.outbox.shift();
    }
  }

  private nextChunk(): LogChunk | undefined {
    if (this.outbox.length > 0) return this.outbox[0];
    for (const [source, lines] of this.unsent) {
      const text = lines.join("");
      const offset = this.offsets.get(source) ?? 0;
      this.offsets.set(source, offset + Buffer.byteLength(text));
      this.outbox.push({ source, text, offset });
    }
    this.unsent.clear();
    return this.outbox[0];
  }
}
