import { type BuildOptions, build } from "esbuild";

/** Bundles server code with its dependencies, because Node takes longer to find a thousand modules than to run them. */
export const bundleForNode = ({ external = [], ...options }: BuildOptions) =>
  build({
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["@electric-sql/pglite", "fs-native-extensions", "ssh2", ...external],
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    ...options,
  });
