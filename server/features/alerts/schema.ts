import { z } from "zod";
import { byId, choice, plainText } from "../../lib/inputs";
import { versionFields } from "../../lib/versions";
import { CHANNEL_KINDS, KILL_ALERTS } from "../../store/shapes/channel-kinds";
import { MUTABLE_KINDS, type MutableKind } from "../../store/shapes/condition-kinds";

const url = plainText(2_000)
  .trim()
  .pipe(z.url({ protocol: /^https?$/, error: "must be a whole URL that starts with https:// or http://" }))
  .transform((text) => new URL(text))
  .refine(({ username, password }) => !username && !password, "must not hold a user name or password")
  .transform(({ href }) => href);

const fields = {
  name: plainText(60).trim().min(1, "must not be empty"),
  kind: choice(CHANNEL_KINDS),
  url,
  secret: z
    .string()
    .trim()
    .regex(/^[!-~]{16,512}$/, "must be 16 to 512 printable characters with no spaces")
    .nullable(),
  enabled: z.boolean(),
  muted: z.array(choice(Object.keys(MUTABLE_KINDS) as MutableKind[])).max(100),
  kills: choice(KILL_ALERTS),
};

const optionalFields = z.strictObject(fields).partial();

/** What is left out keeps its value. */
export const channelUpdate = optionalFields.extend({ ...byId.shape, ...versionFields });
export type ChannelUpdate = z.infer<typeof channelUpdate>;

export const newChannel = optionalFields.extend({ name: fields.name, url, kind: fields.kind });
export type NewChannel = z.infer<typeof newChannel>;
