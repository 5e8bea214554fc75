import { Suspense } from "react";
import { lazy } from "@/app/_lib/lazy";
import { Section } from "@/app/ui/section";
import { Skeleton } from "@/app/ui/skeleton";
import type { PriceRateProps } from "./price-rate-plot";

const PriceRatePlot = lazy(() => import("./price-rate-plot"));

export function PriceRateChart({ offers, ...props }: PriceRateProps) {
  const rated = offers.filter(({ estimate }) => estimate.rate !== null);
  return (
    <Section
      title="Price against rate"
      actions={
        <p className="flex items-center gap-1.5 text-muted text-xs">
          <span className="size-2 rounded-full bg-accent" /> Measured
          <span className="ml-2 size-2 rounded-full border border-accent" /> Estimated
        </p>
      }
    >
      <div className="relative h-full min-h-48">
        <div className="absolute inset-0">
          {rated.length === 0 ? (
            <p className="grid h-full place-items-center rounded-md border border-dashed p-4 text-center text-muted">
              Offers appear here once a machine with the same GPUs has been benchmarked.
            </p>
          ) : (
            <Suspense fallback={<Skeleton className="h-full" />}>
              <PriceRatePlot offers={rated} {...props} />
            </Suspense>
          )}
        </div>
      </div>
    </Section>
  );
}
