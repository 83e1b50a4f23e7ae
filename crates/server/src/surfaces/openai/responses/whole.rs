//! A response in one piece.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use everthread_core::{activity::Marks, event::Detached};
use everthread_engine::Playback;

use super::object::Head;
use crate::{
    http::Fault,
    surfaces::openai::{
        ApiError, Result,
        output::{Change, End, Listener, Output},
    },
};

pub(super) struct Whole {
    output: Output,
    state: State,
}

struct State {
    head: Head,
    end: Option<End>,
    detached: Option<Detached>,
}

impl Whole {
    /// Plays all that the playback has. That is up to the segment's end, or else what is stored of it.
    pub(super) async fn gather(head: Head, mut output: Output, mut playback: Playback) -> Result<Self> {
        let mut state = State { head, end: None, detached: None };
        while !playback.is_over() {
            playback.step(&mut |activity| output.push(activity, &mut state)).await;
        }
        match state.detached {
            Some(why) => Err(ApiError::from(Fault::from(why)).after_start()),
            None => Ok(Self { output, state }),
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.state.end.is_some()
    }

    /// Makes a run that has failed or was cancelled an error, which the SDKs raise.
    pub(super) fn if_answered(self) -> Result<Self> {
        self.state.end.as_ref().map_or(Ok(()), |end| ApiError::unless_answered(&end.outcome)).map(|()| self)
    }
}

impl IntoResponse for Whole {
    fn into_response(self) -> Response {
        Json(self.state.head.with(self.output.items(), self.state.end.as_ref())).into_response()
    }
}

impl Listener for State {
    fn hear(&mut self, change: Change<'_>, _: &mut Marks<'_>) {
        match change {
            Change::Started(Some(start)) => self.head.begin(start),
            Change::Ended(_, end) => self.end = Some(end.clone()),
            Change::Detached(why) => self.detached = Some(why),
            _ => {}
        }
    }
}
