import { useThread } from "../api/hooks";
import { PageHeader } from "../shell/Page";

export function ThreadPage({ id }: { id: string; tab: string | undefined }) {
  return <PageHeader title={useThread(id).data?.agent?.title ?? "Thread"} />;
}
