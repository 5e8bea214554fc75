import { z } from "zod";
import { who, wrongState } from "../../../core/fleet/orders";
import type { Uses } from "../../../core/fleet/services";
import { Refusal } from "../../../lib/errors";
import { type Actor, appendEvent } from "../../../store";
import { getInstance } from "../../../store/instances";

const PUBLIC_KEY = /^(?<key>(ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/]{32,}=*)( .*)?$/;

/** Less its comment, which names a person and a machine to the host. */
export const publicKeyText = z
  .string()
  .trim()
  .max(16_384)
  .regex(PUBLIC_KEY, "must be the one line of a .pub file, such as ssh-ed25519 AAAA…")
  .transform((line) => line.replace(PUBLIC_KEY, "$<key>"));

/** Lets a person's key into one instance, for as long as that lives. */
export async function attachKey(services: Uses<"vast">, actor: Actor, id: number, publicKey: string): Promise<void> {
  const instance = await getInstance(services.db, id);
  if (instance.state === "killed") throw wrongState(instance, "given a key");
  if (instance.vastId === null) throw new Refusal("CONFLICT", `Vast has not confirmed instance ${id} yet`);
  await services.vast.attachSshKey(instance.vastId, publicKey);
  const reason = `The SSH key that ends in ${publicKey.slice(-12)} was let in by ${who(actor)}`;
  await appendEvent(services, actor, { type: "note", instanceId: id, reason });
}
