// Generated from the server's OpenAPI document by `scripts/client-types`. Do not edit.

export interface paths {
    "/api/agents": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the agents for which the caller may create a thread. */
        get: operations["listAgents"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/app": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read what a client needs to know of the app. */
        get: operations["readApp"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/app/routes/{route}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** For an administrator with no tenant: a route's prompt, models and tools. */
        get: operations["readDefinition"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/auth/websocket-ticket": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Get a ticket that opens one WebSocket, once. */
        post: operations["issueTicket"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/budgets": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List budgets, the most used up first: the caller's own, or for an administrator also their tenant's and its users'. */
        get: operations["listBudgets"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/decisions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List decisions, newest first: those on the caller's threads, or for an administrator on their tenant's, and those
         *     that the caller has made on others'.
         */
        get: operations["listDecisions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/feedback": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List feedback, newest first: on the caller's own threads, or for an administrator on their tenant's. */
        get: operations["listFeedback"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/handovers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the threads that are handed over to one of the caller's roles, beginning with the one that has waited longest. */
        get: operations["listHandovers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/interrupts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List every interrupt that the caller may answer. Pages count threads, longest waiting first. */
        get: operations["listInterrupts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/jobs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the jobs that are not done, oldest first, and then the schedules. */
        get: operations["listJobs"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/jobs/{job_id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Try a failed job again now. */
        post: operations["retryJob"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/me": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Say who the credential belongs to. */
        get: operations["readCaller"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/problems": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List what is wrong with the app as it was last saved. Only `dev` tells, and only an administrator with no tenant. */
        get: operations["listProblems"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List what the caller has allowed with `always`. */
        get: operations["listRules"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/rules/{rule_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Remove one of the caller's rules, so that such calls are asked about again. */
        delete: operations["removeRule"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List runs, newest first: the caller's own, or for an administrator their tenant's. */
        get: operations["listRuns"];
        put?: never;
        /** Start a run. It is on disk when this answers. */
        post: operations["createRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a run. With `wait`, answer as soon as it is waiting or over, or else when the time is up. */
        get: operations["getRun"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run_id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Cancel a run, and answer once it is over. One that already is stays as it is. */
        post: operations["cancelRunById"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run_id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Let a failed run that is its thread's latest go on from its last stored step. */
        post: operations["retryRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the caller's schedules, or for an administrator their tenant's. */
        get: operations["listSchedules"];
        put?: never;
        /** Add a schedule, whose runs act as the caller. */
        post: operations["addSchedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules/{schedule_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Remove a schedule that was added. Its runs stay. */
        delete: operations["removeSchedule"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules/{schedule_id}/run": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Start a schedule's run now. Its next tick stays as it is. */
        post: operations["runSchedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/session": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Open a session for this request's bearer credential, and keep it in an HttpOnly cookie. */
        post: operations["signIn"];
        /** End the cookie's session, and remove the cookie. */
        delete: operations["signOut"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the caller's threads, or for an administrator their tenant's, most recently active first. */
        get: operations["listThreads"];
        put?: never;
        /** Create a thread. Nothing runs yet. */
        post: operations["createThread"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a thread. */
        get: operations["readThread"];
        put?: never;
        post?: never;
        /** Delete a thread and its descendants, aborting their runs. */
        delete: operations["deleteThread"];
        options?: never;
        head?: never;
        /** Replace a thread's tags, its title, or both. */
        patch: operations["updateThread"];
        trace?: never;
    };
    "/api/threads/{thread_id}/_case": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** For an administrator with no tenant: a case that does what this thread did. */
        get: operations["readCase"];
        put?: never;
        /** Under `dev`, write that case into the app's folder. */
        post: operations["saveCase"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/_fork": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Copy a thread up to the end of a message's turn, with its present files, values and state. */
        post: operations["forkThread"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/_handover": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Give a thread back to its agent. That starts no run. */
        delete: operations["endHandover"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/_state": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a thread's state. */
        get: operations["readState"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Replace the top-level keys that the body has, among those in the agent's `client_state`. Null deletes one. */
        patch: operations["updateState"];
        trace?: never;
    };
    "/api/threads/{thread_id}/_timeline": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a page of turns, each with a bar for every model call, tool call, step and wait. */
        get: operations["readTimeline"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/_usage": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the tokens that a thread and its latest runs have used. */
        get: operations["getUsage"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/fs/{path}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read one of the thread's files, such as an attachment. */
        get: operations["readFile"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/interrupts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a thread's pending interrupts. An approver with no other access sees those that are theirs. */
        get: operations["listThreadInterrupts"];
        put?: never;
        /** Answer a thread's interrupts. Its owner may also deny one that is for approvers. */
        post: operations["answerInterrupts"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a page of messages, oldest first. Those that still wait come last. */
        get: operations["listMessages"];
        put?: never;
        /** Send a message. It is on disk when this answers, and waits its turn if the thread is busy. */
        post: operations["sendMessage"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/messages/{message_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read one message. */
        get: operations["readMessage"];
        put?: never;
        post?: never;
        /** Delete a message, with the results of its calls and its attachments. */
        delete: operations["deleteMessage"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/messages/{message_id}/edit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Rewind to this user's message, replace its text, and answer it anew. */
        post: operations["editMessage"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/messages/{message_id}/feedback": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Rate an assistant message, in the place of any rating that it has. */
        put: operations["giveFeedback"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/messages/{message_id}/regenerate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Rewind to the user's message that opened this message's turn, and answer it anew. */
        post: operations["regenerateMessage"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/messages/{message_id}/request": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** For an administrator: what the provider was sent for this reply, without keys. */
        get: operations["getModelRequest"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/stop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop the run in flight, if there is one, and wait until it has settled. */
        post: operations["stopThread"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/threads/{thread_id}/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Open the thread's WebSocket. */
        get: operations["openStream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/usage": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Sum up the tokens and the cost of model calls: the caller's own, or for an administrator their tenant's. */
        get: operations["reportUsage"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/users/{user_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Erase a user's threads, memories, rules, sessions and schedules, revoke their keys, and take their id out of the ledger. */
        delete: operations["eraseUser"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        AddSchedule: {
            /**
             * @description Five fields, or six that begin with the seconds.
             * @example 0 7 * * *
             */
            cron: string;
            /** @description As for a run. */
            input?: unknown;
            /** @example /report#agent */
            route: string;
            /** @description Without this, each run gets a new thread. */
            thread_id?: string | null;
            /** @description An IANA name. The default is UTC. */
            timezone?: string | null;
        };
        AgentList: {
            agents: components["schemas"]["AgentListEntry"][];
        };
        AgentListEntry: {
            description: string | null;
            icon: string | null;
            id: string;
            name: string;
            primary: boolean;
            /** @description Only for a graph. An agent's is `/ID#agent`. */
            route?: string | null;
            /** @description No model is connected, and the answers come from a fixture. */
            scripted?: boolean;
            side_a_backing: string;
            side_b_backing: string;
            title: string;
        };
        /** @description An agent as a thread shows it. */
        AgentSummary: {
            description?: string | null;
            icon?: string | null;
            id: string;
            name: string;
            side_a_backing?: string | null;
            side_b_backing?: string | null;
            title: string;
        };
        Amount: {
            /** Format: double */
            cost: number;
        } | {
            /** Format: int64 */
            tokens: number;
        };
        AnswerShape: {
            /** @description Only on `/api`. They replace the call's arguments. */
            args?: Record<string, unknown> | null;
            interruptId: string;
            /** @description `once`, `always` or `deny`, or the answer to a question. */
            payload?: unknown;
            /** @description Only on `/api`. The model is told it on a denial. */
            reason?: string | null;
            status: string;
        };
        Answers: {
            resume: components["schemas"]["AnswerShape"][];
        };
        App: {
            /** @description Whether the requests behind replies are kept. */
            keep_requests: boolean;
            /** @description Whether any of those routes, or a subagent of theirs, has a memory. */
            memory: boolean;
            /** @description The most bytes that the body of a message may have, with its attachments in base64. */
            message_body: number;
            /** @description Those of `[server] protocols`. */
            protocols: string[];
            public_url: string | null;
            /** @description All that the caller's roles let them run. */
            routes: components["schemas"]["Route"][];
        };
        Attachment: {
            /** @description Base64. */
            data: string;
            /** Format: double */
            height?: number | null;
            mimeType: string;
            name: string;
            /** Format: double */
            width?: number | null;
        };
        AttachmentRef: {
            /** Format: double */
            height?: number | null;
            id: string;
            mimeType: string;
            name: string;
            path: string;
            /** Format: int64 */
            size: number;
            type: string;
            /** Format: double */
            width?: number | null;
        };
        /** @description Its times are in microseconds since the Unix epoch. */
        Bar: {
            decision?: components["schemas"]["Decision"] | null;
            /** Format: int32 */
            depth: number;
            /**
             * Format: int64
             * @description Null while it goes on.
             */
            ended_at: number | null;
            /** @description Why a model call has failed. */
            error?: string | null;
            /** @description The arguments that a call was made with, or a question. */
            input?: string | null;
            kind: components["schemas"]["BarKind"];
            /** @description Of the model's reply, or of the call's result. */
            message_id?: string | null;
            /** @description Of the model, the tool, the subagent or the step. Work in flight may have none yet. */
            name: string | null;
            /** @description The text of that reply or result. */
            output?: string | null;
            /** Format: int64 */
            started_at: number;
            status: components["schemas"]["BarStatus"];
            tool_call_id?: string | null;
            /**
             * Format: int64
             * @description When a sleep or the pause before a retry is due to end.
             */
            until?: number | null;
            usage?: components["schemas"]["Usage"] | null;
        };
        /** @enum {string} */
        BarKind: "model" | "retry" | "summary" | "tool" | "subagent" | "approval" | "question" | "step" | "sleep" | "children";
        /** @enum {string} */
        BarStatus: "running" | "waiting" | "completed" | "failed" | "cancelled" | "denied" | "unknown";
        /** @description As a listing and the event `budget.exceeded` show it. */
        Budget: {
            limit: components["schemas"]["Amount"];
            /** @description `app`, `tenant` or `user`. */
            per: string;
            /** @description `day` or `month`. */
            period: string;
            since: string;
            spent: components["schemas"]["Amount"];
            tenant?: string | null;
            until: string;
            user_id?: string | null;
        };
        BudgetsPage: {
            budgets: components["schemas"]["Budget"][];
            /** @description Null on the last page. */
            next_cursor?: string | null;
        };
        Case: {
            /** @description Where it belongs, relative to the app's folder. */
            file: string;
            /** @description What the thread has that a case cannot say. */
            left_out: string[];
            /** @description YAML. */
            text: string;
        };
        CreateThread: {
            agent_id: string;
            /** @description For users' code. No response or log shows the values. */
            env?: {
                [key: string]: string;
            };
            /** @description The values of the `[name]` segments in the agent's id. */
            params?: Record<string, unknown>;
            tags?: string[];
        };
        Decision: {
            /** @description The answer to a question. */
            answer?: unknown;
            args?: Record<string, unknown> | null;
            /**
             * Format: int64
             * @description Microseconds since the Unix epoch.
             */
            at: number;
            /** @description Null if the interrupt expired, or the conversation went on without an answer. */
            by: string | null;
            /** @description `once`, `always` or `deny`, or `answered` for a question that got its answer. */
            decision: components["schemas"]["DecisionKind"];
            interruptId: string;
            reason?: string | null;
        };
        /** @enum {string} */
        DecisionKind: "once" | "always" | "deny" | "answered";
        DecisionsPage: {
            decisions: components["schemas"]["RecordedDecision"][];
            /** @description Null on the last page. */
            next_cursor?: string | null;
        };
        DefinedTool: {
            approval: components["schemas"]["ToolApproval"] | null;
            description: string;
            name: string;
            parameters: Record<string, unknown>;
        };
        Definition: components["schemas"]["Route"] & {
            /** @description Relative to the app's folder. */
            file: string;
            /** @description In the order in which they are tried. */
            models: string[];
            /** @description The JSON Schema that its answers must fit. */
            output: Record<string, unknown> | null;
            /** @description As it is written. Null unless it calls a model itself. */
            prompt: string | null;
            roles: string[];
            /** @description Their routes. */
            subagents: string[];
            tools: components["schemas"]["DefinedTool"][];
        };
        DeliveredEvent: {
            id: string;
            type: string;
        };
        Edit: {
            content: string;
        };
        ErrorBody: {
            error: {
                code: string;
                message: string;
            };
        };
        /** @description As its message shows it. */
        Feedback: {
            comment?: string | null;
            /**
             * Format: int32
             * @description 1 or -1.
             */
            score: number;
        };
        FeedbackPage: {
            feedback: components["schemas"]["ListedFeedback"][];
            /** @description Null on the last page. */
            next_cursor?: string | null;
        };
        /** @enum {string} */
        FinishReason: "stop" | "length" | "content_filter" | "cancelled" | "error";
        Fork: {
            /** @description The copy ends with this message's turn. Without it, all is copied. */
            message_id?: string | null;
        };
        Forked: {
            threadId: string;
        };
        /** @description A text frame of the stream. */
        Frame: {
            status: components["schemas"]["ThreadStatus"];
            /** @enum {string} */
            type: "thread_status";
        } | {
            data: components["schemas"]["Message"];
            /** Format: int32 */
            depth: number;
            message_id: string;
            /** @enum {string} */
            type: "message_data";
        } | {
            message_id: string;
            /** @enum {string} */
            type: "message_deleted";
        } | {
            chunk: string;
            /** Format: int32 */
            depth: number;
            message_id: string;
            /** @enum {string} */
            type: "message_chunk";
        } | {
            chunk: string;
            /** Format: int32 */
            depth: number;
            message_id: string;
            /** @enum {string} */
            type: "reasoning_chunk";
        } | {
            data: unknown;
            eventType: string;
            /**
             * Format: int64
             * @description Milliseconds since the Unix epoch.
             */
            timestamp: number;
            /** @enum {string} */
            type: "event";
        };
        Handover: {
            reason: string;
            roles: string[];
            since: string;
        };
        HandoversPage: {
            /** @description Null on the last page. */
            next_cursor?: string | null;
            threads: components["schemas"]["ThreadListEntry"][];
        };
        Interrupt: {
            allowAlways?: boolean | null;
            by?: string[];
            callId?: string | null;
            expiresAt?: string | null;
            interruptId: string;
            message?: string | null;
            /** @description The rule that `always` saves would not cover this very call, so the same call would ask again. */
            patternFallsShort?: boolean;
            step?: components["schemas"]["Shown"] | null;
            threadId?: string | null;
            toolCallId: string;
            type: string;
        } & ({
            detail: {
                question: string;
                /** @description Without it, the answer is text. */
                schema?: Record<string, unknown> | null;
                /** @description What a graph has given to `interrupt`. */
                value?: unknown;
            };
            /** @enum {string} */
            kind: "question";
        } | {
            detail: {
                command: string;
                suggestedPattern?: string | null;
            };
            /** @enum {string} */
            kind: "command";
        } | {
            detail: {
                operation: string;
                path: string;
                suggestedPattern?: string | null;
            };
            /** @enum {string} */
            kind: "path";
        } | {
            detail: {
                argsPreview: string;
                suggestedPattern?: string | null;
                toolName: string;
            };
            /** @enum {string} */
            kind: "tool";
        } | {
            detail: {
                inputPreview: string;
                parentRouteId: string;
                subagentName: string;
                subagentRouteId: string;
                suggestedPattern?: string | null;
            };
            /** @enum {string} */
            kind: "subagent";
        } | {
            detail: {
                identity: string;
                namespace: string;
                newContent: string;
                oldContent: string;
                oldId: string;
                suggestedPattern?: string | null;
            };
            /** @enum {string} */
            kind: "memory";
        });
        Interrupts: {
            hasMore?: boolean | null;
            interrupts: components["schemas"]["ListedInterrupt"][];
        };
        Job: {
            /** Format: int32 */
            attempts: number;
            created_at: string;
            error?: string | null;
            event?: components["schemas"]["DeliveredEvent"] | null;
            id: string;
            /** @description `delivery`, `schedule`, `effect`, `deletion`, `erasure`, `cancellation` or `title`. */
            kind: string;
            /** @description When it is started next. Null while it runs, and once it has been given up. */
            next_at?: string | null;
            /** @description `pending`, `running`, or `failed` if its latest attempt failed. */
            status: string;
            /** @description A webhook's origin, a hook's file, a schedule's route, an effect's tool, or what is being deleted, cancelled or named. */
            target: string;
            tenant?: string | null;
            thread_id?: string | null;
            user_id?: string | null;
        };
        JobsPage: {
            jobs: components["schemas"]["Job"][];
            /** @description Null on the last page. */
            next_cursor?: string | null;
        };
        /** @description As a listing and the event `feedback.given` show it. */
        ListedFeedback: {
            agent_id?: string | null;
            /** @description Who gave it. */
            by: string;
            comment?: string | null;
            created_at: string;
            message_id: string;
            /** Format: int32 */
            score: number;
            tenant?: string | null;
            thread_id: string;
            /** @description The owner of the thread. */
            user_id: string;
        };
        ListedInterrupt: components["schemas"]["Pending"] & {
            agent_id?: string | null;
            /** @description The call's whole arguments. A thread's own list leaves them out where `detail` has them all. */
            args?: Record<string, unknown> | null;
            /** @description Only in the inbox. */
            asked_at?: string | null;
            /** @description The turn so far, and what the owner has queued since. Only in the inbox, where the rule has `share`. */
            messages?: components["schemas"]["SharedMessage"][] | null;
            tenant?: string | null;
            threadId?: string | null;
            user_id?: string | null;
        };
        Me: {
            admin: boolean;
            id: string;
            roles: string[];
            tenant?: string | null;
        };
        /** @description Every field of the specification is always there. Those after `metadata` are additions, left out when empty. */
        Message: components["schemas"]["Subagent"] & {
            attachments: components["schemas"]["AttachmentRef"][] | null;
            /** @description The user who sent it. */
            author?: string | null;
            content: string | null;
            /**
             * Format: int64
             * @description Microseconds since the Unix epoch.
             */
            created_at: number;
            decisions?: components["schemas"]["Decision"][];
            /** Format: int32 */
            depth: number;
            feedback?: components["schemas"]["Feedback"] | null;
            finish_reason?: components["schemas"]["FinishReason"] | null;
            id: string;
            metadata: Record<string, unknown>;
            model?: string | null;
            name: string | null;
            /** @description The value in its text, if that has been checked against a schema. */
            output?: unknown;
            /** @description The `task` call that a message below depth 0 works for. */
            parent_call_id?: string | null;
            parent_id: string | null;
            prompt: string | null;
            reasoning_content: string | null;
            reasoning_details: string | null;
            role: components["schemas"]["MessageRole"];
            silent: boolean;
            /**
             * Format: int64
             * @description When the model was asked, or the tool started.
             */
            started_at?: number | null;
            status: components["schemas"]["MessageStatus"];
            step?: components["schemas"]["Step"] | null;
            tool_call_id: string | null;
            /** @description JSON text of an array of `{id, type, function: {name, arguments}}`. */
            tool_calls: string | null;
            tool_status: string | null;
            usage?: components["schemas"]["Usage"] | null;
        };
        MessageQueued: {
            messageId: string;
            status: string;
        };
        /** @enum {string} */
        MessageRole: "system" | "user" | "assistant" | "tool";
        /** @enum {string} */
        MessageStatus: "pending" | "completed" | "failed";
        MessagesPage: {
            hasMore: boolean;
            messages: components["schemas"]["Message"][];
            total: number;
        };
        ModelRequest: {
            /** @description The body, in the provider's own format. */
            request: Record<string, unknown>;
        };
        NewRun: {
            /** @description `reject` (the default), `enqueue` or `interrupt`. */
            if_busy?: string | null;
            /** @description Usually `{messages: [{role, content}]}`, and any JSON for a workflow. */
            input?: unknown;
            metadata?: Record<string, unknown> | null;
            /** @description A JSON Schema that the run's output must fit. */
            output_schema?: Record<string, unknown> | null;
            /** @example /support#agent */
            route: string;
            /** @description The thread is made if there is none such. Without this, the run gets a new thread. */
            thread_id?: string | null;
        };
        /** @description An interrupt as a list of those that are pending shows it. */
        Pending: {
            interruptId: string;
            resumeKey: string;
            value: components["schemas"]["Interrupt"];
        };
        Problem: {
            column?: number | null;
            file: string;
            help?: string | null;
            line?: number | null;
            message: string;
            severity: string;
        };
        Problems: {
            problems: components["schemas"]["Problem"][];
            /** @description Whether the server reloads the app on save. */
            watching: boolean;
        };
        Rating: {
            comment?: string | null;
            /**
             * Format: int32
             * @description 1 or -1.
             */
            score: number;
        };
        /** @description `detail`, `args`, `edited_args`, `answer` and a user's `reason` go with the thread, unless approvers were asked. */
        RecordedDecision: {
            agent_id?: string | null;
            answer?: unknown;
            args?: Record<string, unknown> | null;
            at: string;
            /** @description Null if nobody answered, and `reason` then says why. */
            by?: string | null;
            /** @description `once`, `always` or `deny`, or `answered` for a question that got its answer. */
            decision: string;
            detail?: Record<string, unknown> | null;
            edited_args?: Record<string, unknown> | null;
            interruptId: string;
            kind: string;
            /** @description What came of the call: `completed`, `failed`, `unknown`, `cancelled` or `denied`. Null until it has a result. */
            outcome?: string | null;
            reason?: string | null;
            /** @description The roles that were asked. With none, the owner was. */
            roles: string[];
            run_id?: string | null;
            tenant?: string | null;
            thread_id: string;
            tool?: string | null;
            tool_call_id: string;
            /** @description The owner of the thread. */
            user_id: string;
            /** @description The owner took back what was for approvers. */
            withdrawn: boolean;
        };
        Resumed: {
            status: string;
        };
        Route: {
            /** @description Whether it takes messages. */
            chats: boolean;
            description: string | null;
            id: string;
            /** @description `agent`, `workflow`, `graph` or `chain`. */
            kind: string;
            /** @description The names in brackets in its id. */
            params: string[];
            /** @example /support#agent */
            route: string;
            title: string;
        };
        Rule: {
            id: string;
            /** @description As under `[permissions]`: `tool`, `subagent`, `bash`, `readFile`, `writeFile`, `listDir` or `memory`. */
            key: string;
            pattern: string;
        };
        RulesPage: {
            /** @description Null on the last page. */
            next_cursor?: string | null;
            rules: components["schemas"]["Rule"][];
        };
        Run: {
            /**
             * Format: int32
             * @description 1, and one more after each retry.
             */
            attempt: number;
            /**
             * Format: double
             * @description Of its model calls that had a price. Null if none had.
             */
            cost: number | null;
            created_at: string;
            ended_at: string | null;
            error: components["schemas"]["RunError"] | null;
            id: string;
            /** @description Those that a waiting run has pending. */
            interrupts: components["schemas"]["ListedInterrupt"][];
            metadata: Record<string, unknown>;
            /** @description What a completed run's workflow returned, the checked value under a schema, or else its answer's text. */
            output: unknown;
            route: string;
            started_at: string | null;
            /** @enum {string} */
            status: "queued" | "running" | "sleeping" | "waiting" | "completed" | "failed" | "cancelled";
            /** @description That owner's tenant, if they have one. */
            tenant?: string | null;
            thread_id: string;
            usage: components["schemas"]["Usage"];
            /** @description The owner of its thread. */
            user_id: string;
        };
        RunError: {
            code: string;
            message: string;
        };
        RunUsage: {
            run_id: string;
            /**
             * Format: int64
             * @description Microseconds since the Unix epoch.
             */
            started_at: number;
            usage: components["schemas"]["Usage"];
        };
        RunsPage: {
            /** @description Null on the last page. */
            next_cursor?: string | null;
            runs: components["schemas"]["Run"][];
        };
        Schedule: {
            created_at: string;
            cron: string;
            /** @description Why the latest tick could not start a run. */
            error?: string | null;
            id: string;
            input?: unknown;
            last_run_id?: string | null;
            next_at: string;
            route: string;
            /** @description `app` if it is in the front matter, and `api` if it was added. */
            source: string;
            tenant?: string | null;
            thread_id?: string | null;
            timezone: string;
            /** @description Whom its runs act as. */
            user_id: string;
        };
        ScheduleRemoved: {
            success: boolean;
        };
        SchedulesPage: {
            /** @description Null on the last page. */
            next_cursor?: string | null;
            schedules: components["schemas"]["Schedule"][];
        };
        SendMessage: {
            attachments?: components["schemas"]["Attachment"][] | null;
            content?: string | null;
            /** @enum {string} */
            role: "user" | "assistant" | "system";
        };
        /** @description What an approver may read of a message. */
        SharedMessage: {
            author?: string | null;
            content: string;
            created_at: string;
            id: string;
            role: string;
        };
        /** @description A step's icon and label. */
        Shown: {
            icon?: string | null;
            label?: string | null;
        };
        /** @description How a tool call went, more finely than `tool_status` says. */
        Step: {
            icon?: string | null;
            label?: string | null;
            status: components["schemas"]["StepStatus"];
            todos?: components["schemas"]["Todo"][] | null;
        };
        /** @enum {string} */
        StepStatus: "completed" | "failed" | "unknown" | "cancelled" | "denied";
        Stopped: {
            status: string;
        };
        StreamTicket: {
            /**
             * Format: int64
             * @description Seconds.
             */
            expires_in: number;
            ticket: string;
        };
        StreamTicketRequest: {
            /** @description The path of the WebSocket's URL, with or without a proxy's prefix. */
            pathname: string;
        };
        Subagent: {
            subagent_blocking?: boolean | null;
            subagent_description?: string | null;
            subagent_id?: string | null;
            subagent_name?: string | null;
            subagent_relationship?: string | null;
            subagent_spawn_group_id?: string | null;
            subagent_status?: string | null;
            subagent_thread_name?: string | null;
            subagent_title?: string | null;
        };
        Success: {
            success: boolean;
        };
        /** @enum {string} */
        ThreadActivity: "idle" | "running" | "failed";
        ThreadCreated: {
            agent_id: string;
            threadId: string;
        };
        ThreadDeleted: {
            deletedCount: number;
            deletedThreadIds: string[];
            success: boolean;
            threadId: string;
        };
        ThreadFacts: {
            agent_id: string;
            /**
             * Format: int64
             * @description Seconds since the Unix epoch, like the other times of a thread.
             */
            created_at: number;
            /** @description The thread that it began as a copy of. */
            forked_from?: string | null;
            handover: components["schemas"]["Handover"] | null;
            id: string;
            parent: string | null;
            tags: string[];
            /** @description The owner's, if they have one. */
            tenant?: string | null;
            /**
             * Format: int64
             * @description Microseconds since the Unix epoch.
             */
            terminated: number | null;
            title: string | null;
            user_id: string;
        };
        ThreadList: {
            hasMore: boolean;
            threads: components["schemas"]["ThreadListEntry"][];
            total: number;
        };
        ThreadListEntry: components["schemas"]["ThreadFacts"] & {
            agent: components["schemas"]["AgentSummary"];
            first_message_preview: string | null;
            /** Format: int64 */
            last_activity_at: number;
            /** Format: int64 */
            last_message_at: number | null;
            last_message_preview: string | null;
            /** @description How many interrupts wait for an answer. */
            pending_interrupts: number;
            /** @description Plain text around a match. Only in a search. */
            snippet?: string | null;
            status: components["schemas"]["ThreadActivity"];
            status_reason: string | null;
        };
        ThreadRead: {
            agent: components["schemas"]["AgentSummary"] | null;
            status: components["schemas"]["ThreadStatus"];
            thread: components["schemas"]["ThreadFacts"];
            usage: components["schemas"]["Usage"];
        };
        ThreadState: {
            state: Record<string, unknown>;
        };
        ThreadStatus: {
            /** @description What went wrong, where something did. */
            error?: string | null;
            reason: string | null;
            /**
             * Format: int64
             * @description Microseconds since the Unix epoch; 0 before the first run.
             */
            since: number;
            state: components["schemas"]["ThreadActivity"];
        };
        ThreadUsage: {
            /** @description Oldest first. A run that parked and was resumed is listed once. */
            runs: components["schemas"]["RunUsage"][];
            /** @description Of the whole thread, with its subagents and child threads. */
            total: components["schemas"]["Usage"];
            /** @description Whether earlier runs are left out. */
            truncated: boolean;
        };
        TimedTurn: {
            /** @description In order of their starts, with each subagent's followed by those that it holds. */
            bars: components["schemas"]["Bar"][];
            id: string;
            /** @description The background subagent whose report opened it. */
            report_of?: string | null;
            /** @description The beginning of the message that opened it, or the names of its files. */
            title: string | null;
        };
        Timeline: {
            /** @description Null on the last page. */
            next_cursor?: string | null;
            /**
             * Format: int64
             * @description The server's time, in microseconds since the Unix epoch.
             */
            now: number;
            /** @description Newest first, without those in which nothing took time. */
            turns: components["schemas"]["TimedTurn"][];
        };
        Todo: {
            content: string;
            status: components["schemas"]["TodoStatus"];
        };
        /** @enum {string} */
        TodoStatus: "pending" | "in_progress" | "completed";
        ToolApproval: {
            /** @description With none, the thread's owner is asked. */
            by: string[];
            /** @description Only some calls need it. */
            conditional: boolean;
        };
        /** @description It needs one of these, and leaves the other as it is. */
        UpdateThread: {
            tags?: string[] | null;
            /** @description Null or a blank one removes the title. */
            title?: string | null;
        };
        /** @description `input_tokens` includes the cached ones, and `output_tokens` the reasoning. */
        Usage: {
            /** Format: int64 */
            cache_read_tokens: number;
            /** Format: int64 */
            cache_write_tokens: number;
            /** Format: int64 */
            input_tokens: number;
            /** Format: int64 */
            output_tokens: number;
            /** Format: int64 */
            reasoning_tokens: number;
            /** Format: int64 */
            total_tokens: number;
        };
        UsageGroup: components["schemas"]["UsageKeys"] & components["schemas"]["Usage"] & {
            /**
             * Format: double
             * @description Of the calls that had a price. Null if none had.
             */
            cost?: number | null;
            /**
             * Format: int64
             * @description How many of `total_tokens` are estimates, since the provider gave no counts.
             */
            estimated_tokens: number;
        };
        /** @description A group has those of these that its report is grouped by. */
        UsageKeys: {
            agent?: string | null;
            day?: string | null;
            model?: string | null;
            tenant?: string | null;
            user?: string | null;
        };
        UsageReport: {
            groups: components["schemas"]["UsageGroup"][];
            /** @description Null on the last page. */
            next_cursor?: string | null;
        };
        UserErased: {
            deleted_threads: number;
            /** @description The ids of the threads that stay, because the app refuses their deletion or that of a descendant. */
            kept: string[];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    listAgents: {
        parameters: {
            query?: {
                primary?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AgentList"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readApp: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["App"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readDefinition: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Its key, URL-encoded */
                route: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Definition"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    issueTicket: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["StreamTicketRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StreamTicket"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listBudgets: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BudgetsPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listDecisions: {
        parameters: {
            query?: {
                thread_id?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DecisionsPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listFeedback: {
        parameters: {
            query?: {
                thread_id?: string;
                agent_id?: string;
                /** @description 1 or -1 */
                score?: number;
                user_id?: string;
                tenant?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedbackPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listHandovers: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HandoversPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listInterrupts: {
        parameters: {
            query?: {
                limit?: number;
                offset?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Interrupts"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listJobs: {
        parameters: {
            query?: {
                /** @description pending, running or failed */
                status?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobsPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    retryJob: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                job_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Job"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readCaller: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Me"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listProblems: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Problems"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listRules: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RulesPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    removeRule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                rule_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Success"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listRuns: {
        parameters: {
            query?: {
                thread_id?: string;
                route?: string;
                status?: string;
                /** @description Only those on the child threads of this thread */
                parent?: string;
                user_id?: string;
                tenant?: string;
                /** @description Created at this ISO 8601 time or later */
                since?: string;
                /** @description Created before this ISO 8601 time */
                until?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunsPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    createRun: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string | null;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewRun"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    getRun: {
        parameters: {
            query?: {
                /** @description Seconds, up to 3600 */
                wait?: number;
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    cancelRunById: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    retryRun: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listSchedules: {
        parameters: {
            query?: {
                user_id?: string;
                tenant?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SchedulesPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    addSchedule: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AddSchedule"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    removeSchedule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                schedule_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleRemoved"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    runSchedule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                schedule_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    signIn: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    signOut: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listThreads: {
        parameters: {
            query?: {
                limit?: number;
                offset?: number;
                agent_id?: string;
                /** @description idle, running, awaiting or failed */
                status?: string;
                tag?: string;
                parent?: string;
                user_id?: string;
                tenant?: string;
                /** @description Last active before this ISO 8601 time */
                before?: string;
                /** @description Part of the id, the title, a tag, the first message or the latest */
                q?: string;
                /** @description Words that must all be in the title or the visible messages */
                search?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadList"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    createThread: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["CreateThread"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadCreated"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readThread: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadRead"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    deleteThread: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadDeleted"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    updateThread: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["UpdateThread"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadFacts"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readCase: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Case"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    saveCase: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Case"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    forkThread: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Fork"] | null;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Forked"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    endHandover: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Success"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readState: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadState"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    updateState: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": Record<string, unknown>;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadState"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readTimeline: {
        parameters: {
            query?: {
                /** @description Only the turns of this run */
                run_id?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Timeline"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    getUsage: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadUsage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readFile: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                path: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The file's bytes */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "*/*": unknown;
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listThreadInterrupts: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Interrupts"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    answerInterrupts: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Answers"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Resumed"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    listMessages: {
        parameters: {
            query?: {
                limit?: number;
                offset?: number;
                /** @description desc selects from the newest, and asc from the oldest */
                order?: string;
                includeSilent?: boolean;
                depth?: number;
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MessagesPage"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    sendMessage: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string | null;
            };
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SendMessage"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MessageQueued"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    readMessage: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                message_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Message"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    deleteMessage: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                message_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Success"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    editMessage: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                message_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Edit"];
            };
        };
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    giveFeedback: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                message_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Rating"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Message"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    regenerateMessage: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                message_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    getModelRequest: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
                message_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ModelRequest"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    stopThread: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stopped"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    openStream: {
        parameters: {
            query?: {
                ticket?: string;
                depth?: number;
                includeSilent?: boolean;
                reasoning?: string;
                /** @description Also send what there is so far of replies being written */
                catchUp?: boolean;
            };
            header?: never;
            path: {
                thread_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The stream, whose frames are these */
            101: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Frame"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    reportUsage: {
        parameters: {
            query?: {
                /** @description Any of tenant, user, agent, model and day, with commas */
                group_by?: string;
                /** @description At this ISO 8601 time or later */
                since?: string;
                /** @description Before this ISO 8601 time */
                until?: string;
                user_id?: string;
                tenant?: string;
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UsageReport"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
    eraseUser: {
        parameters: {
            query?: {
                /** @description The user's tenant. The default is the caller's own */
                tenant?: string;
            };
            header?: never;
            path: {
                user_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UserErased"];
                };
            };
            /** @description A refusal or a failure */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ErrorBody"];
                };
            };
        };
    };
}
