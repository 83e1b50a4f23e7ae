//! One model call: builds the request, and streams the reply to viewers.

use std::sync::Arc;

use everthread_app::PromptVars;
use everthread_core::{CallId, Cause, Delta, Failure, History, Lane, Message, Micros, Reply, Role, Writing};
use everthread_models::{ErrorKind, Request, Sink};

use super::Runner;
use crate::{Agent, tools::user_value};

impl Runner {
    pub(super) async fn ask_model(
        &self,
        agent: &Agent,
        lane: &Lane,
        speaker: Role,
        history: History,
        memories: Option<&str>,
    ) -> Result<Message, Failure> {
        let definition = &agent.definition;
        let started_at = Micros::now();
        let mut system = self.system_prompt(agent, speaker, started_at)?;
        system.extend(memories.into_iter().flat_map(|memories| ["\n\n", memories]));
        let messages = history.conversation(lane, speaker, self.catalog.limits().tool_result_chars);
        let id = history.next_reply_id(&self.run.id, lane);
        drop(history);

        let first = &definition.models[0];
        let (provider, model) = (first.provider.name.clone(), first.name.clone());
        let writing =
            Arc::new(Writing { id: id.clone(), role: speaker, lane: lane.clone(), started_at, provider, model });
        let mut stream = Stream { runner: self, writing, spoke: false };
        let mut ask = async |inline| {
            let messages = self.with_attachments(&messages, inline).await;
            let request = Request {
                system: &system,
                messages: &messages,
                tools: agent.tools.specs(),
                sampling: definition.sampling,
            };
            (agent.model.generate(&request, &mut stream).await, stream.spoke)
        };
        let completion = match ask(true).await {
            (Err(error), false)
                if error.kind == ErrorKind::BadRequest
                    && messages.iter().any(|message| !message.attachments.is_empty()) =>
            {
                tracing::warn!(%error, "asking again with the attachments only named");
                ask(false).await.0
            }
            (completion, _) => completion,
        };
        let completion = completion.map_err(|error| Failure { cause: Cause::Model, message: error.to_string() })?;

        let reply = Reply {
            provider: completion.provider,
            model: completion.model,
            started_at,
            finish: completion.finish,
            usage: completion.usage,
        };
        Ok(Message { id, reply: Some(reply), ..Message::new(speaker, completion.parts) })
    }

    fn system_prompt(&self, agent: &Agent, speaker: Role, now: Micros) -> Result<String, Failure> {
        let vars = PromptVars {
            user: &user_value(&self.thread.owner),
            today: &now.date(),
            params: &self.thread.params,
            context: &self.thread.context,
        };
        let side_b = agent.definition.side_b_prompt.as_ref().filter(|_| speaker == Role::User);
        side_b
            .unwrap_or(&agent.definition.prompt)
            .render(&vars)
            .map_err(|error| Failure { cause: Cause::Other, message: error.to_string() })
    }
}

struct Stream<'a> {
    runner: &'a Runner,
    writing: Arc<Writing>,
    /// Viewers have seen some of the reply, so it must not be asked for again.
    spoke: bool,
}

impl Sink for Stream<'_> {
    fn delta(&mut self, delta: Delta) {
        self.spoke = true;
        self.runner.cell.live.lock().stream(&self.runner.fence, &self.writing, delta);
    }

    fn call_id(&mut self, proposed: &str) -> CallId {
        let mut taken = self.runner.call_ids.lock();
        let usable = !proposed.trim().is_empty() && !taken.contains(proposed);
        let id = if usable { proposed.into() } else { CallId::generate() };
        taken.insert(id.clone());
        id
    }
}
