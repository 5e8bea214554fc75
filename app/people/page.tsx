"use client";
import { useSession } from "@/app/_lib/session";
import { PageHeader } from "@/app/ui/page-header";
import { OwnToken } from "./_components/own-token";
import { PhoneSignIn } from "./_components/phone-sign-in";
import { Tokens } from "./_components/tokens";

export default function PeoplePage() {
  const { session, canOperateAll } = useSession();
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-3 md:gap-4">
      <PageHeader title="People" />
      {canOperateAll && <Tokens />}
      {session && (!canOperateAll || session.expiresAt) && <OwnToken session={session} />}
      <PhoneSignIn />
    </div>
  );
}
