import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Workload } from "@/app/_lib/trpc";
import { trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { CopyField } from "@/app/ui/copy-field";
import { Dialog } from "@/app/ui/dialog";
import { Section } from "@/app/ui/section";

export function Enrolment({ workload: { name, hasEnrolmentToken } }: { workload: Workload }) {
  const create = useMutation(trpc.workloads.createEnrolmentToken.mutationOptions({ gcTime: 0 }));
  const revoke = useMutation(trpc.workloads.revokeEnrolmentToken.mutationOptions());
  const [asking, setAsking] = useState<"Replace" | "Revoke">();
  const made = create.data;
  return (
    <Section
      title="Rentals made by hand"
      actions={
        hasEnrolmentToken ? (
          <>
            <Button size="sm" onClick={() => setAsking("Replace")}>
              Replace
            </Button>
            <Button size="sm" variant="danger-outline" onClick={() => setAsking("Revoke")}>
              Revoke
            </Button>
          </>
        ) : (
          <Button size="sm" loading={create.isPending} onClick={({ detail }) => detail < 2 && create.mutate({ name })}>
            Create token
          </Button>
        )
      }
    >
      <p className="text-muted">
        <span className="text-fg">
          {hasEnrolmentToken ? "An enrolment token is active." : "There is no enrolment token."}
        </span>{" "}
        With one, an instance rented in Vast's console joins this workload, and is then managed like any other.
      </p>
      {asking && (
        <ConfirmDialog
          danger
          title={`${asking} the enrolment token`}
          description="Vast templates that hold the present token can no longer enrol instances."
          confirmLabel={`${asking} token`}
          onConfirm={() => (asking === "Replace" ? create : revoke).mutateAsync({ name })}
          onClose={() => setAsking(undefined)}
        />
      )}
      {made && !asking && (
        <Dialog
          size="lg"
          title="Enrolment token"
          description="Put these in a Vast template with the SSH launch mode. The token cannot be shown again."
          onClose={create.reset}
          done
        >
          <CopyField label="Image" text={made.image} />
          {Object.entries(made.env).map(([variable, value]) => (
            <CopyField key={variable} label={variable} text={value} />
          ))}
          <CopyField label="On-start script" text={made.onstart} />
        </Dialog>
      )}
    </Section>
  );
}
