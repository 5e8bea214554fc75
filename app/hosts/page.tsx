"use client";
import { Ban } from "lucide-react";
import { parseAsInteger, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { useState } from "react";
import { BanDialog } from "@/app/_bans/ban-dialog";
import { useBans } from "@/app/_bans/use-bans";
import { useSession } from "@/app/_lib/session";
import { WholeFleetOnly } from "@/app/_shell/whole-fleet-only";
import { Button } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { SearchInput } from "@/app/ui/input";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { Tabs } from "@/app/ui/tabs";
import { BanTable } from "./_components/ban-table";
import { MachineDialog } from "./_components/machine-dialog";
import { MachineTable } from "./_components/machine-table";

const PARAMS = {
  tab: parseAsStringLiteral(["machines", "bans"]).withDefault("machines"),
  q: parseAsString.withDefault(""),
  machine: parseAsInteger,
};

export default function HostsPage() {
  return (
    <WholeFleetOnly title="Hosts">
      <Hosts />
    </WholeFleetOnly>
  );
}

function Hosts() {
  const { canOperate } = useSession();
  const [{ tab, q, machine }, setParams] = useQueryStates(PARAMS);
  const [banning, setBanning] = useState<{ machineId?: number }>();
  const bans = useBans();
  const onOpen = (machineId: number) => setParams({ machine: machineId });
  const onBan = (machineId: number) => setBanning({ machineId });

  return (
    <>
      <PageHeader
        title="Hosts"
        actions={
          canOperate && (
            <Button icon={Ban} onClick={() => setBanning({})}>
              Ban machines
            </Button>
          )
        }
      />
      <Card>
        <div className="flex flex-wrap items-stretch">
          <Tabs
            label="Hosts"
            value={tab}
            onChange={(tab) => setParams({ tab })}
            className="grow items-end px-2 max-md:w-full"
            options={[
              { value: "machines", label: "Machines" },
              {
                value: "bans",
                label: (
                  <>
                    Bans <span className="text-muted text-xs">{bans.data?.bans.length}</span>
                  </>
                ),
              },
            ]}
          />
          <div className="border-b p-3 max-md:w-full md:w-72 md:p-2">
            <SearchInput label="Search machines" value={q} onChange={(q) => setParams({ q })} />
          </div>
        </div>
        <QueryState query={bans}>
          {({ bans }) =>
            tab === "bans" ? (
              <BanTable bans={bans} search={q} onOpen={onOpen} />
            ) : (
              <MachineTable bans={bans} search={q} onOpen={onOpen} onBan={onBan} />
            )
          }
        </QueryState>
      </Card>
      {machine !== null && !banning && (
        <MachineDialog
          machineId={machine}
          ban={bans.data?.bans.find(({ machineId }) => machineId === machine)}
          onBan={() => onBan(machine)}
          onClose={() => setParams({ machine: null })}
        />
      )}
      {banning && <BanDialog {...banning} onClose={() => setBanning(undefined)} />}
    </>
  );
}
