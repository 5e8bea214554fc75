import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";
import { useRefreshOn } from "@/app/_lib/events";
import { formatDateTime } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { useClock } from "@/app/_lib/use-now";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { type Column, columnsOf, DataTable } from "@/app/ui/data-table";
import { EmptyState } from "@/app/ui/empty-state";
import { QueryState } from "@/app/ui/query-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";
import { Switch } from "@/app/ui/switch";
import { NewTokenDialog } from "./new-token-dialog";
import { meaningOf, ROLE_LOOKS } from "./roles";

type Token = Outputs["tokens"]["list"]["tokens"][number];

/** No event marks an expiry, so the clock is watched for it. */
function Ending({ token: { expiresAt, expired } }: { token: Token }) {
  const isOver = useClock((now) => expiresAt !== null && Date.parse(expiresAt) <= now) || expired;
  if (!expiresAt) return <span className="text-muted">Never</span>;
  if (!isOver) return <RelativeTime at={expiresAt} />;
  return (
    <Badge tone="warn" title={formatDateTime(expiresAt)}>
      Expired
    </Badge>
  );
}

export function Tokens() {
  const ownId = useSession().session?.tokenId;
  const query = useQuery(trpc.tokens.list.queryOptions());
  useRefreshOn(["token", "workload"], trpc.tokens.list.queryFilter());
  const revoke = useMutation(trpc.tokens.revoke.mutationOptions({ onSuccess: () => toast.success("Token revoked") }));
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<Token>();
  const [showRevoked, setShowRevoked] = useState(false);
  const revokedCount = query.data?.tokens.filter((token) => token.revokedAt).length ?? 0;

  function actionFor(token: Token) {
    if (token.revokedAt) return <RelativeTime lead="Revoked" at={token.revokedAt} className="text-muted text-xs" />;
    if (token.fromEnvironment) return <span className="text-muted text-xs">Set by ADMIN_TOKEN</span>;
    return (
      <Button size="sm" variant="danger-outline" aria-label={`Revoke ${token.name}`} onClick={() => setRevoking(token)}>
        Revoke
      </Button>
    );
  }

  const columns: Column<Token>[] = [
    {
      key: "name",
      header: "Name",
      card: "title",
      className: "wrap-anywhere w-1/4",
      cell: (token) => (
        <>
          <span className={token.revokedAt ? "text-muted line-through" : "font-medium"}>{token.name}</span>
          {token.id === ownId && (
            <Badge tone="accent" className="ml-2">
              You
            </Badge>
          )}
        </>
      ),
    },
    {
      key: "role",
      header: "Role",
      cell: (token) => <span title={meaningOf(token)}>{ROLE_LOOKS[token.role].label}</span>,
    },
    { key: "ends", header: "Ends", className: "whitespace-nowrap", cell: (token) => <Ending token={token} /> },
    {
      key: "created",
      header: "Created",
      className: "whitespace-nowrap",
      cell: (token) => <RelativeTime at={token.createdAt} />,
    },
    {
      key: "workloads",
      header: "Workloads",
      card: "wide",
      className: "wrap-anywhere",
      cell: ({ workloads }) =>
        workloads?.join(", ") || <span className="text-muted">{workloads ? "None left" : "All"}</span>,
    },
    columnsOf<Token>().actions(actionFor),
  ];

  return (
    <Section
      flush
      title="Tokens"
      description="One for each person or script. Events name who acted."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <QueryState query={query}>
        {({ tokens }) => (
          <DataTable
            label="Tokens"
            columns={columns}
            rows={tokens.filter((token) => showRevoked || !token.revokedAt)}
            rowKey={(token) => token.id}
            empty={<EmptyState title="No token yet" />}
          />
        )}
      </QueryState>
      {revokedCount > 0 && (
        <Switch
          label={`Show revoked (${revokedCount})`}
          checked={showRevoked}
          onChange={setShowRevoked}
          className="border-t px-4 py-2"
        />
      )}
      {creating && <NewTokenDialog onClose={() => setCreating(false)} />}
      {revoking && (
        <ConfirmDialog
          danger
          title={`Revoke ${revoking.name}`}
          description={`Browsers and scripts that use it are cut off at once${revoking.id === ownId ? ", this browser included" : ""}. It cannot be undone.`}
          confirmLabel="Revoke token"
          onConfirm={() => revoke.mutateAsync({ id: revoking.id })}
          onClose={() => setRevoking(undefined)}
        />
      )}
    </Section>
  );
}
