import { instancePath } from "@/app/_instance/instance";
import { BackLink } from "@/app/ui/back-link";
import { PageHeader } from "@/app/ui/page-header";
import { TaskTable } from "./task-table";

export function InstanceView({ id }: { id: number }) {
  return (
    <>
      <BackLink href={instancePath(id)}>{`Instance #${id}`}</BackLink>
      <PageHeader title={`Tasks of instance #${id}`} description="Those whose latest attempt was on it." />
      <TaskTable instanceId={id} />
    </>
  );
}
