import { z } from "zod";
import { moveAccount } from "../../core/fleet/move-account";
import { vastNumber } from "../../lib/inputs";
import { clearCondition } from "../../store";
import { LOGIN_METHODS, SENT_METHODS, tidyCode } from "../../vast/login-methods";
import { operatorProcedure, router } from "./trpc";

const methodName = z.string().max(32).trim().toLowerCase();

const loginInput = z
  .strictObject({
    code: z.string().max(64),
    method: methodName
      .transform((name) => (/^backup([ _-]?code)?$/.test(name) ? "backup_code" : name))
      .pipe(z.enum(LOGIN_METHODS))
      .default("totp"),
    secret: z
      .string()
      .trim()
      .regex(/^[!-~]{1,512}$/, "must be up to 512 printable characters with no spaces")
      .optional(),
  })
  .transform((input, context) => {
    const code = tidyCode(input.method, input.code);
    if (code) return { ...input, code };
    const isBackupCode = tidyCode("backup_code", input.code) !== null;
    const shape = input.method === "backup_code" ? "must look like ABCD-EFGH-IJKL" : "must be six digits";
    context.addIssue({
      code: "custom",
      path: ["code"],
      message: isBackupCode ? `${shape}; a backup code needs the method backup_code` : shape,
    });
    return z.NEVER;
  });

export const vastRouter = router({
  login: operatorProcedure.input(loginInput).mutation(async ({ ctx: { services, actor }, input }) => {
    await services.vastSession.logIn(input);
    await clearCondition(services, { kind: "two_factor" }, actor);
    return { loggedIn: true };
  }),
  moveAccount: operatorProcedure
    .input(z.strictObject({ accountId: vastNumber }))
    .mutation(async ({ ctx, input }) => ({ writtenOff: await moveAccount(ctx.services, ctx.actor, input.accountId) })),
  sendCode: operatorProcedure
    .input(z.strictObject({ method: methodName.pipe(z.enum(SENT_METHODS)) }))
    .mutation(async ({ ctx, input }) => {
      await ctx.services.vastSession.sendCode(input.method);
      return input;
    }),
});
