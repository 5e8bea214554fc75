import { z } from "zod";
import { isVastError } from "./errors";
import type { LoginMethod, SentMethod } from "./login-methods";
import { parseReply, send, type TransportOptions } from "./transport";

export interface Proof {
  method: LoginMethod;
  code: string;
  /** What Vast answered when it sent the code. */
  secret?: string;
}

const token = z.string().regex(/^[!-~]{1,4096}$/);
const sessionReply = z.object({ session_key: token });
const challengeReply = z.object({ secret: token });

/** Always with the plain key, and never repeated: Vast counts wrong codes. */
async function post<Reply>(options: TransportOptions, path: string, body: object, schema: z.ZodType<Reply>) {
  const request = { endpoint: "login", method: "POST", path: `/api/v0/tfa/${path}`, body } as const;
  return parseReply(schema, request, await send(options, request));
}

export async function requestSessionKey(options: TransportOptions, { method, code, secret }: Proof): Promise<string> {
  const body = method === "backup_code" ? { backup_code: code } : { tfa_method: method, code, secret };
  return (await post(options, "", body, sessionReply)).session_key;
}

/** Has Vast send a code, and returns the secret that must accompany it. */
export async function requestCode(options: TransportOptions, method: SentMethod): Promise<string> {
  const reply = await post(options, `${method}/`, {}, challengeReply).catch((error) => {
    if (!isVastError(error) || error.code !== "tfa_challenge_exists") throw error;
    return post(options, `${method}/resend/`, {}, challengeReply);
  });
  return reply.secret;
}
