import { InstancePage } from "./_components/instance-page";

export default async function Page({ params }: { params: Promise<{ id: string }> }) {
  const { id } = await params;
  return <InstancePage key={id} id={/^\d{1,9}$/.test(id) ? Number(id) : null} />;
}
