const DOCKER_HUB = "docker.io";

/** By Docker's rule, an image's first part names a registry only if it looks like a host. */
export function registryOf(image: string): string {
  return /^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? DOCKER_HUB;
}

function shortName(image: string): string {
  return image.replace(/^(docker\.io\/)?(library\/)?/, "").replace(/:latest$/, "");
}

export function isVastImage(image: string): boolean {
  return shortName(image).startsWith("vastai/");
}

/** Whatever defaults either name spells out. */
export function isSameImage(one: string, other: string): boolean {
  return shortName(one) === shortName(other);
}
