//! A throwaway user: a home, an environment, a repository with a remote, and a model.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::git::Repo;
use super::github::GitHub;
use super::{KEY, Model, Run, Running, TASK, TEST, TOKEN};

const AGENT: &str = env!("CARGO_BIN_EXE_agent");
const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/dummy_project");
const SHOP_FILES: [&str; 4] = ["README.md", "discount_calculator.py", "order_service.py", "test_suite.py"];

/// The real interpreter's folder comes first, because a version manager's shim is slow and needs the real home.
static PATH: LazyLock<OsString> = LazyLock::new(|| {
    let asked = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    let python = String::from_utf8(asked.expect("the tests need python3 on PATH").stdout).unwrap();
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = Path::new(python.trim()).parent().map(Path::to_owned).into_iter();
    std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap()
});

/// Inside the agent's own sandbox, as under `agent evolve`, only a part of it can be set up again.
static SANDBOX: LazyLock<&str> = LazyLock::new(|| {
    let tried = Command::new("unshare").args(["--user", "--map-root-user", "--mount", "true"]).output();
    if tried.is_ok_and(|tried| tried.status.success()) { "" } else { "partial" }
});

pub(crate) struct World {
    /// The user's checkout.
    pub(crate) repo: Repo,
    pub(crate) model: Model,
    pub(crate) github: GitHub,
    /// The binary under test.
    pub(crate) program: PathBuf,
    env: BTreeMap<&'static str, OsString>,
    root: tempfile::TempDir,
}

impl World {
    /// The dummy project, committed on `trunk` and pushed.
    pub(crate) fn shop() -> Self {
        Self::shop_with(&[])
    }

    /// The dummy project with these files added or replaced.
    pub(crate) fn shop_with(files: &[(&str, &str)]) -> Self {
        let world = Self::empty();
        SHOP_FILES.iter().for_each(|name| world.put(name, shop_file(name)));
        files.iter().for_each(|(name, content)| world.put(name, content));
        world.commit_and_push("Open the shop");
        world
    }

    /// A repository with no commit yet.
    pub(crate) fn empty() -> Self {
        let temp = std::env::temp_dir().canonicalize().unwrap();
        let root = tempfile::Builder::new().prefix("agent-test-").tempdir_in(temp).unwrap();
        let (model, github) = (Model::start(), GitHub::start(&root.path().join("github")));
        let repo = Repo::init(&root.path().join("shop"), &[]);
        repo.git(&["remote", "add", "origin", &format!("{}.git", github.web_url())]);
        put(&root.path().join("home/.gitconfig"), "[user]\nname = Asha Rao\nemail = asha@example.com\n");
        fs::create_dir(root.path().join("tmp")).unwrap();

        let toolchain =
            |name, usual| std::env::var_os(name).unwrap_or_else(|| dirs::home_dir().unwrap().join(usual).into());
        let env = BTreeMap::from([
            ("PATH", PATH.clone()),
            ("CARGO_HOME", toolchain("CARGO_HOME", ".cargo")),
            ("RUSTUP_HOME", toolchain("RUSTUP_HOME", ".rustup")),
            ("HOME", root.path().join("home").into()),
            ("TMPDIR", root.path().join("tmp").into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm".into()),
            ("NO_COLOR", "1".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("AGENT_HOME", root.path().join("agent").into()),
            ("AGENT_SANDBOX", (*SANDBOX).into()),
            ("AGENT_MODEL", "compat:scripted".into()),
            ("AGENT_BASE_URL", model.url().into()),
            ("AGENT_API_KEY", KEY.into()),
            // No Ollama answers there, so that no test finds the one on this computer.
            ("OLLAMA_HOST", format!("{}/no-ollama", github.api_url()).into()),
            ("GITHUB_API_URL", github.api_url().into()),
            ("GITHUB_TOKEN", TOKEN.into()),
        ]);
        Self { repo, model, github, program: AGENT.into(), env, root }
    }

    pub(crate) fn set_env(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.env.insert(name, value.into());
    }

    pub(crate) fn put_first_on_path(&mut self, folder: &Path) {
        let folders = std::iter::once(folder.to_owned()).chain(std::env::split_paths(&self.env["PATH"]));
        self.set_env("PATH", std::env::join_paths(folders).unwrap());
    }

    pub(crate) fn env(&self, name: &str) -> &str {
        self.env[name].to_str().unwrap()
    }

    pub(crate) fn unset_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// For commands that must work with no model set up.
    pub(crate) fn without_model(mut self) -> Self {
        self.env.retain(|name, _| !["AGENT_MODEL", "AGENT_BASE_URL", "AGENT_API_KEY"].contains(name));
        self
    }

    /// A path in this world, beside the checkout. `agent/` is `AGENT_HOME`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Writes a file beside the checkout and returns its path, for use as an argument.
    pub(crate) fn put_outside(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        put(&self.path(name), content);
        self.path(name).display().to_string()
    }

    /// Writes a file in the user's checkout.
    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        put(&self.repo.path.join(name), content);
    }

    /// Writes the user's `config.toml`.
    pub(crate) fn configure(&self, toml: &str) {
        self.put_outside("agent/config.toml", toml);
    }

    pub(crate) fn leave_conflict_in(&self, name: &str) {
        self.put(name, "stashed\n");
        self.repo.git(&["stash"]);
        self.put(name, "committed\n");
        self.repo.commit_all("Take a note");
        let popped = self.command("git").current_dir(&self.repo.path).args(["stash", "pop"]).output().unwrap();
        assert!(!popped.status.success());
    }

    pub(crate) fn commit_and_push(&self, subject: &str) {
        self.repo.commit_all(subject);
        let credential = format!("http.extraHeader=Authorization: Bearer {TOKEN}");
        self.repo.git(&["-c", &credential, "push", "--set-upstream", "origin", "HEAD"]);
    }

    /// Gives what puts someone else's commit on the remote's `branch`, and not in the user's checkout. An empty text
    /// deletes its file.
    pub(crate) fn colleague(&self, branch: &str, files: &[(&str, &str)]) -> impl FnOnce() + Send + use<> {
        let clone = Repo { path: tempfile::tempdir_in(self.root.path()).unwrap().keep() };
        let (remote, branch) = (self.github.repo.path.display().to_string(), branch.to_owned());
        let files: Vec<_> = files.iter().map(|(name, text)| (clone.path.join(name), text.to_string())).collect();
        move || {
            clone.git(&["clone", "--branch", &branch, &remote, "."]);
            for (path, text) in files {
                if text.is_empty() { fs::remove_file(path).unwrap() } else { put(&path, text) }
            }
            clone.commit_all("By a colleague");
            clone.git(&["push", "origin", &branch]);
        }
    }

    /// Any program, in the checkout and with this world's environment alone.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.repo.path);
        command
    }

    pub(crate) fn start(&self, args: &[&str]) -> Running {
        Running::start(self.command(&self.program).args(args))
    }

    /// Starts the agent on a pseudo-terminal. The screen is standard output, and what is sent is typed.
    pub(crate) fn start_at_terminal(&self, args: &[&str]) -> Running {
        self.start_program_at_terminal(&self.program, args)
    }

    pub(crate) fn start_program_at_terminal(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Running {
        let relay = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
        let sized = ["sh", "-c", r#"stty rows 40 cols 120 && exec "$@""#, "sh"];
        Running::start(self.command("python3").args(["-c", relay]).args(sized).arg(program).args(args))
    }

    #[track_caller]
    pub(crate) fn agent(&self, args: &[&str]) -> Run {
        self.start(args).finish()
    }

    /// The usual task, with `--json` and everything approved.
    #[track_caller]
    pub(crate) fn task(&self, flags: &[&str]) -> Run {
        self.task_without_yes(&[&["--yes"], flags].concat())
    }

    #[track_caller]
    pub(crate) fn task_without_yes(&self, flags: &[&str]) -> Run {
        self.agent(&[&["task", TASK, "--test", TEST, "--json"], flags].concat())
    }

    #[track_caller]
    pub(crate) fn resume(&self, flags: &[&str]) -> Run {
        self.agent(&[&["resume", "--json"], flags].concat())
    }

    /// The files that a run's commit changes, according to git.
    #[track_caller]
    pub(crate) fn changed(&self, run: &Run) -> Vec<String> {
        let names = self.repo.git(&["diff", "--name-only", "-z", &run.field("base"), &run.field("commit")]);
        names.split_terminator('\0').map(String::from).collect()
    }

    #[track_caller]
    pub(crate) fn committed(&self, run: &Run, path: &str) -> String {
        self.repo.file_at(&run.field("commit"), path)
    }

    pub(crate) fn journal(&self, run: &Run) -> PathBuf {
        self.path(&format!("agent/runs/{}/journal.jsonl", run.field("run")))
    }

    /// Every file below a folder of this world, with its text.
    pub(crate) fn files_under(&self, folder: &str) -> BTreeMap<PathBuf, String> {
        let entries = ignore::WalkBuilder::new(self.path(folder)).standard_filters(false).build().flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files
            .map(|file| (file.path().into(), String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into()))
            .collect()
    }
}

pub(crate) fn shop_file(name: &str) -> String {
    fs::read_to_string(Path::new(SHOP).join(name)).unwrap()
}

/// Writes a file and its folders. One that starts with `#!` is executable.
fn put(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, &content).unwrap();
    if content.as_ref().starts_with(b"#!") {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}
