import { useMutation } from "@tanstack/react-query";
import { QrCode as QrIcon } from "lucide-react";
import { useState } from "react";
import { encode } from "uqr";
import { useEvents } from "@/app/_lib/events";
import { formatDuration } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { useClock } from "@/app/_lib/use-now";
import { Button } from "@/app/ui/button";
import { CopyField } from "@/app/ui/copy-field";
import { Notice } from "@/app/ui/notice";
import { Section } from "@/app/ui/section";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

export function PhoneSignIn() {
  const link = useMutation(trpc.auth.signInLink.mutationOptions({ meta: { inlineError: true }, gcTime: 0 }));
  return (
    <Section
      title="Sign in on a phone"
      actions={
        <Button icon={QrIcon} loading={link.isPending} onClick={({ detail }) => detail < 2 && link.mutate()}>
          {link.data ? "New code" : "Show QR code"}
        </Button>
      }
    >
      {link.error ? (
        <Notice tone="warn">{link.error.message}</Notice>
      ) : link.data ? (
        <SignInCode key={link.data.path} link={link.data} />
      ) : (
        <p className="text-muted">Scan a one-time code to sign a phone in as you, with no token to type.</p>
      )}
    </Section>
  );
}

type Link = Outputs["auth"]["signInLink"];

/** What has become of the link, once it no longer works. */
function useFate({ expiresAt }: Link) {
  const tokenId = useSession().session?.tokenId;
  const [fate, setFate] = useState<"used" | "ended">();
  useEvents((events) => {
    for (const event of events) {
      if (event.type !== "token" || event.tokenId !== tokenId) continue;
      const replaced = event.action === "link_made" && (event.linkExpiresAt ?? "") > expiresAt;
      if (event.action === "signed_in" && event.linkExpiresAt === expiresAt) setFate("used");
      else if (replaced || event.action === "signed_out") setFate((known) => known ?? "ended");
    }
  });
  return fate;
}

function SignInCode({ link }: { link: Link }) {
  const fate = useFate(link);
  const secondsLeft = useClock((now) => Math.ceil((Date.parse(link.expiresAt) - now) / 1000));
  if (fate === "used") return <Notice tone="ok">That code was used, and has signed a browser in as you.</Notice>;
  if (fate) return <Notice tone="warn">That code was ended by a newer one, or by a sign-out.</Notice>;
  if (secondsLeft <= 0) return <Notice tone="warn">That code has expired.</Notice>;
  // The address in use is known to serve the dashboard. PUBLIC_URL stands in when a phone could not reach it.
  const here = location.origin + link.path;
  const url = LOOPBACK.test(location.hostname) ? (link.url ?? here) : here;
  return (
    <div className="flex items-center gap-5 max-sm:flex-col">
      <QrCode text={url} />
      <div className="flex w-full min-w-0 flex-col gap-3">
        <p>
          Scan it with the phone's camera. Whoever does is signed in as you. It works once, within{" "}
          <span className="font-medium tabular-nums">{formatDuration(secondsLeft)}</span>.
        </p>
        <CopyField label="Sign-in link" text={url} />
        {LOOPBACK.test(new URL(url).hostname) && (
          <Notice tone="warn">
            A phone cannot reach this address. Open the dashboard by its network address, or set PUBLIC_URL.
          </Notice>
        )}
      </div>
    </div>
  );
}

/** Black on white in both themes, since some scanners cannot read it inverted. */
function QrCode({ text }: { text: string }) {
  const { size, data } = encode(text, { border: 4, ecc: "M" });
  const path = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <svg
      role="img"
      aria-label="Sign-in QR code"
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
      className="size-52 shrink-0 rounded-lg border bg-[#fff]"
    >
      <path d={path} fill="#000" />
    </svg>
  );
}
