import { RotateCw, TriangleAlert } from "lucide-react";
import { Button } from "./button";
import { EmptyState } from "./empty-state";

type ErrorStateProps = { title?: string; error: { message: string }; onRetry?: () => void };

export function ErrorState({ title = "This could not be loaded", error, onRetry }: ErrorStateProps) {
  const retry = onRetry && (
    <Button icon={RotateCw} onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <EmptyState icon={TriangleAlert} title={title} action={retry}>
        {error.message}
      </EmptyState>
    </div>
  );
}
