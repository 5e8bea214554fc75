import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CONTROLS, readControl, writeControl } from "../../../app/_filter/filter-controls";
import { filterHints } from "../../../server/vast/filter/hints";
import { DEFAULT_QUERY, FilterError, parseFilter } from "../../../server/vast/filter/parse";

const query = (text) => parseFilter(text, DEFAULT_QUERY);

describe("a pasted filter", () => {
  it.each([
    "vastai search offers 'gpu_name=RTX_4090 dph<0.5' -o dph",
    '$ vastai search offers --raw -o \'dph+\' "gpu_name=\\"RTX 4090\\" dph<0.5" > offers.json 2>&1',
    "# cheap ones\n./vast.py --raw search offers gpu_name=RTX_4090 dph\\<0.5 --order=dph_total # sorted",
    "vastai search offers \\\r\n  'gpu_name=RTX_4090 \\\r\n  dph<0.5' \\\r\n  -odph;",
    'vastai search offers gpu_name="RTX 4090" dph < 0.5 -o dph > out',
    "vastai.exe search offers `\n 'gpu_name=RTX_4090' 'dph lt 0.5'",
    "'gpu_name=\"RTX 4090\" dph<0.5'",
    "“gpu_name=rtx_4090 dph<0.5”",
    "gpu_name=rtx4090\\\ndph<0.5",
    "gpu_name='Rtx 4090' \\ dph<0.5 -o dph",
  ])("reads %j", (text) => {
    expect(query(text)).toEqual({ ...DEFAULT_QUERY, gpu_name: { eq: "RTX 4090" }, dph_total: { lt: "0.5" } });
    expect(filterHints(text)).toEqual([]);
  });

  it("reads an unquoted > as a clause after a field's name", () => {
    expect(query("vastai search offers reliability > 0.98 num_gpus >=2")).toEqual(
      query("reliability>0.98 num_gpus>=2"),
    );
  });

  it.each(["-n", "--no-default", "--no-def", "-dn"])(
    "drops the defaults for %s, but asks for rentable offers",
    (option) => {
      expect(query(`vastai search offers ${option} 'external=true'`)).toEqual({
        external: { eq: true },
        rentable: { eq: true },
      });
    },
  );

  it.each([
    ["-b", "interruptible pricing"],
    ["-i", "interruptible pricing"],
    ["--type bid", "interruptible pricing"],
    ["-t reserved", "reserved prices"],
    ["-d", "on demand"],
    ["--storage 250", "--storage has no effect"],
    ["--limit=5", "--limit has no effect"],
    ["-o 'dlperf_usd-'", "--order has no effect"],
    ["| grep -v CN", "follows the |"],
  ])("names %s, which a filter cannot carry", (option, hint) => {
    const text = `vastai search offers 'num_gpus=1' ${option}`;
    expect(query(text)).toEqual(query("num_gpus=1"));
    expect(filterHints(text)).toEqual([expect.stringContaining(hint)]);
  });

  it.each([
    ["vastai search offers --cheap", "no such option"],
    ["vastai search offers --no", "no such option"],
    ["vastai search offers -o 'dph<1'", "needs a value"],
    ["vastai search offers --limit -n", "needs a value"],
    ["vastai search offers 'dph<1", "never closed"],
    ["vastai search offers num_gpus=1 && dph<1", "one search"],
    ["vastai create instance 5", "only a vastai search offers"],
    ["vastai search offers --api-key s3cret dph<1", /^(?!.*s3cret).*every viewer/],
  ])("refuses %j", (text, cause) => expect(() => query(text)).toThrow(cause));

  it("sends Vast's spelling of a GPU, and an unlisted name as typed", () => {
    expect(parseFilter("gpu_name notin [h100_pcie, 'rtx 6000 ada', Zx_9000]").gpu_name).toEqual({
      notin: ["H100 PCIE", "RTX 6000Ada", "Zx 9000"],
    });
  });

  it("works with the simple controls, which keep what -n meant", () => {
    const price = CONTROLS.find(({ field }) => field === "dph");
    const pasted = "vastai search offers -n 'dph<0.5 num_gpus=1' -o dph";
    expect(readControl(pasted, price)).toBe("0.5");
    expect(writeControl(pasted, price, "0.7")).toBe("verified=any external=any dph<=0.7 num_gpus=1");
  });

  it("fails only with a FilterError, and never while hinting", () => {
    const piece = fc.constantFrom(
      "gpu_name=",
      "dph<1",
      "geolocation=",
      " -o",
      " --limit",
      " -n",
      ..."'\"\\|;>#( \nx1-",
    );
    const check = (start, pieces) => {
      const text = start + pieces.join("");
      expect(filterHints(text)).toBeInstanceOf(Array);
      try {
        query(text);
      } catch (error) {
        expect(error).toBeInstanceOf(FilterError);
      }
    };
    fc.assert(fc.property(fc.constantFrom("", "vastai search offers "), fc.array(piece), check), {
      seed: 1,
      numRuns: 2000,
    });
  });
});

describe("filterHints", () => {
  it.each([
    ["gpu_name=H100", "H100 SXM, H100 PCIE or H100 NVL?"],
    ["gpu_name in [4090,RTX_5090]", "RTX 4090 or RTX 4090D?"],
    ["gpu_name!=NVIDIA_A100-SXM4-80GB", "mean A100 SXM4?"],
    ["gpu_name='GeForce RTX 4070 Ti Super'", "mean RTX 4070S Ti?"],
    ["gpu_name=RTZ_5090", "mean RTX 5090?"],
    ["gpu_name=Zx_9000", "only if Vast spells it"],
    ["gpu_ram>=24000", "gpu_ram>=24?"],
    ["gpu_ram=24576", "gpu_ram>=24?"],
    ["gpu_ram=24", "gpu_ram>=24?"],
    ["gpu_ram<=24", "gpu_ram<25?"],
    ["cpu_ram>64000", "cpu_ram>64?"],
    ["gpu_total_ram>=49152", "gpu_total_ram>=48?"],
    ["duration>259200", "duration>3?"],
    ["reliability>99.5", "reliability>0.995?"],
    ["compute_cap>=8.9", "compute_cap>=890?"],
    ["dph=0.5", "dph_total<=0.5?"],
    ["geolocation=Germany", "mean DE?"],
    ["geolocation notin [CN,united_states]", "mean US?"],
    ["geolocation=uk", "mean GB?"],
    ["geolocation=EU", "Name each country"],
    ["cpu_arch=x86_64", "mean amd64?"],
    ["id=123", "ask_contract_id"],
    ["num_gpus=$N", "is a number"],
    ["datacenter=yes", "true or false"],
    ["verified!=true", "verified=false?"],
    ["dph>1 dph<0.5", "contradict"],
    ["num_gpus=1 num_gpus>=2", "contradict"],
  ])("names the likely meaning of %s", (filter, hint) => {
    expect(filterHints(filter)).toEqual([expect.stringContaining(hint)]);
  });

  it.each([
    "",
    "disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 inet_down>100 cuda_vers>=13.0",
    "gpu_name in [rtx_4090,H200] geolocation notin [cn,TW,HK] reliability>0.98 duration>=30 cpu_ram>=2000",
    "gpu_ram=24.564 num_gpus>=2 num_gpus<=2 verified=false compute_cap>=800 driver_version>=535.86.05 cluster_id=null",
    "not a filter",
  ])("has nothing to say about %j", (filter) => expect(filterHints(filter)).toEqual([]));
});
