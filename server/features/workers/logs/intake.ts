import { crc32 } from "node:zlib";
import type { Position } from "../../../store/schema";
import { MAX_LINE_LENGTH } from "./lines";

const HEAD_BYTES = 256;
const TAIL_BYTES = 4;
const [NEWLINE, CARRIAGE_RETURN] = [0x0a, 0x0d];
const NOTHING = Buffer.alloc(0);

export interface Push {
  data: Buffer;
  offset: number;
  bootId: string | null;
}

/** Returns the whole lines that a push adds and the position after it, or null if it holds nothing new. */
export function advance(known: Position | undefined, push: Push): { output: Buffer; position: Position } | null {
  const { data, offset, bootId } = push;
  if (data.length === 0) return null;
  const before = known && !beginsAnew(known, push) ? known : undefined;
  const overlap = before ? overlapOf(before, push) : 0;
  if (overlap >= data.length) return null;

  const missed = before ? offset - before.to : 0;
  const waiting = Buffer.from(known?.unfinished ?? "", "base64");
  const breaksOff = waiting.length > 0 && (!before || missed > 0);
  const stream = Buffer.concat([
    waiting,
    Buffer.from(`${breaksOff ? "\n" : ""}${missed > 0 ? `[${missed} bytes were not received]\n` : ""}`),
    data.subarray(overlap),
  ]);
  const lineStart = stream.lastIndexOf(NEWLINE) + 1;
  const rest = dropOldFrames(stream.subarray(lineStart));
  const tooLong = rest.length > MAX_LINE_LENGTH;
  const first = data.subarray(0, HEAD_BYTES);
  return {
    output: tooLong ? stream : stream.subarray(0, lineStart),
    position: {
      from: offset,
      to: offset + data.length,
      bootId,
      head: offset === 0 ? { length: first.length, sum: crc32(first) } : (before?.head ?? null),
      tail: data.subarray(-TAIL_BYTES).toString("hex"),
      unfinished: (tooLong ? NOTHING : rest).toString("base64"),
    },
  };
}

/** A file that was emptied, or lost in a container restart, counts from 0 again. One that was kept carries on. */
function beginsAnew({ head, to, bootId }: Position, push: Push): boolean {
  if (push.offset > 0) return false;
  if (push.bootId !== bootId && push.data.length < to) return true;
  return head !== null && push.data.length >= head.length && crc32(push.data.subarray(0, head.length)) !== head.sum;
}

function overlapOf({ from, to, tail }: Position, { data, offset }: Push): number {
  const overlap = Math.max(0, to - offset);
  if (offset <= from || overlap > data.length) return overlap;
  // Broken UTF-8 grows when it is sent as JSON text, so the next push seems to overlap although it repeats nothing.
  const repeated = data.subarray(Math.max(0, overlap - TAIL_BYTES), overlap).toString("hex");
  return tail.endsWith(repeated) || repeated.endsWith(tail) ? overlap : 0;
}

/** Keeps a progress bar's last two frames, since the last may be empty as yet. */
function dropOldFrames(line: Buffer): Buffer {
  const last = line.lastIndexOf(CARRIAGE_RETURN);
  return last > 0 ? line.subarray(line.lastIndexOf(CARRIAGE_RETURN, last - 1) + 1) : line;
}
