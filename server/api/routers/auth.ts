import { z } from "zod";
import { MINUTE } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { byId } from "../../lib/inputs";
import { rateLimit } from "../../lib/rate-limit";
import { ROLES } from "../../store/shapes/roles";
import { issueSignInLink, replaceSignInLink } from "../auth/passes";
import { createToken, listTokens, revokeToken, tokenName } from "../auth/tokens";
import { operatorProcedure, router, viewerProcedure } from "./trpc";

const PHONE_LINK_LIFE_MS = 5 * MINUTE;
const newCodes = rateLimit("sign-in codes with this token", 120, 60);

export const authRouter = router({
  session: viewerProcedure.query(({ ctx }) => {
    const { name, role, tokenId } = ctx.person;
    return { name, role, tokenId, demo: ctx.services.config.demo };
  }),

  /** Signs another browser in as the caller. `url` is null without PUBLIC_URL. */
  signInLink: viewerProcedure.mutation(async ({ ctx }) => {
    const { config } = ctx.services;
    const { tokenId, name, inBrowser } = ctx.person;
    if (tokenId === null) {
      throw new Refusal(
        "PRECONDITION_FAILED",
        "This demo listens on loopback only. Start it with HOST=0.0.0.0 to use a phone.",
      );
    }
    if (inBrowser) await newCodes.spend(tokenId);
    // A script may hand links to several people.
    const { path, expiresAt } = await (inBrowser
      ? replaceSignInLink(ctx.services, { id: tokenId, name }, PHONE_LINK_LIFE_MS)
      : issueSignInLink(ctx.services, tokenId, PHONE_LINK_LIFE_MS));
    return { path, url: config.publicUrl && !config.demo ? config.publicUrl + path : null, expiresAt };
  }),
});

export const tokensRouter = router({
  list: operatorProcedure.query(async ({ ctx }) => ({ tokens: await listTokens(ctx.services.db) })),
  create: operatorProcedure
    .input(z.object({ name: tokenName, role: z.enum(ROLES) }))
    .mutation(({ ctx, input }) => createToken(ctx.services, ctx.actor, input)),
  revoke: operatorProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await revokeToken(ctx.services, ctx.actor, input.id);
    return input;
  }),
});
