// The layers of docs/architecture.md, from the top. Each may import only those below it.
const LAYERS = [
  "server/(main\\.ts|cli/)",
  "server/(demo|simulator)/",
  "server/api/",
  "server/features/",
  "server/core/monitor/",
  "server/core/fleet/",
  "server/core/market/",
  "server/core/workloads/",
  "server/store/",
  "server/vast/",
  "server/lib/",
];
const [ENTRY, SIMULATED] = LAYERS;

const anyOf = (paths) => paths.map((path) => `^${path}`);
const forbid = (name, from, to, scope = "module") => ({ name, severity: "error", scope, from, to });

export default {
  forbidden: [
    forbid("no-cycle-of-files", {}, { circular: true }),
    forbid("no-cycle-of-folders", {}, { circular: true }, "folder"),
    // The folder scope counts a subfolder as part of its parent, and so cannot see a cycle between the two.
    ...[1, 2, 3, 4].map((depth) =>
      forbid("no-import-from-above", { path: `^(.+)${"/[^/]+".repeat(depth + 1)}$` }, { path: "^$1/[^/]+$" }),
    ),
    ...LAYERS.map((layer, index) =>
      forbid("no-upward-import", { path: `^${layer}` }, { path: anyOf(["app/", ...LAYERS.slice(0, index)]) }),
    ),
    forbid("only-the-entry-wires", { pathNot: anyOf([ENTRY, SIMULATED]) }, { path: anyOf([ENTRY, SIMULATED]) }),
    forbid("in-no-layer", {}, { path: "^server/", pathNot: anyOf(LAYERS) }),
    forbid("controls-stay-plain", { path: "^app/ui/" }, { pathNot: "^app/(ui|_lib)/" }),
    forbid(
      "pages-keep-their-parts",
      { path: "^app/\\(?(\\w+)" },
      { path: "^app/[^_][^/]*/", pathNot: "^app/(ui|\\(?$1\\)?)/" },
    ),
  ],
  options: {
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    includeOnly: "^(app|server)/",
  },
};
