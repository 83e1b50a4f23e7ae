import type { Message } from "everthread/client";
import { ThumbsDown, ThumbsUp } from "lucide-react";
import useSWR from "swr";

import { type Schemas, threadPath } from "../api/client";
import { type Read, useAgents } from "../api/hooks";
import { byCursor } from "../api/lists";
import { Origin } from "../inbox/Context";
import { Page } from "../shell/Page";
import { Disclosure } from "../ui/Disclosure";
import { Badge, EmptyState } from "../ui/feedback";
import { Loaded } from "../ui/Loaded";
import { Pages } from "../ui/Pages";
import { Select } from "../ui/Select";
import { useFilter } from "../ui/useFilter";
import { Verbatim } from "../ui/Verbatim";

type Rating = Schemas["ListedFeedback"];

export default function FeedbackPage() {
  const [filter, change] = useFilter({ score: "", agent_id: "" });
  const agents = useAgents().data?.agents ?? [];
  const empty = (
    <EmptyState
      icon={ThumbsUp}
      title={filter.score || filter.agent_id ? "No rating matches" : "Nobody has rated an answer yet"}
    >
      <p>The thumbs beneath each answer lead here.</p>
    </EmptyState>
  );
  return (
    <Page title="Feedback">
      <div className="filters" role="search" aria-label="Feedback">
        <Select
          label="Filter by rating"
          value={filter.score}
          options={[
            ["", "Good and bad"],
            ["1", "Good"],
            ["-1", "Bad"],
          ]}
          onChange={(score) => change({ score })}
        />
        <Select
          label="Filter by agent"
          value={filter.agent_id}
          options={[["", "All agents"], ...agents.map(({ id, title }) => [id, title] as const)]}
          onChange={(agent_id) => change({ agent_id })}
        />
      </div>
      <div className="rows">
        <Pages source={byCursor<Rating>("/api/feedback", "feedback", filter)} empty={empty}>
          {(ratings) => (
            <ul className="plain-list" aria-label="Ratings">
              {ratings.map((rating) => (
                <Row key={`${rating.thread_id} ${rating.message_id}`} {...rating} />
              ))}
            </ul>
          )}
        </Pages>
      </div>
    </Page>
  );
}

function Row(rating: Rating) {
  const { score, comment, by, user_id, agent_id, thread_id, created_at } = rating;
  return (
    <li>
      <p className="row">
        <Badge tone={score > 0 ? "success" : "danger"}>
          {score > 0 ? <ThumbsUp /> : <ThumbsDown />}
          {score > 0 ? "Good" : "Bad"}
        </Badge>
        {by !== user_id && <span className="muted">rated by {by}</span>}
      </p>
      {comment && (
        <p className="as-typed" dir="auto">
          {comment}
        </p>
      )}
      <Origin owner={rating} agent={agent_id} since={created_at} threadId={thread_id} />
      <Disclosure summary="The answer that was rated">
        <Answer {...rating} />
      </Disclosure>
    </li>
  );
}

function Answer({ thread_id, message_id }: Rating) {
  const read: Read<Message> = useSWR(`${threadPath(thread_id)}/messages/${encodeURIComponent(message_id)}`);
  if (read.error?.status === 404) return <p className="muted">It has since been deleted or written anew.</p>;
  return <Loaded read={read}>{({ content }) => <Verbatim caption="Answer" text={content ?? ""} plain />}</Loaded>;
}
