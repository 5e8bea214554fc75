# From the repository's root: docker build -f deploy/Dockerfile -t vast-manager .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Packing builds it, and picks the same files as any other installation gets.
RUN mkdir /app \
  && npm pack --pack-destination /tmp \
  && tar -xzf /tmp/vast-manager-*.tgz -C /app --strip-components 1 \
  && cp package-lock.json /app \
  && npm ci --prefix /app --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-bookworm-slim
COPY --from=build /app /app
RUN chmod +x /app/dist/cli.js \
  && ln -s /app/dist/cli.js /usr/local/bin/vast-manager \
  && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 DATA_DIR=/data
USER node
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["vast-manager"]
CMD ["serve"]
