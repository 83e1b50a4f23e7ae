//! One tool call: follows its run across parks, moves and crashes, in the same way for both generations.

use std::{collections::VecDeque, time::Duration};

use everthread_core::{
    activity::{Activity, Ending, MessageSource, RunEnd},
    event::{Detached, Event},
    id::{RouteKey, RunId},
    interrupt::Answer,
    run::{Outcome, RunStatus},
};
use everthread_engine::{Accepted, Caller, Engine, Error, Input, Keep, Playback, Span, Submission, Viewer};
use rmcp::model::CallToolResult;
use tokio::time::{Instant, timeout_at};

use super::{
    form::Form,
    progress,
    result::{Address, Said},
};
use crate::{http::Fault, wire::chat};

pub(super) struct Call {
    engine: Engine,
    caller: Caller,
    pub(super) address: Address,
    route: RouteKey,
    /// The call has sent nothing, so its end does not stop the run.
    only_watches: bool,
    phase: Phase,
    heard: Heard,
    heartbeat: Duration,
    quiet_until: Instant,
}

/// What a call has to tell its client.
pub(super) enum Step {
    Progress(String),
    /// A heartbeat has passed with nothing to tell.
    Quiet,
    /// The run is parked, perhaps as it was when this was last told. `result` is for a client that fills in no form.
    Parked {
        forms: Vec<Form>,
        result: Box<CallToolResult>,
    },
    /// The run goes on, with these still unanswered.
    Running(Vec<Form>),
    Done(Box<CallToolResult>),
}

enum Phase {
    /// The run must be read to learn where it stands. The viewer, if any, has watched the thread since before that.
    Unknown(Option<Viewer>),
    Playing(Box<Playback>),
    Parked(Option<Viewer>),
}

/// What the activities so far come to.
#[derive(Default)]
struct Heard {
    progress: VecDeque<String>,
    said: Option<Said>,
    end: Option<Result<Outcome, Detached>>,
}

impl Call {
    /// For the run that a submission has started or continued.
    pub(super) async fn follow(engine: &Engine, caller: Caller, accepted: Accepted) -> Result<Self, Fault> {
        let (run, stream) = accepted.run.zip(accepted.stream).ok_or(Error::AccessDenied)?;
        let route = stream.route.clone();
        let playback = stream.play(&Span::Run(run.clone()), Keep::Nothing);
        let mut call = Self::new(engine, caller, Address { thread: accepted.thread, run }, route);
        call.play(playback).await;
        Ok(call)
    }

    /// For a run that the client names. It does not exist for a caller who may not read its thread.
    pub(super) async fn rejoin(engine: &Engine, mut caller: Caller, run: &RunId) -> Result<Self, Fault> {
        let found = engine.run(&caller, run).await?;
        caller.note_params(&found.thread.params);
        Ok(Self::new(engine, caller, Address { thread: found.thread.id, run: run.clone() }, found.record.route))
    }

    fn new(engine: &Engine, caller: Caller, address: Address, route: RouteKey) -> Self {
        let heartbeat = engine.catalog().config().server.heartbeat;
        Self {
            engine: engine.clone(),
            caller,
            address,
            route,
            only_watches: false,
            phase: Phase::Unknown(None),
            heard: Heard::default(),
            heartbeat,
            quiet_until: Instant::now() + heartbeat,
        }
    }

    /// Fails if the run is another tool's.
    pub(super) fn of_route(self, route: &RouteKey) -> Result<Self, Fault> {
        if self.route == *route { Ok(self) } else { Err(Fault::invalid("That run was made by another tool")) }
    }

    pub(super) fn only_watching(self) -> Self {
        Self { only_watches: true, ..self }
    }

    /// What the caller may answer now.
    pub(super) async fn forms(&self) -> Result<Vec<Form>, Error> {
        Ok(Form::all(&self.engine.run(&self.caller, &self.address.run).await?.interrupts, &self.caller))
    }

    pub(super) async fn answer(&self, answers: Vec<Answer>) -> Result<(), Error> {
        let input = Input { answers: Some(answers), ..Input::default() };
        let submission = Submission { input, ..Submission::default() };
        self.engine.submit(&self.caller, Some(&self.address.thread), submission).await.map(drop)
    }

    pub(super) async fn cancel(self) -> Result<(), Error> {
        if self.only_watches { Ok(()) } else { self.engine.cancel_run(&self.caller, &self.address.run).await.map(drop) }
    }

    /// Waits for the next step. There is none after [`Step::Done`] or an error.
    pub(super) async fn next(&mut self) -> Result<Step, Fault> {
        loop {
            if let Some(step) = self.advance().await? {
                self.quiet_until = Instant::now() + self.heartbeat;
                return Ok(step);
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Step>, Fault> {
        if let Some(message) = self.heard.progress.pop_front() {
            return Ok(Some(Step::Progress(message)));
        }
        match (self.heard.end.take(), &mut self.phase) {
            (Some(Ok(Outcome::Parked(_)) | Err(Detached::Moved | Detached::Overflow)), _) => {
                self.phase = Phase::Unknown(None);
            }
            (Some(Ok(outcome)), _) => return Ok(Some(self.conclude(&outcome).await)),
            (Some(Err(why)), _) => return Err(why.into()),
            (None, Phase::Unknown(_)) => return Box::pin(self.look()).await.map(Some),
            (None, Phase::Playing(playback)) => {
                let heard = &mut self.heard;
                let playing = async {
                    while heard.progress.is_empty() && heard.end.is_none() {
                        playback.step(&mut |activity| heard.note(activity)).await;
                    }
                };
                return Ok(timeout_at(self.quiet_until, playing).await.err().map(|_| Step::Quiet));
            }
            (None, Phase::Parked(None)) => {
                let thread = self.engine.thread_for_read(&self.caller, &self.address.thread).await?;
                self.phase = Phase::Unknown(Some(Box::pin(thread.watch()).await?.viewer));
            }
            (None, Phase::Parked(Some(viewer))) => match timeout_at(self.quiet_until, viewer.next()).await {
                Err(_) => return Ok(Some(Step::Quiet)),
                Ok(Err(why)) => self.heard.end = Some(Err(why)),
                Ok(Ok(events)) if events.iter().any(|event| matches!(event, Event::Status(_))) => {
                    self.phase = Phase::Unknown(self.phase.take_viewer());
                }
                Ok(Ok(_)) => {}
            },
        }
        Ok(None)
    }

    /// Reads where the run stands, and goes on from there.
    async fn look(&mut self) -> Result<Step, Fault> {
        let viewer = self.phase.take_viewer();
        let run = self.engine.run(&self.caller, &self.address.run).await?;
        let forms = Form::all(&run.interrupts, &self.caller);
        if run.record.status == RunStatus::Waiting && run.thread.is_parked() {
            self.phase = Phase::Parked(viewer);
            return Ok(Step::Parked { forms, result: self.address.waiting(&run.interrupts, &self.caller).into() });
        }
        // The playback takes the viewer's place among the caller's streams.
        drop((viewer, run));
        let span = Span::Run(self.address.run.clone());
        let played = self.engine.follow_span(&self.caller, &span, Keep::Nothing).await?;
        self.play(played.playback).await;
        Ok(Step::Running(forms))
    }

    /// Begins a playback. What has already happened in it is no longer progress.
    async fn play(&mut self, mut playback: Playback) {
        let mut heard = Heard::default();
        playback.catch_up(&mut |activity| heard.note(activity)).await;
        heard.progress.clear();
        (self.heard, self.phase) = (heard, Phase::Playing(playback.into()));
    }

    async fn conclude(&mut self, outcome: &Outcome) -> Step {
        let said = self.heard.said.take();
        let is_handed_over = said.is_none()
            && self
                .engine
                .thread_for_read(&self.caller, &self.address.thread)
                .await
                .is_ok_and(|thread| thread.head().handover.is_some());
        Step::Done(self.address.ended(outcome, said, is_handed_over).into())
    }
}

impl Phase {
    fn take_viewer(&mut self) -> Option<Viewer> {
        match self {
            Self::Unknown(viewer) | Self::Parked(viewer) => viewer.take(),
            Self::Playing(_) => None,
        }
    }
}

impl Heard {
    fn note(&mut self, activity: Activity<'_>) {
        match activity {
            Activity::MessageEnded(message) if chat::is_answer(message) => {
                if let MessageSource::Stored(_, stored) = message.source {
                    self.said = match (self.said.take(), Said::in_message(stored)) {
                        (Some(earlier), Some(later)) => Some(earlier.followed_by(later)),
                        (earlier, later) => later.or(earlier),
                    };
                }
            }
            Activity::RunEnded(RunEnd { ending: Ending::Settled { outcome, output, .. }, .. }) => {
                self.said = output.map(Said::by_workflow).or(self.said.take());
                self.end = Some(Ok(outcome.clone()));
            }
            Activity::RunEnded(RunEnd { ending: Ending::Detached(why), .. }) => self.end = Some(Err(why)),
            _ => self.progress.extend(progress::describe(activity)),
        }
    }
}
