//! A real Gitea on the loopback address, with one user, `acme`, for as long as its value lives.

use std::fs;
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{free_port, program};
use crate::kit::{Running, eventually};

/// Gitea refuses to run as root, so under root it runs as this user.
const NOBODY: u32 = 65534;

pub(super) struct Gitea {
    pub(super) origin: String,
    pub(super) token: String,
    // In this order, so that the server ends before its folder goes.
    _server: Running,
    _folder: TempDir,
}

impl Gitea {
    pub(super) fn start() -> Self {
        let (folder, port) = (tempfile::Builder::new().prefix("agent-gitea-").tempdir().unwrap(), free_port());
        let home = folder.path();
        // The installed program may lie under a home that only root can enter.
        let installed = program("gitea").canonicalize().unwrap();
        if fs::hard_link(&installed, home.join("gitea")).is_err() {
            fs::copy(&installed, home.join("gitea")).unwrap();
        }
        fs::write(home.join("app.ini"), settings(port)).unwrap();
        if rustix::process::geteuid().is_root() {
            for path in [home, &home.join("app.ini")] {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }

        let run = |args: &str| Running::start(&mut command(home, args)).finish().exits(0).stdout;
        run("migrate");
        run(
            "admin user create --username acme --email acme@example.com --random-password --must-change-password=false",
        );
        let scopes = "write:repository,write:issue,write:user,write:misc";
        let token = run(&format!("admin user generate-access-token --username acme --raw --scopes {scopes}"));

        let mut server = Running::start(&mut command(home, "web"));
        let settled =
            eventually(|| (server.has_ended() || TcpStream::connect(("127.0.0.1", port)).is_ok()).then_some(()));
        assert!(settled.is_some() && !server.has_ended(), "Gitea did not start\n{}", server.finish());
        let token = token.split_whitespace().last().unwrap().to_owned();
        Self { origin: format!("http://127.0.0.1:{port}"), token, _server: server, _folder: folder }
    }

    pub(super) fn api_url(&self) -> String {
        format!("{}/api/v1", self.origin)
    }

    pub(super) fn get(&self, route: &str) -> Value {
        serde_json::from_str(&self.request(Method::GET, route, None)).unwrap()
    }

    pub(super) fn patch(&self, route: &str, body: Value) -> String {
        self.request(Method::PATCH, route, Some(body))
    }

    pub(super) fn post(&self, route: &str, body: Value) -> String {
        self.request(Method::POST, route, Some(body))
    }

    /// Gitea refuses a merge while it checks the pull request, which each push starts in the background.
    pub(super) fn merge(&self, pull: &str) {
        let merge = || self.send(Method::POST, &format!("{pull}/merge"), Some(json!({"Do": "merge"})));
        eventually(|| merge().ok()).unwrap_or_else(|| merge().unwrap());
    }

    /// The HTML that a reader gets for this Markdown.
    pub(super) fn render(&self, markdown: &str) -> String {
        self.post("/markdown", json!({"Mode": "comment", "Text": markdown}))
    }

    fn request(&self, method: Method, route: &str, body: Option<Value>) -> String {
        self.send(method, route, body).unwrap()
    }

    fn send(&self, method: Method, route: &str, body: Option<Value>) -> Result<String, String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            let request = client.request(method, self.api_url() + route).bearer_auth(&self.token);
            let response = body.iter().fold(request, |request, body| request.json(body)).send().await.unwrap();
            let (status, text) = (response.status(), response.text().await.unwrap());
            if status.is_success() { Ok(text) } else { Err(format!("{route}: {status}: {text}")) }
        })
    }
}

fn command(home: &Path, args: &str) -> Command {
    let mut gitea = Command::new(home.join("gitea"));
    gitea.arg("--work-path").arg(home).arg("--config").arg(home.join("app.ini")).args(args.split(' '));
    gitea.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home).current_dir(home);
    if rustix::process::geteuid().is_root() {
        gitea.uid(NOBODY).gid(NOBODY);
    }
    gitea
}

/// It listens on the loopback address alone, and asks nothing of any other host.
fn settings(port: u16) -> String {
    format!(
        "[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"
    )
}
