import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { brokenClauses } from "../../../server/vast/filter/match";
import { DEFAULT_QUERY, FilterError, MAX_FILTER_LENGTH, parseFilter } from "../../../server/vast/filter/parse";
import cliResults from "../../fixtures/vast/filters.json";
import market from "../../fixtures/vast/offers.json";

// Where the CLI takes the text literally and we take what was meant.
const intended = {
  "verified=False datacenter=true static_ip=TRUE cluster_id=null": { static_ip: { eq: true } },
  "geolocation in ['US','CA']": { geolocation: { in: ["US", "CA"] } },
};

describe("parseFilter", () => {
  it.each(cliResults.filter((c) => c.query))("agrees with Vast's CLI on: $filter", ({ filter, query }) => {
    expect(parseFilter(filter)).toEqual({ ...query, ...intended[filter] });
  });

  it.each(cliResults.filter((c) => c.error))("refuses, as the CLI does: $filter", ({ filter }) => {
    expect(() => parseFilter(filter)).toThrow(FilterError);
  });

  it.each([
    "\tnum_gpus=1\r\n\ngpu_name='RTX 4090'\u00a0geolocation notin [CN,VN] ",
    "NUM_GPUS EQ 1, GPU_Name = “RTX 4090”, Geolocation NOT  IN[ cn , 'vn', ]",
    'num_gpus==1 gpu_name="RTX 4090", geolocation nin CN,VN',
  ])("reads %j like clean input", (typed) => {
    expect(parseFilter(typed)).toEqual(parseFilter("num_gpus=1 gpu_name=RTX_4090 geolocation notin [CN,VN]"));
  });

  it.each([
    ["dph<1 gpu_nmae=A40", "gpu_nmae=A40", "Did you mean gpu_name?"],
    ["constructor=1", "constructor=1", "unknown field"],
    ["num_gpus>= dph<1", "num_gpus>=", "value is missing"],
    ["dph<0,9", "dph<0,9", "decimals need a point"],
    ["dph<$1", "dph<$1", "not a number"],
    ["gpu_ram>=24GB", "gpu_ram>=24GB", "in GB"],
    ["gpu_name=RTX 4090 dph<1", "4090", "Quote a value"],
    ['gpu_name="RTX 4090', "gpu_name=", "stray quote"],
    ["geolocation in [US,CA", "geolocation in [US,CA", "closing ]"],
    ["num_gpus=1 or num_gpus=2", "or", "no OR"],
  ])("names the bad clause in %j", (filter, clause, hint) => {
    expect(() => parseFilter(filter)).toThrow(
      expect.objectContaining({ clause, message: expect.stringContaining(hint) }),
    );
  });

  it("merges into the defaults without changing them", () => {
    expect(parseFilter("verified=any rentable!=false", DEFAULT_QUERY)).toEqual({
      external: { eq: false },
      rentable: { eq: true, neq: false },
    });
    expect(DEFAULT_QUERY).toEqual({ verified: { eq: true }, external: { eq: false }, rentable: { eq: true } });
  });

  it("bounds the length", () => {
    expect(() => parseFilter("dph<1 ".repeat(MAX_FILTER_LENGTH))).toThrow(/at most 4000/);
  });

  it("fails only with a FilterError", () => {
    const piece = fc.constantFrom("dph", "gpu_ram", "driver_version", " in ", "any", "1.5", ..."<=![],'\" \n_x");
    const check = (pieces) => {
      try {
        parseFilter(pieces.join(""));
      } catch (error) {
        expect(error).toBeInstanceOf(FilterError);
      }
    };
    fc.assert(fc.property(fc.array(piece), check), { seed: 1, numRuns: 2000 });
  });
});

describe("brokenClauses", () => {
  const [texas, , unlocated] = market.offers;
  const broken = (filter, row = texas) => brokenClauses(parseFilter(filter, DEFAULT_QUERY), row);

  it.each([
    "disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 inet_down>100 cuda_vers>=13.0",
    "geolocation in [US,CA] gpu_name=RTX_4090 machine_id notin [1,2] has_avx=true driver_version>=535.86.05",
    "datacenter=true verified=false pcie_bw>10",
  ])("passes an offer that meets %s", (filter) => {
    expect(broken(filter)).toEqual([]);
  });

  it("says what is broken, in the units that were typed", () => {
    expect(broken("dph<0.4 gpu_ram>=48 geolocation notin [US,CN] driver_version>580.100.01 num_gpus=2")).toEqual([
      "dph_total is 0.4625, but must be below 0.4",
      "gpu_ram is 24.564 GB, but must be at least 48 GB",
      "geolocation is US, but must be none of US, CN",
      "driver_version is 580.65.06, but must be above 580.100.01",
      "num_gpus is 1, but must be 2",
    ]);
  });

  it("copes with the odd forms of a row", () => {
    expect(broken("geolocation=SE duration>3", unlocated)).toEqual([]);
    expect(broken("dph<=0.3 cuda_vers>9", { dph_total: 0.1 + 0.2, cuda_max_good: "12.8" })).toEqual([]);
    expect(
      broken("reliability>0.9 driver_version>560.0.0", { reliability2: 0.5, driver_version: "550.120" }),
    ).toHaveLength(2);
  });
});
