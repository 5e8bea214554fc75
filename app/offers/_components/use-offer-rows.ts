import { useMemo, useState } from "react";
import { useBans } from "@/app/_bans/use-bans";
import { useInstances } from "@/app/_lib/live";
import type { Offer, OfferRow } from "./offer";

const HIDDEN_KEY = "hiddenMachines";

/** Hiding is a matter of taste, so it stays in this browser; a ban is for everyone. */
function useHiddenMachines() {
  const [hidden, setHidden] = useState(() => new Set(localStorage.getItem(HIDDEN_KEY)?.split(",").map(Number)));
  function toggle(machineId: number) {
    const next = new Set(hidden);
    if (!next.delete(machineId)) next.add(machineId);
    localStorage.setItem(HIDDEN_KEY, [...next].join(","));
    setHidden(next);
  }
  return [hidden, toggle] as const;
}

/** Lays live bans, rentals and failed deploys over a search's result, so that none costs another search. */
export function useOfferRows(offers: Offer[] | undefined, fetchedAt = "") {
  const bans = useBans().data?.bans;
  const instances = useInstances() ?? [];
  const [hidden, toggleHidden] = useHiddenMachines();
  // With the search that listed it, since a later one that lists it again knows better.
  const [foundGone, setFoundGone] = useState<ReadonlyMap<number, string>>(new Map());
  const markGone = (id: number) => setFoundGone((before) => new Map(before).set(id, fetchedAt));
  // As text, so that telemetry, which changes `instances` every few seconds, redraws nothing.
  const rentals = JSON.stringify(
    instances.flatMap(({ id, offerId, state }) => (state === "killed" ? [] : [[offerId, id]])),
  );
  const unrented = JSON.stringify(
    instances.flatMap(({ offerId, killCode, stateSince }) =>
      killCode === "not_rented" && stateSince > fetchedAt ? [offerId] : [],
    ),
  );

  const rows = useMemo(() => {
    const reasons = new Map(bans?.map(({ machineId, reason }) => [machineId, reason]));
    const rented = new Map<number, number>(JSON.parse(rentals));
    const refused = new Set<number>(JSON.parse(unrented));
    return (offers ?? []).map(
      (offer): OfferRow => ({
        ...offer,
        ...(bans && { badHost: reasons.has(offer.machineId), banReason: reasons.get(offer.machineId) ?? null }),
        hidden: hidden.has(offer.machineId),
        gone: refused.has(offer.id) || foundGone.get(offer.id) === fetchedAt,
        rentedAs: rented.get(offer.id),
      }),
    );
  }, [offers, fetchedAt, bans, hidden, rentals, unrented, foundGone]);
  return { rows, toggleHidden, markGone };
}
