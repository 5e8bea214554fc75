import type { Serve } from "../http/handlers";

/** It holds no fleet data, so anyone may read it. It is made when it is first asked for. */
export const openApi: Serve = () => {
  let document: Promise<Buffer> | undefined;
  return {
    routes: {
      async "GET /api/openapi.json"(_, response) {
        document ??= import("./document").then(({ describeApi }) => Buffer.from(JSON.stringify(describeApi())));
        const body = await document;
        response.writeHead(200, { "content-type": "application/json", "cache-control": "no-cache" }).end(body);
      },
    },
  };
};
