//! Plays a scenario over one protocol, and writes down what is sent.

use everthread_testkit::*;

use super::normalise::{merged, normalised};

const TOOLS: &str = "tools: [work, look, boom, gated, writeTodos]\napprove: [gated]";
const BOOM: &str = "label = 'Exploding'\n\ndef boom() -> str:\n    '''Throw.'''\n    raise ValueError('it broke')";
const EVERYTHING: &str = "depth=3&includeSilent=true&reasoning=1";

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Agent,
    AgUi,
}

pub(super) struct Scene<'a> {
    pub(super) app: &'a TestApp,
    pub(super) thread: ApiThread,
    pub(super) socket: Socket,
    protocol: Protocol,
    stream: Option<Sse>,
    transcript: String,
}

pub(super) async fn record(scenario: impl AsyncFn(&mut Scene<'_>)) -> String {
    let mut transcript = String::new();
    for protocol in [Protocol::Agent, Protocol::AgUi] {
        let app = start_app().await;
        let token = app.folder.read(".everthread/local-token");
        let thread = app.bearer(token.trim()).create("chat").await;
        let socket = thread.watch(EVERYTHING).await;
        let mut scene = Scene { app: &app, thread, socket, protocol, stream: None, transcript: String::new() };
        scenario(&mut scene).await;
        scene.restore().await;
        if protocol == Protocol::Agent {
            scene.socket.ping().await;
            scene.note("WebSocket", scene.socket.frames.iter().map(typed).collect());
        }
        transcript += &normalised(&scene.transcript);
    }
    transcript
}

async fn start_app() -> TestApp {
    let labelled = |name, label| format!("label = '{label}'\nicon = 'search'\n{}", traced_tool(name));
    let app = app().agent("chat", TOOLS).agent("chat/subagents/clerk", &format!("description: Files things.\n{TOOLS}"));
    let app =
        app.file("tools/look.py", labelled("look", "Looking")).file("tools/gated.py", labelled("gated", "Asking"));
    app.shared_tools(&["work"]).file("tools/boom.py", BOOM).start().await
}

impl Scene<'_> {
    pub(super) async fn start(&mut self, steps: impl IntoIterator<Item = Step>) -> Script {
        let script = self.app.script(steps);
        let said = json!({ "id": format!("said {}", &*script), "role": "user", "content": &*script });
        self.stream = Some(match self.protocol {
            Protocol::Agent => self.app.stream(&self.thread.id, &script).await,
            Protocol::AgUi => self.open_ag_ui(json!([said]), json!([])).await,
        });
        script
    }

    /// Gives every pending interrupt the same answer.
    pub(super) async fn resume(&mut self, choice: &str) {
        let pending = self.app.pending(&self.thread.id).await;
        self.stream = Some(match self.protocol {
            Protocol::Agent => self.app.resume(&self.thread.id, &pending, choice).await,
            Protocol::AgUi => self.open_ag_ui(json!([]), pending.iter().map(|it| answer(it, choice)).collect()).await,
        });
    }

    /// Waits until a reply that is being written ends with `text`.
    pub(super) async fn until_said(&mut self, text: &str) {
        self.socket.find(|frame| frame["chunk"].as_str().is_some_and(|chunk| chunk.ends_with(text))).await;
    }

    /// Reads the open stream to its end.
    pub(super) async fn finish(&mut self) {
        let frames = self.stream.take().unwrap().finish().await.frames;
        self.note(if self.protocol == Protocol::Agent { "Agent Protocol" } else { "AG-UI" }, frames);
        if self.protocol == Protocol::Agent {
            self.socket.settled().await;
        }
    }

    /// Joins the run in flight on both protocols that can, and then lets it `go_on`.
    pub(super) async fn reattach(&mut self, go_on: impl Fn()) {
        let mut stream = self.app.attach(&self.thread.id).await;
        let mut socket = self.thread.watch(&format!("{EVERYTHING}&catchUp=true")).await;
        stream.until("state").await;
        socket.until("message_chunk").await;
        go_on();
        socket.settled().await;
        self.note("Agent Protocol, reattached", stream.finish().await.frames);
        self.note("WebSocket, caught up", socket.frames.iter().map(typed).collect());
    }

    /// Reads the thread as a reloaded page does. Which protocol ran it makes no difference to that.
    pub(super) async fn restore(&mut self) {
        if self.protocol == Protocol::Agent {
            let turns = self.app.turns(&self.thread.id).await;
            self.note("/turns", turns.into_iter().map(|turn| ("turn".into(), turn)).collect());
            let events = self.app.list(&format!("/threads/{}/events", self.thread.id), "events").await;
            self.note("/events", events.iter().map(typed).collect());
        }
    }

    async fn open_ag_ui(&self, messages: Value, resume: Value) -> Sse {
        let input = json!({ "threadId": self.thread.id, "runId": "run", "messages": messages, "resume": resume });
        Sse::open(self.app.request(Method::POST, "/agui/%2Fchat%23agent").json(&input)).await
    }

    fn note(&mut self, heading: &str, frames: Vec<(String, Value)>) {
        self.transcript += &format!("## {heading}\n");
        for (name, mut data) in merged(frames) {
            data.as_object_mut().map(|members| members.shift_remove("type"));
            self.transcript += &format!("{name} {data}\n");
        }
        self.transcript += "\n";
    }
}

fn typed(frame: &Value) -> (String, Value) {
    (frame["type"].as_str().unwrap().into(), frame.clone())
}
