import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { newRequestId } from "@/app/_lib/request-id";
import { api, errorCode, type Inputs, type Outputs } from "@/app/_lib/trpc";

type Submission = Inputs["tasks"]["submit"];

/** Submits once, however often it is asked. A call with no answer is `inDoubt`, and only that call can be sent again. */
export function useSubmit(afterwards: (answer: Outputs["tasks"]["submit"], sent: Submission) => Promise<void>) {
  const [requestId, setRequestId] = useState(newRequestId);
  const [inDoubt, setInDoubt] = useState<Submission>();
  const mutation = useMutation({
    mutationFn: (input: Submission) => api.tasks.submit.mutate(input),
    onSuccess: afterwards,
    onError(error, input) {
      if (!errorCode(error) || errorCode(error) === "INTERNAL_SERVER_ERROR") setInDoubt(input);
    },
    meta: { inlineError: true },
    gcTime: 0,
  });
  return {
    send: (input: Submission, onDone: (batchId: number) => void) =>
      mutation.mutate(inDoubt ?? { ...input, requestId }, { onSuccess: ({ batchId }) => onDone(batchId) }),
    isSending: mutation.isPending || mutation.isSuccess,
    isSent: mutation.isSuccess,
    isInDoubt: inDoubt !== undefined && !mutation.isSuccess,
    refusal: errorCode(mutation.error) ? mutation.error?.message : undefined,
    /** What is sent after this counts as other tasks. */
    startOver() {
      setInDoubt(undefined);
      setRequestId(newRequestId());
      mutation.reset();
    },
  };
}
