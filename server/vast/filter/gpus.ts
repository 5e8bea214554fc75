import { distance } from "fastest-levenshtein";

/** Vast's spellings. It adds names as cards appear, so a name that is missing here may still be right. */
const GPU_NAMES = `
  B200, B300, H200, H200 NVL, H100 SXM, H100 PCIE, H100 NVL, A100 SXM4, A100 PCIE, A100X, A800 PCIE, A10, A16, A40,
  L4, L40, L40S, Tesla P4, Tesla P40, Tesla P100, Tesla T4, Tesla V100,
  RTX PRO 4000, RTX PRO 4500, RTX PRO 5000, RTX PRO 6000 S, RTX PRO 6000 WS,
  RTX 2000Ada, RTX 4000Ada, RTX 4500Ada, RTX 5000Ada, RTX 5880Ada, RTX 6000Ada,
  RTX A2000, RTX A4000, RTX A4500, RTX A5000, RTX A6000, Q RTX 4000, Q RTX 6000, Q RTX 8000, Quadro K2200, Quadro P4000,
  RTX 5060, RTX 5060 Ti, RTX 5070, RTX 5070 Ti, RTX 5080, RTX 5090,
  RTX 4060, RTX 4060 Ti, RTX 4070, RTX 4070S, RTX 4070 Ti, RTX 4070S Ti, RTX 4080, RTX 4080S, RTX 4080 laptop,
  RTX 4090, RTX 4090D, RTX 3050, RTX 3060, RTX 3060 Ti, RTX 3060 laptop, RTX 3070, RTX 3070 Ti, RTX 3070 laptop,
  RTX 3080, RTX 3080 Ti, RTX 3090, RTX 3090 Ti, RTX 2060, RTX 2060S, RTX 2070, RTX 2070S, RTX 2080, RTX 2080 Ti,
  GTX 1050, GTX 1050 Ti, GTX 1060, GTX 1070, GTX 1070 Ti, GTX 1080, GTX 1080 Ti, GTX 1650, GTX 1660, GTX 1660 S,
  GTX 1660 Ti, GTX TITAN X, Titan RTX, Titan V, Titan Xp, Radeon VII, RX 6950 XT`
  .trim()
  .split(/,\s+/);

const keyOf = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const BY_KEY = new Map(GPU_NAMES.map((name) => [keyOf(name), name]));
const MAX_GUESSES = 6;

/** Vast matches a name exactly, so case, spaces and dashes are put right here. */
export const vastGpuName = (typed: string) => BY_KEY.get(keyOf(typed));

/** The names that an unlisted one may stand for: "4090", "H100", "NVIDIA A100-SXM4-80GB", or a slip of the hand. */
export function likelyGpuNames(typed: string): string[] {
  const words = typed
    .toLowerCase()
    .replace(/nvidia|geforce|amd|(?<!\d)\d{1,3} ?gb/g, " ")
    .replace(/ti\W*super/, "s ti")
    .replace("super", "s")
    .replace(/quadro\W*rtx/, "q rtx")
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
  for (let length = words.length; length > 0; length--) {
    const key = words.slice(0, length).join("");
    const exact = BY_KEY.get(key);
    if (exact) return [exact];
    const part = new RegExp(`(?<!\\d)${key}(?!\\d)`);
    const found = GPU_NAMES.filter((name) => part.test(keyOf(name)));
    if (found.length > 0 && found.length <= MAX_GUESSES) return found;
  }
  return GPU_NAMES.filter((name) => distance(keyOf(name), words.join("")) === 1).slice(0, MAX_GUESSES);
}

/** The cards that a name covers, such as "4090" or "H100". A slip of the hand is not guessed at, since it would be rented. */
export function gpuNamesWith(typed: string): string[] {
  const core = keyOf(typed.replace(/nvidia|geforce/gi, ""));
  const likely = likelyGpuNames(typed).filter((name) => keyOf(name).includes(core));
  const exact = likely.filter((name) => keyOf(name).endsWith(core));
  return exact.length > 0 ? exact : likely.length > 0 ? likely : [typed.trim()];
}
