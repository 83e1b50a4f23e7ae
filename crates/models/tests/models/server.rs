//! A loopback HTTP server that sends exactly the bytes it is told to, however wrong.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::Value;
use tokio::{
    io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
};

#[derive(Clone)]
pub(crate) enum Step {
    Raw(Vec<u8>),
    Chunk(Vec<u8>),
    Sleep(Duration),
    /// Waits for [`Server::release`].
    Gate,
    /// Says nothing until the client hangs up.
    Silence,
    HangUp,
}

/// The steps of one response.
#[derive(Clone)]
pub(crate) struct Answer(pub(crate) Vec<Step>);

impl Answer {
    /// A 200 whose body has begun.
    pub(crate) fn open() -> Self {
        Self(vec![Step::Raw(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n".into())])
    }

    pub(crate) fn ok(body: impl AsRef<[u8]>) -> Self {
        Self::open().send(body).end()
    }

    pub(crate) fn status(status: u16, headers: &[&str], body: impl ToString) -> Self {
        let (body, headers) = (body.to_string(), headers.iter().map(|it| format!("{it}\r\n")).collect::<String>());
        Self(vec![Step::Raw(
            format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()).into(),
        )])
    }

    pub(crate) fn send(self, bytes: impl AsRef<[u8]>) -> Self {
        if bytes.as_ref().is_empty() { self } else { self.then(Step::Chunk(bytes.as_ref().into())) }
    }

    pub(crate) fn end(self) -> Self {
        self.then(Step::Raw(b"0\r\n\r\n".into()))
    }

    pub(crate) fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }
}

#[derive(Clone)]
pub(crate) struct Received {
    pub(crate) connection: usize,
    /// The request line, then the headers.
    pub(crate) head: Vec<String>,
    pub(crate) body: Value,
}

pub(crate) struct Server {
    pub(crate) url: String,
    state: Arc<State>,
}

struct State {
    answers: Vec<Answer>,
    received: Mutex<Vec<Received>>,
    gate: Semaphore,
    hang_ups: Semaphore,
}

impl Server {
    /// The nth request gets the nth answer, and later ones the last.
    pub(crate) async fn start(answers: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (answers, gate, hang_ups) = (answers.into_iter().collect(), Semaphore::new(0), Semaphore::new(0));
        let state = Arc::new(State { answers, received: Mutex::default(), gate, hang_ups });
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::clone(&state) };
        tokio::spawn(async move {
            for connection in 0.. {
                let (socket, state) = (listener.accept().await.unwrap().0, Arc::clone(&state));
                socket.set_nodelay(true).unwrap();
                tokio::spawn(async move { state.serve(connection, BufReader::new(socket)).await });
            }
        });
        server
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.state.received.lock().unwrap().clone()
    }

    pub(crate) fn bodies(&self) -> Vec<Value> {
        self.received().into_iter().map(|request| request.body).collect()
    }

    pub(crate) fn release(&self) {
        self.state.gate.add_permits(1);
    }

    /// Waits until a client has hung up during a [`Step::Silence`].
    pub(crate) async fn hang_up_seen(&self) {
        tokio::time::timeout(Duration::from_secs(30), self.state.hang_ups.acquire()).await.unwrap().unwrap().forget();
    }
}

impl State {
    async fn serve(&self, connection: usize, mut socket: BufReader<TcpStream>) -> io::Result<()> {
        loop {
            let request = read_request(connection, &mut socket).await?;
            let answer = {
                let mut received = self.received.lock().unwrap();
                received.push(request);
                &self.answers[received.len().min(self.answers.len()) - 1]
            };
            for step in &answer.0 {
                match step {
                    Step::Raw(bytes) => socket.write_all(bytes).await?,
                    Step::Chunk(bytes) => {
                        let size = format!("{:x}\r\n", bytes.len());
                        socket.write_all(&[size.as_bytes(), bytes, b"\r\n"].concat()).await?;
                    }
                    Step::Sleep(span) => tokio::time::sleep(*span).await,
                    Step::Gate => self.gate.acquire().await.unwrap().forget(),
                    Step::Silence => {
                        let _ = socket.read_u8().await;
                        self.hang_ups.add_permits(1);
                        return Ok(());
                    }
                    Step::HangUp => return Ok(()),
                }
            }
        }
    }
}

async fn read_request(connection: usize, socket: &mut BufReader<TcpStream>) -> io::Result<Received> {
    let mut head = Vec::new();
    loop {
        let mut line = String::new();
        match socket.read_line(&mut line).await? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            2 => break,
            _ => head.push(line.trim_end().to_owned()),
        }
    }
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    socket.read_exact(&mut body).await?;
    Ok(Received { connection, head, body: serde_json::from_slice(&body).unwrap() })
}
