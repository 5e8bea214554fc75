import { ASSUMED_COST_PER_GB } from "../../core/market/estimate";
import { INSTALL_CURL } from "../../core/workloads/onstart";
import { HOUR, MINUTE, SECOND } from "../../lib/clock";
import { type CreateBody, createBody } from "../../vast/create-body";
import type { Offer } from "../../vast/types";

/** Small, and one that Vast can add SSH to, as it does for a workload by default. */
export const TRIAL_IMAGE = "ubuntu:24.04";
export const TRIAL_PRICING = { diskGb: 8, interruptible: false };
export const TIME_LIMIT_MS = 20 * MINUTE;
const SELF_DESTROY_MS = TIME_LIMIT_MS + 5 * MINUTE;
export const LONGEST_BILLED_MS = SELF_DESTROY_MS + 5 * MINUTE;
/** The image, Vast's SSH layer and curl, with room to spare. Some cheap hosts charge dearly for traffic. */
const DOWNLOAD_GB = 1;

export function mostItCanCost({ dphTotal, inetDownCost }: Pick<Offer, "dphTotal" | "inetDownCost">): number {
  return (dphTotal * LONGEST_BILLED_MS) / HOUR + DOWNLOAD_GB * (inetDownCost ?? ASSUMED_COST_PER_GB);
}

/** It registers once for each start. Should the command be killed outright, it ends the rental with its own key. */
const ONSTART = `echo "vast-manager doctor: onstart is running"
[ -s "$HOME/.trial-began" ] || date +%s >"$HOME/.trial-began"
${INSTALL_CURL}
boot=$(date +%s)-$$ registered=
while [ $(($(date +%s) - $(cat "$HOME/.trial-began"))) -lt ${SELF_DESTROY_MS / SECOND} ]; do
  [ -n "$registered" ] || [ -z "$VAST_MANAGER_URL" ] || {
    curl -fsS -m 20 -H "Authorization: Bearer $VAST_MANAGER_TOKEN" -H "Content-Type: application/json" \\
      -d "{\\"label\\":\\"$VAST_CONTAINERLABEL\\",\\"bootId\\":\\"$boot\\"}" \\
      "$VAST_MANAGER_URL/api/trpc/instances.register" && registered=yes
  }
  sleep 3
done
while :; do
  curl -sS -m 30 -X DELETE -H "Authorization: Bearer $CONTAINER_API_KEY" -H "Content-Type: application/json" -d "{}" \\
    "$VAST_MANAGER_VAST_URL/api/v0/instances/$CONTAINER_ID/"
  sleep 30
done
`;

export function trialBody(label: string, token: string, urls: { vast: string; witness?: string }): CreateBody {
  return createBody({
    image: TRIAL_IMAGE,
    diskGb: TRIAL_PRICING.diskGb,
    label,
    launch: "ssh",
    script: ONSTART,
    env: {
      ...(urls.witness && { VAST_MANAGER_URL: urls.witness }),
      VAST_MANAGER_TOKEN: token,
      VAST_MANAGER_VAST_URL: urls.vast,
    },
  });
}
