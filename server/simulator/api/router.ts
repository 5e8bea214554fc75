import { z } from "zod";
import { parseJson } from "../../lib/text";
import type { Account } from "../model/account";
import { type Call, Faults, type Operation, type Outcome } from "../model/faults";
import { ERROR_REPLIES, ok, type Reply } from "../model/replies";
import { currentUser, listCharges } from "./billing";
import { createInstance } from "./create";
import { destroyInstance, destroyInstances, rebootInstance, setLabel, setState, showInstance } from "./instances";
import { listInstances, listInstancesV0 } from "./list";
import { LogUploads } from "./logs";
import { answerPriceIncrease, listPriceIncreases } from "./price-increases";
import { RateLimits } from "./rate-limits";
import { searchOffers } from "./search";
import { attachSshKey } from "./ssh-keys";
import { TwoFactor } from "./two-factor";

export interface ApiRequest {
  method: string;
  url: URL;
  authorization: string | null | undefined;
  text: string;
}

type Handler = (account: Account, call: Call, url: URL) => Reply;

const MAX_CALLS_KEPT = 20_000;
const CONTAINER_KEY_OPERATIONS: readonly Operation[] = ["show", "setState", "destroy"];
const OPEN_BEFORE_LOGIN: readonly Operation[] = ["search", "login", "sendCode"];
const bodySchema = z.record(z.string(), z.unknown());

/** Vast's API, apart from the transport. */
export class Api {
  readonly calls: Call[] = [];
  readonly faults = new Faults();
  readonly twoFactor: TwoFactor;
  private readonly logs = new LogUploads();
  private limits: RateLimits | undefined;

  private readonly routes: [RegExp, Operation, Handler][] = [
    [/^GET \/api\/v1\/instances\/$/, "list", listInstances],
    [/^GET \/api\/v0\/instances\/$/, "list", listInstancesV0],
    [/^GET \/api\/v0\/instances\/pending-price-increases\/$/, "priceIncreases", listPriceIncreases],
    [/^PUT \/api\/v0\/instances\/(?:accept|reject)-price-increase\/$/, "answerPriceIncrease", answerPriceIncrease],
    [/^GET \/api\/v0\/instances\/([^/]+)\/$/, "show", showInstance],
    [/^POST \/api\/v0\/bundles\/$/, "search", searchOffers],
    [/^PUT \/api\/v0\/asks\/([^/]+)\/$/, "create", createInstance],
    [/^DELETE \/api\/v0\/instances\/([^/]+)\/$/, "destroy", destroyInstance],
    [/^DELETE \/api\/v0\/instances\/$/, "bulkDestroy", destroyInstances],
    [/^PUT \/api\/v0\/instances\/([^/]+)\/$/, "setState", setState],
    [/^PUT \/api\/v0\/instances\/reboot\/([^/]+)\/$/, "reboot", rebootInstance],
    [/^PUT \/api\/v0\/instances\/request_logs\/([^/]+)\/$/, "logs", (a, c, url) => this.logs.request(a, c, url.origin)],
    [/^GET \/instance_logs\/\w+\.log$/, "logFile", (_account, _call, url) => this.logs.download(url.pathname)],
    [/^GET \/api\/v0\/users\/current\/$/, "user", (account) => ok(currentUser(account, this.apiKey))],
    [/^POST \/api\/v0\/tfa\/$/, "login", (a, call) => this.twoFactor.logIn(call, currentUser(a, this.apiKey))],
    [
      /^POST \/api\/v0\/tfa\/(?:email|sms|sms\/resend)\/$/,
      "sendCode",
      (_a, _c, url) => this.twoFactor.sendCode(url.pathname),
    ],
    [/^POST \/api\/v0\/instances\/([^/]+)\/ssh\/$/, "attachSshKey", attachSshKey],
    [/^GET \/api\/v0\/charges\/$/, "charges", listCharges],
  ];

  constructor(
    private readonly account: Account,
    private readonly apiKey: string,
    rateLimits: boolean,
  ) {
    this.twoFactor = new TwoFactor(account);
    this.enforceRateLimits(rateLimits);
  }

  enforceRateLimits(on: boolean): void {
    this.limits = on ? new RateLimits() : undefined;
  }

  async handle(request: ApiRequest): Promise<Outcome> {
    const { method, url, text } = request;
    if (url.pathname.startsWith("/api/") && !url.pathname.endsWith("/")) {
      return { ...ERROR_REPLIES.missingSlash, headers: { location: `${url.pathname}/${url.search}` } };
    }
    const line = `${method} ${url.pathname}`;
    const route = this.routes.find(([pattern]) => pattern.test(line));
    if (!route) return ERROR_REPLIES.wrongMethod;
    const body = bodySchema.safeParse(parseJson(text || "{}")).data;
    if (!body) return ERROR_REPLIES.ordinary;

    const [pattern, operation, handler] = route;
    const relabel = operation === "setState" && "label" in body && !("state" in body);
    this.account.ledger.settle();
    const call: Call = {
      operation: relabel ? "label" : operation,
      id: Number(pattern.exec(line)?.[1]) || undefined,
      body,
      query: Object.fromEntries(url.searchParams),
      at: new Date(this.account.now),
    };
    if (this.calls.push(call) > MAX_CALLS_KEPT) this.calls.splice(0, MAX_CALLS_KEPT / 10);

    const outcome = await this.withFaults(call, () => this.answer(request, call, relabel ? setLabel : handler));
    call.status = typeof outcome === "string" ? outcome : outcome.status;
    return outcome;
  }

  private async withFaults(call: Call, answer: () => Reply): Promise<Outcome> {
    const fault = this.faults.take(call);
    if (!fault) return answer();
    const early = fault.applied ? answer() : undefined;
    await fault.until;
    return fault.reply ?? early ?? answer();
  }

  private answer({ authorization, url }: ApiRequest, call: Call, handler: Handler): Reply {
    const { account } = this;
    account.ledger.settle();
    const key = authorization?.replace(/^Bearer /, "") ?? call.query.api_key;
    const refusal = this.refuseKey(key, call) ?? this.limits?.refuse(key ?? "", call.operation, account.now);
    const reply = refusal ?? handler(account, call, url);
    account.ledger.settle();
    return reply;
  }

  private refuseKey(key: string | undefined, { operation, id }: Call): Reply | undefined {
    // Logs sit in a public bucket, which rejects credentials that are not its own.
    if (operation === "logFile") return key ? { status: 400, body: "Unsupported Authorization Type" } : undefined;
    if (!key) return ERROR_REPLIES.noAuth;
    const { live, quirks } = this.account;
    if (key === this.apiKey) {
      return quirks.twoFactor && !OPEN_BEFORE_LOGIN.includes(operation) ? ERROR_REPLIES.twoFactorNeeded : undefined;
    }
    if (this.twoFactor.isSessionKey(key)) return this.twoFactor.refuseSession(key);
    const owner = [...live.values()].find((rental) => rental.apiKey === key);
    if (!owner) return quirks.wrongKeyStatus === 401 ? ERROR_REPLIES.wrongKey401 : ERROR_REPLIES.wrongKey404;
    return owner.id === id && CONTAINER_KEY_OPERATIONS.includes(operation) ? undefined : ERROR_REPLIES.missingScope403;
  }
}
