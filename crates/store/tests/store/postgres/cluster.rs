//! A cluster of a test's own, for what cannot be done to a shared one. It asks for a password and offers TLS.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use super::database::{Database, connect, skip};

const PASSWORD: &str = "p@ss+w/rd";
/// PostgreSQL does not run as root.
const NOBODY: u32 = 65534;

pub(crate) struct Cluster {
    folder: TempDir,
    programs: PathBuf,
    port: u16,
}

impl Cluster {
    /// Runs the same programs as the shared cluster. Its certificate is for `localhost`, and signed by `root.pem`.
    pub(crate) async fn start() -> Option<Self> {
        let shared = Database::new().await?;
        let sql = "SELECT setting FROM pg_config WHERE name = 'BINDIR'";
        let programs =
            PathBuf::from(connect(&shared.url).await.query_typed_one(sql, &[]).await.unwrap().get::<_, &str>(0));
        if !programs.join("initdb").exists() || Command::new("openssl").arg("version").output().is_err() {
            return skip("initdb or openssl is not on this machine");
        }
        let folder = TempDir::new().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { folder, programs, port };
        fs::write(cluster.folder().join("password"), PASSWORD).unwrap();
        cluster
            .run(&cluster.programs.join("initdb"), "-D data -U postgres -A scram-sha-256 --pwfile password -N -E UTF8");
        cluster.certify("root", "");
        cluster.certify("other", "");
        cluster.certify("server", "-CA root.pem -CAkey root.key -addext basicConstraints=CA:FALSE");
        cluster.configure("ssl = on\nssl_cert_file = '../server.pem'\nssl_key_file = '../server.key'");
        cluster.control("start");
        Some(cluster)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn url(&self, host: &str, options: &str) -> String {
        let password = PASSWORD.replace('@', "%40").replace('/', "%2F");
        format!("postgres://postgres:{password}@{host}:{}/postgres?{options}", self.port)
    }

    /// Takes effect at the next start.
    pub(crate) fn configure(&self, settings: &str) {
        let (port, folder) = (self.port, self.folder().display());
        let base = format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{folder}'");
        fs::write(self.folder().join("data/postgresql.conf"), format!("{base}\nfsync = off\n{settings}\n")).unwrap();
    }

    pub(crate) fn control(&self, action: &str) {
        self.run(&self.programs.join("pg_ctl"), &format!("-D data -l log -w {action}"));
    }

    fn certify(&self, name: &str, options: &str) {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
        let subject = format!("-subj /CN={name} -addext subjectAltName=DNS:localhost");
        self.run(Path::new("openssl"), &format!("req -x509 {key} {subject} -out {name}.pem {options}"));
    }

    fn run(&self, program: &Path, arguments: &str) {
        let output = self.command(program, arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn command(&self, program: &Path, arguments: &str) -> Command {
        let (mut command, owner) = (Command::new(program), self.folder().metadata().unwrap());
        command.args(arguments.split_whitespace()).current_dir(self.folder()).uid(owner.uid());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command(&self.programs.join("pg_ctl"), "-D data -m immediate stop").output();
    }
}
