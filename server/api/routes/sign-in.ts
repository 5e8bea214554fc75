import type { IncomingMessage, ServerResponse } from "node:http";
import { serialize } from "cookie";
import { z } from "zod";
import { SECOND } from "../../lib/clock";
import { rateLimit } from "../../lib/rate-limit";
import { READERS } from "../../store/shapes/roles";
import { requireRole, SESSION_COOKIE, sessionOf } from "../auth/access";
import { hasExpired } from "../auth/expiry";
import { beginSession, endSession, type Holder, redeemCode, SESSION_LIFE_MS, tokenOfSession } from "../auth/passes";
import { readJson, sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

export const signInBody = z.object({ token: z.string().max(1024) });

export const signIn: Serve = (services, access) => {
  const { config } = services;
  const signIns = rateLimit("sign-ins with this token", 120, 60);

  function setCookie(request: IncomingMessage, response: ServerResponse, value: string, lifeMs: number) {
    const { headers } = request;
    const secure = headers["x-forwarded-proto"] === "https" || config.publicUrl === `https://${headers.host}`;
    const options = { httpOnly: true, sameSite: "strict", secure, path: "/", maxAge: lifeMs / SECOND } as const;
    response.setHeader("set-cookie", serialize(SESSION_COOKIE, value, options));
  }

  async function openSession(
    request: IncomingMessage,
    response: ServerResponse,
    holder: Holder,
    link?: { expiresAt: Date },
  ) {
    await signIns.spend(holder.id);
    setCookie(request, response, await beginSession(services, holder, link), SESSION_LIFE_MS);
  }

  return {
    routes: {
      async "POST /auth/sign-in"(request, response) {
        access.requireOwnOrigin(request);
        const { token } = await readJson(request, signInBody);
        const { name, role, tokenId } = requireRole(await access.identify(request, token), READERS);
        if (tokenId !== null) await openSession(request, response, { id: tokenId, name });
        sendJson(response, 200, { name, role });
      },

      async "GET /auth/link"(request, response, url) {
        const link = await redeemCode(services, url.searchParams.get("code") ?? "");
        if (link) await openSession(request, response, link.holder, link);
        const token = link?.holder ?? (await tokenOfSession(services, sessionOf(request) ?? ""));
        const isIn = token && !hasExpired(token, services.clock.now());
        response.writeHead(303, { location: isIn ? "/" : "/sign-in?expired", "cache-control": "no-store" }).end();
      },

      async "POST /auth/sign-out"(request, response) {
        access.requireOwnOrigin(request);
        await endSession(services, sessionOf(request) ?? "");
        setCookie(request, response, "", 0);
        sendJson(response, 200, {});
      },
    },
  };
};
