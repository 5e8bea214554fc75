import { useMutation } from "@tanstack/react-query";
import { Contrast, LogOut } from "lucide-react";
import { call } from "@/app/_lib/call";
import { useSession } from "@/app/_lib/session";
import { toggleTheme } from "@/app/_lib/theme";
import { agreeToLeave } from "@/app/_lib/unsaved";
import { IconButton } from "@/app/ui/icon-button";

async function signOut() {
  const reply = await call("/auth/sign-out", { method: "POST" });
  if (!reply.ok) throw new Error(`Signing out failed (HTTP ${reply.status})`);
  location.assign("/sign-in");
}

export function Account() {
  const { session, canOperate, isLimited } = useSession();
  const { mutate } = useMutation({ mutationFn: signOut });
  return (
    <div className="flex min-h-12 items-center border-t pt-3 md:pl-2">
      <div className="min-w-0 grow text-xs">
        <p className="truncate font-medium">{session?.name}</p>
        <p className="text-muted">
          {session && (canOperate ? "Operator" : "Viewer")}
          {isLimited ? ", limited" : session && !canOperate && ", read only"}
        </p>
      </div>
      <IconButton label="Switch light and dark" icon={Contrast} onClick={toggleTheme} />
      {session?.tokenId != null && (
        <IconButton label="Sign out" icon={LogOut} onClick={() => agreeToLeave() && mutate()} />
      )}
    </div>
  );
}
