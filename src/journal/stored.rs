//! Live types as a journal spells them. These names never change, so those of the live types may.

use serde::{Deserialize, Serialize};

use crate::config::{CommandRules, HookRules, Rules};
use crate::types::{
    Bounds, CheckOptions, Effort, Hole, Limits, ModelOptions, Options, Publishing, Reason, Restrictions, SandboxMode,
    SandboxOptions,
};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rules", default = "Rules::default")]
pub(super) struct StoredRules {
    test: Option<String>,
    detected_in: Option<String>,
    extra: Vec<String>,
    setup: Option<String>,
    installs_nothing: bool,
    timeout_seconds: u64,
    unpinned_seconds: Option<u64>,
    known_failures: Vec<String>,
    approval_hook: Option<String>,
    users_approval_hook: Option<String>,
    commands: CommandRules,
    hooks: HookRules,
    allowed_secret_files: Vec<String>,
    withheld: Option<String>,
}

/// A run's [`Options`] and [`Restrictions`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredOptions {
    pr: bool,
    pr_follows: bool,
    push: bool,
    draft: bool,
    branch: Option<String>,
    base: Option<String>,
    title: Option<String>,
    body: Option<String>,
    issue: Option<String>,
    test: Option<String>,
    checks: Vec<String>,
    setup: Option<String>,
    bounds: Option<Bounds>,
    withheld: Option<String>,
    excuses_old_failures: bool,
    /// Older journals have these two alone, in place of the three that follow.
    discreet: bool,
    judging: Option<Judging>,
    subject: Option<String>,
    hold: Option<String>,
    holes: Vec<Hole>,
    posts_a_reply: bool,
    yes: bool,
    plan: bool,
    tdd: bool,
    cross_check: bool,
    chat: bool,
    include_dirty: bool,
    no_retrieval: bool,
    allow_test_edits: bool,
    model: Option<String>,
    fallbacks: Vec<String>,
    effort: Option<Effort>,
    worker: Option<String>,
    max_steps: Option<u32>,
    max_cost: Option<f64>,
    max_seconds: Option<u64>,
    attempts: Option<u32>,
    escalate: Option<String>,
    sandbox: Option<SandboxMode>,
    allow_network: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Judging {
    Awaited,
    Passed,
    Unmeasured,
}

impl StoredOptions {
    pub fn new(options: &Options, restrictions: &Restrictions) -> Self {
        let options = options.clone();
        let Restrictions { bounds, withheld, excuses_old_failures, subject, hold, holes, posts_a_reply } =
            restrictions.clone();
        Self {
            pr: options.publishing.pr,
            pr_follows: options.publishing.pr_follows,
            push: options.publishing.push,
            draft: options.publishing.draft,
            branch: options.publishing.branch,
            base: options.base,
            title: options.publishing.title,
            body: options.publishing.body,
            issue: options.issue,
            test: options.checks.test,
            checks: options.checks.extra,
            setup: options.checks.setup,
            yes: options.yes,
            plan: options.plan,
            tdd: options.tdd,
            cross_check: options.cross_check,
            chat: options.chat,
            include_dirty: options.include_dirty,
            no_retrieval: options.no_retrieval,
            allow_test_edits: options.checks.allow_test_edits,
            model: options.models.model,
            fallbacks: options.models.fallbacks,
            effort: options.models.effort,
            max_steps: options.limits.max_steps,
            max_cost: options.limits.max_cost,
            max_seconds: options.limits.max_seconds,
            attempts: options.limits.attempts,
            escalate: options.escalate,
            worker: options.worker,
            sandbox: options.sandbox.mode,
            allow_network: options.sandbox.allow_network,
            discreet: subject.is_some(),
            judging: hold.as_ref().map(|_| Judging::Awaited),
            bounds,
            withheld,
            excuses_old_failures,
            subject,
            hold,
            holes,
            posts_a_reply,
        }
    }

    pub(super) fn options(&self) -> Options {
        let Self { pr, push, draft, branch, title, body, test, checks, setup, model, fallbacks, .. } = self.clone();
        let Self { max_steps, max_cost, max_seconds, attempts, allow_test_edits, allow_network, .. } = *self;
        Options {
            yes: self.yes,
            issue: self.issue.clone(),
            base: self.base.clone(),
            include_dirty: self.include_dirty,
            plan: self.plan,
            tdd: self.tdd,
            cross_check: self.cross_check,
            chat: self.chat,
            checks: CheckOptions { test, extra: checks, setup, allow_test_edits, ..CheckOptions::default() },
            sandbox: SandboxOptions { mode: self.sandbox, allow_network },
            models: ModelOptions { model, fallbacks, effort: self.effort.clone() },
            limits: Limits { max_steps, max_cost, max_seconds, attempts },
            escalate: self.escalate.clone(),
            worker: self.worker.clone(),
            no_retrieval: self.no_retrieval,
            images: Vec::new(),
            publishing: Publishing { pr, pr_follows: self.pr_follows, push, draft, branch, title, body },
        }
    }

    pub(super) fn restrictions(&self) -> Restrictions {
        let Self { bounds, withheld, excuses_old_failures, mut subject, mut hold, mut holes, .. } = self.clone();
        if self.discreet {
            subject.get_or_insert("Mend a fault that reflections showed".into());
        }
        if self.judging == Some(Judging::Awaited) {
            hold.get_or_insert("It gets a branch once `agent evolve` has judged it.".into());
        }
        if self.judging == Some(Judging::Unmeasured) {
            holes.push(Hole::new(Reason::Unmeasured, "Nothing shows that this change helps", Vec::new()));
        }
        Restrictions { bounds, withheld, excuses_old_failures, subject, hold, holes, posts_a_reply: self.posts_a_reply }
    }
}
