import type { IncomingMessage, ServerResponse } from "node:http";
import { serialize } from "cookie";
import { z } from "zod";
import { SECOND } from "../../lib/clock";
import { rateLimit } from "../../lib/rate-limit";
import { READERS } from "../../store/shapes/roles";
import { requireRole, SESSION_COOKIE, sessionOf } from "../auth/access";
import { endSession, issuePass, redeemCode, SESSION_LIFE_MS } from "../auth/passes";
import { readJson, sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

const signInBody = z.object({ token: z.string().max(1024) });

export const signIn: Serve = (services, access) => {
  const { config } = services;
  const signIns = rateLimit("sign-ins with this token", 120, 60);

  function setCookie(request: IncomingMessage, response: ServerResponse, value: string, lifeMs: number) {
    const { headers } = request;
    const secure = headers["x-forwarded-proto"] === "https" || config.publicUrl === `https://${headers.host}`;
    const options = { httpOnly: true, sameSite: "strict", secure, path: "/", maxAge: lifeMs / SECOND } as const;
    response.setHeader("set-cookie", serialize(SESSION_COOKIE, value, options));
  }

  async function openSession(request: IncomingMessage, response: ServerResponse, tokenId: number) {
    await signIns.spend(tokenId);
    const { secret } = await issuePass(services, "session", tokenId, SESSION_LIFE_MS);
    setCookie(request, response, secret, SESSION_LIFE_MS);
  }

  return {
    routes: {
      async "POST /auth/sign-in"(request, response) {
        access.requireOwnOrigin(request);
        const { token } = await readJson(request, signInBody);
        const { name, role, tokenId } = requireRole(await access.identify(request, token), READERS);
        if (tokenId !== null) await openSession(request, response, tokenId);
        sendJson(response, 200, { name, role });
      },

      async "GET /auth/link"(request, response, url) {
        const tokenId = await redeemCode(services, url.searchParams.get("code") ?? "");
        if (tokenId !== undefined) await openSession(request, response, tokenId);
        response
          .writeHead(303, { location: tokenId === undefined ? "/sign-in?expired" : "/", "cache-control": "no-store" })
          .end();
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
