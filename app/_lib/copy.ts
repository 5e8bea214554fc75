import { toast } from "sonner";

export async function copyText(text: string, what = "Text"): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast.success(`${what} copied`);
  } catch {
    // Browsers offer no clipboard to pages served over plain HTTP.
    window.prompt(`${what}: copy it from here`, text);
  }
}
