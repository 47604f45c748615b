//! Whether the checks and the hook can run at all. A broken environment is no fault of a change, so it is found out
//! before a token is spent.

use std::fs;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::hook::CommitHook;
use super::hook_managers::{Framework, cannot_start};
use crate::process::Finished;
use crate::types::text::{fenced, pattern};
use crate::types::{Cancel, Error, Result, TreeId};
use crate::workspace::PrivateCheckout;

/// What cannot start has failed by then.
const TRIAL_TIME: Duration = Duration::from_secs(5);
const OUTPUT_BYTES: usize = 2000;

pub(super) struct Readiness<'a> {
    pub checkout: &'a mut PrivateCheckout,
    pub hook: Option<&'a CommitHook>,
    pub cancel: &'a Cancel,
}

impl Readiness<'_> {
    /// Whether the hook or an extra check has yet to be seen to start in these surroundings.
    pub fn is_untried(&self) -> bool {
        let has_something_to_try =
            self.hook.is_some() || !self.checkout.rules.extra.is_empty() || self.pre_commit_framework().is_some();
        has_something_to_try && !fs::read_to_string(self.mark()).is_ok_and(|known| known == self.description())
    }

    /// Sets the checkout up for `tree`, and has the hook and the extra checks start there.
    pub fn require(&mut self, tree: &TreeId, is_base: bool) -> Result<()> {
        let failure = self.checkout.install(tree)?;
        self.refuse(failure)?;
        if !self.is_untried() {
            return Ok(());
        }
        if let (Some(framework), true) = (self.pre_commit_framework(), is_base)
            && let Some(failure) = self.checkout.install_hook_environments(framework.python.as_deref())?
        {
            let hint = "run `pre-commit install-hooks` yourself, and the agent uses what that installs; `pre-commit \
                uninstall` takes the hook away";
            return Err(Error::usage(format!("the pre-commit hooks cannot be installed: {failure}"), hint));
        }
        let rules = self.checkout.rules.clone();
        let failure = self.checkout.prepare_test_run(tree, &rules.checks())?.failure;
        self.refuse(failure)?;
        for line in &self.checkout.rules.extra {
            let finished =
                self.checkout.shell.command(&self.checkout.aimed_here(line)).timeout(TRIAL_TIME).run(self.cancel)?;
            if lacks_a_program(&finished) {
                let hint = "install what it needs, have `checks.setup` install it, or take it out of `checks.extra`";
                return Err(self.cannot_start(&format!("`{line}`"), &finished, hint));
            }
        }
        if let Some(hook) = self.hook {
            self.require_hook(hook, tree)?;
        }
        if is_base {
            // Without the mark, the next run only tries them again.
            let _ = fs::write(self.mark(), self.description());
        }
        Ok(())
    }

    /// If set-up has ended in a `failure`.
    fn refuse(&self, failure: Option<String>) -> Result<()> {
        let Some(failure) = failure else { return Ok(()) };
        let hint = if self.checkout.rules.setup.is_some() {
            "correct `checks.setup` in agent.toml, or give another command with --setup"
        } else {
            "install the dependencies in your own checkout, from which they are copied, or give a command of your own \
             with `checks.setup` or --setup; `checks.install = false` installs nothing"
        };
        Err(Error::usage(format!("the checks cannot start, since the set-up failed on the base: {failure}"), hint))
    }

    /// With nothing staged a manager runs nothing, so its programs are looked for one by one.
    fn require_hook(&self, hook: &CommitHook, tree: &TreeId) -> Result<()> {
        let hint = "install what it needs, or have `checks.setup` install it; `sandbox.read` shows it a program that \
            lies in your home";
        for program in hook.programs()? {
            let line =
                format!("command -v {program} >/dev/null || {{ echo '{program}: command not found'; exit 127; }}");
            let finished = self.checkout.shell.command(&line).timeout(TRIAL_TIME).run(self.cancel)?;
            if finished.code() == Some(127) {
                return Err(self.cannot_start("the pre-commit hook", &finished, hint));
            }
        }
        let finished = hook.run(self.checkout, &hook.base, tree, TRIAL_TIME, self.cancel)?.finished;
        if cannot_start(&finished) {
            return Err(self.cannot_start("the pre-commit hook", &finished, hint));
        }
        Ok(())
    }

    pub fn pre_commit_framework(&self) -> Option<Framework> {
        let in_a_check = || self.checkout.rules.checks().into_iter().find_map(Framework::started_by);
        let has_settings = self.checkout.pre_commit_settings().is_some();
        if has_settings { self.hook.and_then(CommitHook::pre_commit_framework).or_else(in_a_check) } else { None }
    }

    fn cannot_start(&self, what: &str, finished: &Finished, hint: &str) -> Error {
        let output = self.checkout.relative(&finished.excerpt(OUTPUT_BYTES));
        Error::usage(format!("{what} cannot start on the base ({}):\n{}", finished.ending(), fenced("", &output)), hint)
    }

    fn mark(&self) -> std::path::PathBuf {
        self.checkout.worktree.dir.with_extension("tried")
    }

    fn description(&self) -> String {
        let hook = self.hook.map(CommitHook::description);
        let all = (self.checkout.fingerprint(), &self.checkout.rules.extra, hook, self.checkout.pre_commit_settings());
        format!("{:x}", Sha256::digest(format!("{all:?}")))
    }
}

/// A script that is not there may be what the task is to add, and so does not count.
fn lacks_a_program(finished: &Finished) -> bool {
    let sign = match finished.code() {
        None | Some(0) => return false,
        Some(127) => r"(?m): [^/\s]+: (command )?not found$",
        Some(_) => {
            r"(?m)^\S*python[\d.]*: No module named \w+$|^error: no such (sub)?command|^make: [^/\s]+: No such file"
        }
    };
    pattern(sign).is_match(&finished.text())
}
