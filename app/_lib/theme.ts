/** Runs before the first paint, so that a saved theme never flashes the other one. */
export const RESTORE_THEME_SCRIPT = "if(localStorage.theme)document.documentElement.dataset.theme=localStorage.theme";

/** Choosing the system's own theme goes back to following the system. */
export function toggleTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (next === system) {
    delete dataset.theme;
    localStorage.removeItem("theme");
  } else {
    dataset.theme = next;
    localStorage.setItem("theme", next);
  }
}
