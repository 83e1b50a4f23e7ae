//! Asks a graph for what only its code can tell: its states, its shape, and what an update does.

use everthread_core::{
    graph::{self, GivenOptions, GraphOptions, Log, view},
    history::History,
    id::{RouteKey, Seq},
    json::Object,
    message::Lane,
    thread::Thread,
};
use everthread_workers::{CallError, Said};
use serde_json::Value;

use super::{
    Engine,
    handle::{ForActivity, ForUpdate, ThreadHandle},
};
use crate::{
    access::Caller,
    catalog::Catalog,
    error::{Error, Result, retry_on_conflict},
    graph::{Action, Op, Recorder, Reflection, Task, read_log},
};

/// What a graph has answered, and what it has written meanwhile. None of that is stored yet.
struct Consulted {
    answer: Result<Value, CallError>,
    recorder: Recorder,
    reflection: Option<Reflection>,
}

impl Engine {
    /// For an action that needs no thread.
    pub async fn ask_graph(&self, caller: &Caller, route: &RouteKey, action: Action) -> Result<Value> {
        let (context, catalog) = (self.requester_of_root(caller, route).await?.context, self.catalog());
        let options = &GraphOptions::default();
        let task =
            Task { agent: catalog.root(route)?, thread: None, run: None, user: caller, context: &context, options };
        self.consult(&catalog, task, action, &History::default())
            .await?
            .answer
            .map_err(|error| Error::Code(error.to_string()))
    }

    async fn consult(
        &self,
        catalog: &Catalog,
        task: Task<'_, '_>,
        action: Action,
        history: &History,
    ) -> Result<Consulted> {
        let (mut recorder, mut reflection) = (Recorder::new(&self.replica, task.user.account(), history).await?, None);
        let serving = async {
            let mut call = task.begin(catalog, action).await.map_err(|error| Error::Code(error.to_string()))?;
            loop {
                let (ask, asker) = match call.next().await {
                    Said::Ask(ask, asker) => (ask, asker),
                    Said::End(answer) => return Ok::<_, Error>(answer.map(view)),
                };
                let reply = match ask.and_then(Op::read).map_err(Error::BadArguments)? {
                    Op::Request(request) => recorder.serve(request).await?,
                    Op::Part(part) if part.mode == graph::Part::VALUES && part.ns.is_empty() => {
                        reflection = Some(recorder.take_values(part.data, None).0);
                        continue;
                    }
                    _ => Err("this needs a run".into()),
                };
                asker.into_iter().zip([reply]).for_each(|(asker, reply)| call.reply(asker, reply));
            }
        };
        let limit = catalog.limits().tool_call;
        let late = |_| Error::Code(format!("The graph gave no answer within {limit:?} (limits.tool_call)"));
        let answer = tokio::time::timeout(limit, serving).await.map_err(late)??;
        Ok(Consulted { answer, recorder, reflection })
    }
}

impl<For> ThreadHandle<For> {
    /// The graph gets the config of the thread's last run, since a function that makes it may depend on that.
    async fn consult(&self, checkpoint: Object, action: Action) -> Result<Consulted> {
        let (Self { engine, thread, .. }, catalog) = (self, self.engine.catalog());
        let agent = catalog.agent(thread.route.as_ref().ok_or(Error::RouteUnknown)?)?;
        self.take_turn_if_large().await;
        let history = engine.replica.read_history(thread, Seq::default()).await?;
        let given: GivenOptions = engine.store().threads().item(thread, "").await?.unwrap_or_default();
        let options = &GraphOptions { checkpoint, ..given.options };
        let task =
            Task { agent, thread: Some(&thread.id), run: None, user: &thread.owner, context: &thread.context, options };
        engine.consult(&catalog, task, action, &history).await
    }
}

impl ThreadHandle<ForActivity> {
    /// For an action that only reads. `checkpoint` has the keys of `configurable` that name one.
    pub async fn ask_graph(&self, checkpoint: Object, action: Action) -> Result<Value> {
        self.consult(checkpoint, action).await?.answer.map_err(|error| Error::Code(error.to_string()))
    }

    /// The state that its graph has shown last, or when its history ended at `until`.
    pub async fn graph_values(&self, until: Option<Seq>) -> Result<Option<Value>> {
        self.take_turn_if_large().await;
        self.engine.replica.graph_values(&self.thread, until.unwrap_or(Seq::QUEUE)).await
    }

    pub async fn graph_log(&self) -> Result<Log> {
        read_log(self.history().await?).await
    }
}

impl ThreadHandle<ForUpdate> {
    /// Updates the graph's state in one commit, and returns the checkpoint that this makes.
    pub async fn update_graph(&self, checkpoint: Object, values: Value, as_node: Option<String>) -> Result<Value> {
        self.engine.check_current_route(&self.caller, &self.thread).await?;
        refuse_if_running(&self.thread)?;
        let named = checkpoint.get("checkpoint_id").and_then(Value::as_str).map(str::to_owned);
        let Consulted { answer, recorder, reflection } =
            &self.consult(checkpoint, Action::Update { values, as_node }).await?;
        // LangGraph takes an unknown checkpoint for an empty state.
        if let Some(id) = named.filter(|id| !recorder.log.has_checkpoint(id)) {
            return Err(Error::BadArguments(format!("The thread has no checkpoint {id}")));
        }
        let answer = answer.as_ref().map_err(|error| match error {
            CallError::Threw(mistake) => Error::BadArguments(mistake.clone()),
            other => Error::Code(other.to_string()),
        })?;
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            tx.refuse_if_closed()?;
            refuse_if_running(&tx.thread)?;
            if tx.thread.last_seq != self.thread.last_seq {
                return Err(Error::Overtaken);
            }
            let history = tx.whole_history().await?;
            let new = reflection.iter().flat_map(|reflection| reflection.apply(&mut tx, &history));
            Vec::from_iter(new).into_iter().for_each(|message| _ = tx.say(&Lane::ROOT, message));
            recorder.write(&mut tx, &history)?;
            // A graph that has nothing left to do asks nothing any more.
            if tx.thread.is_parked() && answer["next"].as_array().is_some_and(Vec::is_empty) {
                tx.cancel_idle_run().await?;
                tx.take_up_queue().await?;
            }
            tx.commit().await
        })
        .await?;
        Ok(answer["checkpoint"].clone())
    }
}

fn refuse_if_running(thread: &Thread) -> Result<()> {
    if thread.segment().is_some() { Err(Error::RunInFlight) } else { Ok(()) }
}
