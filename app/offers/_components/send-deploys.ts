import { formatDph } from "@/app/_lib/format";
import { type api, errorCode, type Inputs } from "@/app/_lib/trpc";
import { isDearer } from "./offer";

/** `maxPrice` is the price that was on screen. `requestId` makes it safe to send again. */
export type DeployOrder = Omit<Inputs["deploy"]["create"], "dryRun"> & {
  offerId: number;
  maxPrice: number;
  requestId: string;
};

type Result =
  | { status: "sending" }
  | { status: "saved"; instanceId: number }
  | { status: "dearer"; price: number; message: string }
  | { status: "gone" | "refused" | "unanswered"; message: string };
export type Outcome = Result & { order: DeployOrder };

type Client = Pick<typeof api, "deploy" | "offers">;

/** Asks the market about orders that it may have refused, because a refusal's text is not for reading numbers from. */
async function explain(client: Client, orders: DeployOrder[], record: (outcome: Outcome) => void) {
  if (!orders[0]) return;
  const { workload, diskGb, bid } = orders[0];
  const asked = { workload, diskGb, interruptible: bid != null, offerIds: orders.map(({ offerId }) => offerId) };
  const review = await client.offers.review.query(asked).catch(() => null);
  if (!review) return;
  for (const order of orders) {
    const quote = review.offers.find(({ id }) => id === order.offerId);
    if (!quote) {
      record({ order, status: "gone", message: "It is no longer on the market. Nothing was rented." });
      continue;
    }
    // A rental that bids pays its own bid, whichever the review suggests.
    const price = quote.dphTotal + ((order.bid ?? 0) - (quote.bid ?? 0));
    if (price > order.maxPrice + 1e-9) {
      const decimals = isDearer(price, order.maxPrice) ? 3 : 5;
      const [was, now] = [formatDph(order.maxPrice, decimals), formatDph(price, decimals)];
      record({ order, status: "dearer", price, message: `Its price rose from ${was} to ${now}. Nothing was rented.` });
    }
  }
}

/** Sends deploys together, so that their fresh quotes share one call to Vast. One with no answer is sent once more. */
export async function sendDeploys(client: Client, orders: DeployOrder[], record: (outcome: Outcome) => void) {
  const doubtful: DeployOrder[] = [];
  async function send(order: DeployOrder) {
    record({ order, status: "sending" });
    const create = () => client.deploy.create.mutate(order);
    let wasLost = false;
    try {
      const { id } = await create().catch((error) => {
        wasLost = !errorCode(error);
        return wasLost ? create() : Promise.reject(error);
      });
      // Only a dry run has no id.
      if (id !== undefined) record({ order, status: "saved", instanceId: id });
    } catch (error) {
      // The manager looks for the first try before it checks an offer or a cap, so only those refusals settle it.
      const code = errorCode(error) ?? "";
      if (wasLost && !["CONFLICT", "NOT_FOUND", "PRECONDITION_FAILED"].includes(code)) {
        const message = "It may have been rented. Trying again here never rents it twice.";
        return record({ order, status: "unanswered", message });
      }
      record({ order, status: "refused", message: (error as Error).message });
      if (code === "CONFLICT" || code === "NOT_FOUND") doubtful.push(order);
    }
  }
  await Promise.all(orders.map(send));
  await explain(client, doubtful, record);
}
