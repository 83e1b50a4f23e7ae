//! A throw-away app folder, and a server on it.

use std::{fs, ops::Deref, path::Path};

pub use rustix::process::Signal;
use tempfile::TempDir;

use crate::{
    Client, Language, Model, Process, Script, Step, Value, eventually, everthread,
    postgres::{PostgresDatabase, postgres_by_default},
    repository, run_to_end,
};

/// A Python tool that notes each start in `trace.log`. With `hold`, it then waits for [`TestApp::let_go`].
pub fn traced_tool(name: &str) -> String {
    format!(
        r#"import os, time

def {name}(label: str, hold: bool = False) -> str:
    """Leave a trace."""
    with open("trace.log", "a") as log:
        log.write(label + "\n")
    while hold and not os.path.exists(label + ".go"):
        time.sleep(0.01)
    return "did " + label
"#
    )
}

/// Short, because the runs of a server that a test has killed wait this long for the next one.
const LEASE: &str = "1s";

pub struct Folder {
    dir: TempDir,
    postgres: Option<PostgresDatabase>,
    /// For the servers that are started on it.
    env: Vec<(String, String)>,
}

impl Default for Folder {
    fn default() -> Self {
        Self { dir: TempDir::new().unwrap(), postgres: None, env: Vec::new() }
    }
}

impl Folder {
    /// A copy of one of the repository's examples, without what running it has left there.
    pub fn example(name: &str) -> Self {
        let (mut folder, source) = (Self::default(), repository().join("examples").join(name));
        let mut pending = vec![source.clone()];
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                _ if path.file_name().unwrap().to_string_lossy().starts_with('.') => {}
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => folder.write(path.strip_prefix(&source).unwrap(), fs::read(&path).unwrap()),
            }
        }
        if postgres_by_default() {
            folder.use_postgres(LEASE);
        }
        folder
    }

    /// Adds a `[store]` with a fresh PostgreSQL database to `everthread.toml`.
    fn use_postgres(&mut self, lease: &str) {
        let (settings, database) = (self.read("everthread.toml"), PostgresDatabase::create());
        self.write("everthread.toml", format!("{settings}\n[store]\nurl = '{}'\nlease = '{lease}'\n", database.url));
        self.postgres = Some(database);
    }

    /// Gives the app an empty PostgreSQL database in place of the store that it has.
    pub fn switch_to_postgres(&mut self) {
        self.switch_to_sqlite();
        self.use_postgres(LEASE);
    }

    /// Gives the app an empty SQLite file in place of the store that it has.
    pub fn switch_to_sqlite(&mut self) {
        if self.postgres.take().is_some() {
            self.write("everthread.toml", self.read("everthread.toml").split_once("[store]").unwrap().0);
        } else {
            fs::remove_dir_all(self.path().join(".everthread")).unwrap();
        }
    }

    /// `None` if the app is on SQLite.
    pub fn postgres_url(&self) -> Option<&str> {
        self.postgres.as_ref().map(|database| database.url.as_str())
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn arg(&self) -> &str {
        self.path().to_str().unwrap()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Replaces a text that the file must hold.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} does not hold {old}");
        self.write(name, text.replace(old, new));
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap_or_default()
    }

    /// Runs a command in the folder, and returns its exit code and all that it printed.
    pub async fn run(&self, args: &str) -> (i32, String) {
        run_to_end(everthread(args.split(' ')).current_dir(self.path())).await
    }

    pub async fn succeeds(&self, args: &str) -> String {
        let (code, said) = self.run(args).await;
        assert_eq!(code, 0, "{said}");
        said
    }

    pub async fn fails(&self, args: &str, hint: &str) {
        let (code, said) = self.run(args).await;
        assert!(code == 1 && said.contains(hint), "{said}");
    }

    /// What a command prints to standard output.
    pub async fn printed_by(&self, args: &str) -> String {
        let output = everthread(args.split(' ')).current_dir(self.path()).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// What a command prints with `--json`.
    pub async fn json(&self, args: &str) -> Value {
        self.printed_by(&format!("{args} --json")).await.parse().unwrap()
    }

    /// Runs `dev` or `start` on a free port, and waits until it is ready.
    pub async fn serve(&self, command: &str) -> (Process, Client) {
        let process = Process::spawn(everthread([command, self.arg(), "--port", "0"]).envs(self.env.iter().cloned()));
        let client = Client::new(&process.url().await);
        (process, client)
    }
}

/// Describes an app with the agent `chat`, whose model is scripted.
pub struct AppBuilder {
    folder: Folder,
    settings: String,
    config: String,
    command: &'static str,
    on_postgres: bool,
    lease: &'static str,
    pub(crate) language: Language,
}

/// A running server. It dereferences to an anonymous [`Client`].
pub struct TestApp {
    pub process: Process,
    pub model: Model,
    pub folder: Folder,
    client: Client,
    command: &'static str,
}

pub fn app() -> AppBuilder {
    AppBuilder {
        folder: Folder::default(),
        settings: String::new(),
        config: String::new(),
        command: "start",
        on_postgres: postgres_by_default(),
        lease: LEASE,
        language: Language::Python,
    }
    .agent("chat", "")
}

impl AppBuilder {
    #[must_use]
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.folder.write(name, content);
        self
    }

    /// Writes `agents/<path>/agent.md` with this front matter.
    #[must_use]
    pub fn agent(self, path: &str, front_matter: &str) -> Self {
        self.file(&format!("agents/{path}/agent.md"), format!("---\n{front_matter}\n---\nBe brief."))
    }

    /// Adds tables to `everthread.toml`.
    #[must_use]
    pub fn config(mut self, toml: &str) -> Self {
        self.config += &format!("{toml}\n");
        self
    }

    /// Sets a variable in the server's own environment.
    #[must_use]
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.folder.env.push((name.into(), value.into()));
        self
    }

    /// Gives the app the repository's packages for its language, pydantic or zod among them. `None`, and the test is
    /// skipped aloud, if they are not installed.
    pub fn with_packages(self) -> Option<Self> {
        let name = self.language.pick(".venv", "node_modules");
        std::os::unix::fs::symlink(repository().join(name), self.folder.path().join(name)).unwrap();
        let is_installed = repository().join(name).join(".installed").exists();
        (is_installed || crate::skip(&format!("{name} is not installed"))).then_some(self)
    }

    /// Sets a top-level key of `everthread.toml`.
    #[must_use]
    pub fn setting(mut self, line: &str) -> Self {
        self.settings += &format!("{line}\n");
        self
    }

    /// Adds traced tools that any agent may list.
    #[must_use]
    pub fn shared_tools(self, names: &[&str]) -> Self {
        names.iter().fold(self, |app, name| app.file(&format!("tools/{name}.py"), traced_tool(name)))
    }

    /// Gives `chat` the traced tool `work`.
    #[must_use]
    pub fn with_work(self) -> Self {
        self.file("agents/chat/tools/work.py", traced_tool("work"))
    }

    #[must_use]
    pub fn dev(self) -> Self {
        Self { command: "dev", ..self }
    }

    /// Uses a fresh PostgreSQL database, whatever `EVERTHREAD_TEST_STORE` says. Guard it with `needs_postgres!()`.
    #[must_use]
    pub fn on_postgres(self) -> Self {
        Self { on_postgres: true, ..self }
    }

    /// Uses SQLite, whatever `EVERTHREAD_TEST_STORE` says.
    #[must_use]
    pub fn on_sqlite(self) -> Self {
        Self { on_postgres: false, ..self }
    }

    /// Sets `[store] lease`, if the app is on PostgreSQL.
    #[must_use]
    pub fn lease(self, lease: &'static str) -> Self {
        Self { lease, ..self }
    }

    /// What `everthread check` says of an app that it refuses.
    pub async fn mistakes(self) -> String {
        self.folder.write("everthread.toml", self.settings + &self.config);
        let (code, said) = run_to_end(&mut everthread(["check", self.folder.arg()])).await;
        assert_eq!(code, 1, "{said}");
        said
    }

    pub async fn start(self) -> TestApp {
        let Self { mut folder, settings, config, command, on_postgres, lease, .. } = self;
        let model = Model::start().await;
        let provider = format!("model = 'mock/m'\n[providers.mock]\nbase_url = '{}'\n", model.url);
        folder.write("everthread.toml", settings + &provider + &config);
        if on_postgres {
            folder.use_postgres(lease);
        }
        let (process, client) = folder.serve(command).await;
        TestApp { process, model, folder, client, command }
    }
}

impl TestApp {
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) -> Script {
        self.model.script(steps)
    }

    /// Starts a further server on the same folder, and so on the same database and model.
    pub async fn replica(&self) -> (Process, Client) {
        self.folder.serve(self.command).await
    }

    /// Kills the server with SIGKILL, and starts another.
    pub async fn crash(&mut self) {
        self.process.signal(Signal::KILL);
        self.restart().await;
    }

    /// Waits for the server to exit, and starts another.
    pub async fn restart(&mut self) {
        self.process.exited().await;
        (self.process, self.client) = self.folder.serve(self.command).await;
    }

    /// How often a traced tool has started with this label.
    pub fn starts(&self, label: &str) -> usize {
        self.folder.read("trace.log").lines().filter(|line| *line == label).count()
    }

    pub async fn until_started(&self, label: &str) {
        eventually(&format!("{label} has started"), async || self.starts(label) > 0).await;
    }

    /// Lets a traced tool that holds finish.
    pub fn let_go(&self, label: &str) {
        self.folder.write(format!("{label}.go"), "");
    }
}

impl Deref for TestApp {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
