"use client";
import { useSession } from "@/app/_lib/session";
import { Notice } from "@/app/ui/notice";
import { PageHeader } from "@/app/ui/page-header";
import { PhoneSignIn } from "./_components/phone-sign-in";
import { Tokens } from "./_components/tokens";

export default function PeoplePage() {
  const { session, canOperate } = useSession();
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-3 md:gap-4">
      <PageHeader title="People" />
      {canOperate && <Tokens />}
      {session && !canOperate && (
        <Notice title={`You are signed in as ${session.name}, a viewer.`}>
          Only an operator can see and change tokens.
        </Notice>
      )}
      <PhoneSignIn />
    </div>
  );
}
