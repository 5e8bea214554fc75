import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { toast } from "sonner";
import { useSession } from "@/app/_lib/session";
import { api, errorCode } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { Segmented } from "@/app/ui/segmented";
import {
  DEMO_LOGIN_CODE,
  isSentMethod,
  type LoginMethod,
  type SentMethod,
  tidyCode,
} from "@/server/vast/login-methods";

const TITLE = "Log in to Vast";

const METHODS: Record<LoginMethod, { label: string; hint: string }> = {
  totp: { label: "App", hint: "The six digits that your authenticator app shows for Vast." },
  email: { label: "Email", hint: "Vast sends six digits to the account's email address." },
  sms: { label: "SMS", hint: "Vast sends six digits to the account's phone." },
  backup_code: { label: "Backup code", hint: "One of the codes that you saved. Each works once." },
};
const OPTIONS = Object.entries(METHODS).map(([value, { label }]) => ({ value: value as LoginMethod, label }));

/** `wanted` turns false once anyone has logged in. */
export default function VastLoginDialog({ wanted, onClose }: { wanted: boolean; onClose: () => void }) {
  const { session } = useSession();
  const [method, setMethod] = useState<LoginMethod>("totp");
  const [code, setCode] = useState("");
  const [slip, setSlip] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  // The mutation reads as pending a moment too late for a double click.
  const isSpent = useRef(false);
  const quietly = { meta: { inlineError: true }, gcTime: 0 };
  const login = useMutation({
    ...quietly,
    mutationFn: () => api.vast.login.mutate({ method, code }),
    onSuccess() {
      toast.success("Logged in to Vast");
      onClose();
    },
    onError(error) {
      isSpent.current = errorCode(error) === "BAD_REQUEST";
      input.current?.select();
    },
  });
  const send = useMutation({
    ...quietly,
    mutationFn: (method: SentMethod) => api.vast.sendCode.mutate({ method }),
    onSuccess() {
      edit("");
      input.current?.focus();
    },
  });
  const isBackup = method === "backup_code";
  // Sending it again would only bring Vast's lockout nearer.
  const isRefused = errorCode(login.error) === "BAD_REQUEST";

  function edit(typed: string) {
    setCode(typed);
    setSlip(undefined);
    if (!login.isError) return;
    login.reset();
    isSpent.current = false;
  }

  function choose(chosen: LoginMethod) {
    setMethod(chosen);
    edit("");
    send.reset();
  }

  function submit() {
    if (isSpent.current) return;
    if (!tidyCode(method, code)) {
      return setSlip(isBackup ? "A backup code looks like ABCD-EFGH-IJKL." : "The code has six digits.");
    }
    isSpent.current = true;
    login.mutate();
  }

  if (!wanted && !login.isPending && !login.isSuccess) {
    return (
      <Dialog title={TITLE} onClose={onClose} done>
        <Notice tone="ok">The login has gone through, so no code is needed now.</Notice>
      </Dialog>
    );
  }

  const hint = send.isSuccess ? "Sent. The code is good for 10 minutes." : METHODS[method].hint;
  return (
    <Dialog
      title={TITLE}
      description="Vast wants a second factor. Until it has one, rentals bill on, and none can be seen, made, stopped or destroyed."
      onClose={onClose}
      submit={{ label: "Log in", run: submit, loading: login.isPending, disabled: !code.trim() || isRefused }}
    >
      <Segmented label="Method" value={method} options={OPTIONS} onChange={choose} disabled={login.isPending} />
      <Field label="Code" hint={hint} error={slip ?? login.error?.message ?? send.error?.message}>
        <div className="flex gap-2">
          <Input
            ref={input}
            autoFocus
            value={code}
            maxLength={64}
            readOnly={login.isPending}
            inputMode={isBackup ? "text" : "numeric"}
            autoComplete="one-time-code"
            spellCheck={false}
            className="font-mono"
            onChange={edit}
          />
          {isSentMethod(method) && (
            <Button loading={send.isPending} onClick={({ detail: clicks }) => clicks < 2 && send.mutate(method)}>
              {send.isSuccess ? "Send again" : "Send a code"}
            </Button>
          )}
        </div>
      </Field>
      {session?.demo && <Notice>In this demo the code is {DEMO_LOGIN_CODE}.</Notice>}
    </Dialog>
  );
}
