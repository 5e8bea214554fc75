import { iso, MINUTE, msBetween } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { byId } from "../../lib/inputs";
import { rateLimit } from "../../lib/rate-limit";
import { issueSignInLink, replaceSignInLink } from "../auth/passes";
import { createToken, listTokens, newToken, revokeToken } from "../auth/tokens";
import { operatorProcedure, router, scopedViewer } from "./trpc";

const PHONE_LINK_LIFE_MS = 5 * MINUTE;
const newCodes = rateLimit("sign-in codes with this token", 120, 60);

export const authRouter = router({
  session: scopedViewer().query(({ ctx }) => {
    const { name, role, tokenId, scope, expiresAt } = ctx.person;
    return { name, role, tokenId, workloads: scope, expiresAt: iso(expiresAt), demo: ctx.services.config.demo };
  }),

  /** Signs another browser in as the caller. `url` is null without PUBLIC_URL. */
  signInLink: scopedViewer().mutation(async ({ ctx }) => {
    const { config, clock } = ctx.services;
    const { tokenId, name, inBrowser, expiresAt: tokenEnd } = ctx.person;
    if (tokenId === null) {
      throw new Refusal(
        "PRECONDITION_FAILED",
        "This demo listens on loopback only. Start it with HOST=0.0.0.0 to use a phone.",
      );
    }
    if (inBrowser) await newCodes.spend(tokenId);
    const lifeMs = Math.min(PHONE_LINK_LIFE_MS, tokenEnd ? msBetween(clock.now(), tokenEnd) : Infinity);
    // A script may hand links to several people.
    const { path, expiresAt } = await (inBrowser
      ? replaceSignInLink(ctx.services, { id: tokenId, name }, lifeMs)
      : issueSignInLink(ctx.services, tokenId, lifeMs));
    return { path, url: config.publicUrl && !config.demo ? config.publicUrl + path : null, expiresAt };
  }),
});

export const tokensRouter = router({
  list: operatorProcedure.query(async ({ ctx }) => ({ tokens: await listTokens(ctx.services) })),
  create: operatorProcedure
    .input(newToken)
    .mutation(({ ctx, input }) => createToken(ctx.services, ctx.actor, input, ctx.person.expiresAt)),
  revoke: operatorProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await revokeToken(ctx.services, ctx.actor, input.id);
    return input;
  }),
});
