"use client";
import { useMutation } from "@tanstack/react-query";
import { type FormEvent, useEffect, useState } from "react";
import { call } from "@/app/_lib/call";
import { Button } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";
import { Logo } from "@/app/ui/logo";
import { Notice } from "@/app/ui/notice";
import { PageHeader } from "@/app/ui/page-header";

async function signIn(token: string) {
  const reply = await call("/auth/sign-in", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ token: token.trim() }),
  });
  if (!reply.ok) throw new Error((await reply.json()).error);
  // Anyone can craft `next`, so it is followed only within this site.
  const next = URL.parse(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  location.replace(next?.origin === location.origin ? next.href : "/");
}

export default function SignInPage() {
  const { mutate, error, isPending, isSuccess } = useMutation({ mutationFn: signIn, meta: { inlineError: true } });
  const [arrival, setArrival] = useState<{ linkFailed: boolean }>();
  useEffect(() => setArrival({ linkFailed: new URLSearchParams(location.search).has("expired") }), []);

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    mutate(String(new FormData(event.currentTarget).get("token")));
  }

  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-4 pb-[15vh]">
      <Logo />
      <Card className="p-6">
        <form method="post" onSubmit={submit} className="flex flex-col gap-4">
          <PageHeader title="Sign in" />
          {arrival?.linkFailed && (
            // A link that is followed from another site comes without the cookie, so the manager could not tell.
            <Notice tone="warn">
              That link has expired or was already used. If it signed this browser in,{" "}
              <a href="/" className="link">
                open the dashboard
              </a>
              .
            </Notice>
          )}
          <Field
            label="Token"
            error={error?.message}
            hint="The manager's ADMIN_TOKEN, or one made for you under People."
          >
            <Input name="token" type="password" autoComplete="current-password" maxLength={1000} required autoFocus />
          </Field>
          <Button type="submit" variant="primary" disabled={!arrival} loading={isPending || isSuccess}>
            Sign in
          </Button>
        </form>
      </Card>
      <p className="text-muted text-xs">On a phone, scan the QR code under People on a device that is signed in.</p>
    </main>
  );
}
