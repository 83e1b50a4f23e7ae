// The console's sections: where each is, and whom it is for. Those that few people open are loaded on demand.

import type { Me } from "everthread/client";
import {
  Bot,
  Brain,
  CalendarClock,
  ChartColumn,
  Inbox,
  type LucideIcon,
  Play,
  SquarePen,
  ThumbsUp,
  Truck,
} from "lucide-react";
import { type ComponentType, lazy } from "react";

import type { Schemas } from "../api/client";
import { NewThread } from "../chat/NewThread";
import { InboxPage } from "../inbox/InboxPage";
import { isOperator } from "../session/caller";

export interface Section {
  href: string;
  name: string;
  icon: LucideIcon;
  /** `part` is the segment of the address that follows `href`. */
  page: ComponentType<{ part?: string }>;
  /** Without this, it is for everybody. */
  admits?: (me: Me) => boolean;
  /** Without this, every app has a use for it. */
  suits?: (app: Schemas["App"]) => boolean;
}

export const SECTIONS: Section[] = [
  { href: "/", name: "New thread", icon: SquarePen, page: NewThread },
  { href: "/inbox", name: "Inbox", icon: Inbox, page: InboxPage },
  { href: "/runs", name: "Runs", icon: Play, page: lazy(() => import("../runs/RunsPage")) },
  { href: "/usage", name: "Usage", icon: ChartColumn, page: lazy(() => import("../usage/UsagePage")) },
  {
    href: "/schedules",
    name: "Schedules",
    icon: CalendarClock,
    page: lazy(() => import("../operations/SchedulesPage")),
  },
  {
    href: "/memory",
    name: "Memory",
    icon: Brain,
    page: lazy(() => import("../memory/MemoryPage")),
    suits: (app) => app.memory,
  },
  {
    href: "/feedback",
    name: "Feedback",
    icon: ThumbsUp,
    page: lazy(() => import("../operations/FeedbackPage")),
    admits: (me) => me.admin,
  },
  { href: "/jobs", name: "Jobs", icon: Truck, page: lazy(() => import("../operations/JobsPage")), admits: isOperator },
  { href: "/agents", name: "Agents", icon: Bot, page: lazy(() => import("../agents/AgentsPage")), admits: isOperator },
];
