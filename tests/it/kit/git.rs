//! The tests' own git, which reads nobody's settings.

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) struct Repo {
    pub(crate) path: PathBuf,
}

impl Repo {
    /// The default branch is `trunk`, so that nothing can get by on assuming `main`.
    pub(super) fn init(path: &Path, flags: &[&str]) -> Self {
        std::fs::create_dir_all(path).unwrap();
        let repo = Self { path: path.to_owned() };
        repo.git(&[&["init", "--initial-branch=trunk"], flags].concat());
        repo
    }

    /// Standard output, byte for byte.
    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        let output = command()
            .args(["-c", "user.name=Shopkeeper", "-c", "user.email=shop@example.com"])
            .args(args)
            .current_dir(&self.path)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn sha(&self, revision: &str) -> String {
        self.git(&["rev-parse", "--verify", revision]).trim().to_owned()
    }

    pub(crate) fn branches(&self) -> Vec<String> {
        self.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads"]).lines().map(String::from).collect()
    }

    #[track_caller]
    pub(crate) fn file_at(&self, revision: &str, path: &str) -> String {
        self.git(&["cat-file", "blob", &format!("{revision}:{path}")])
    }

    pub(crate) fn commit_all(&self, subject: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--no-verify", "--message", subject]);
    }
}

pub(super) fn command() -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    // Git refuses a setting that starts with `~` if there is no home at all.
    git.env("HOME", "/nonexistent");
    git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_OPTIONAL_LOCKS", "0")]);
    git
}
