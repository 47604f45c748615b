//! Which of the flags of `task` the other commands do not take.

/// Shared flags that make no sense for one command.
pub(super) struct RefusedFlags {
    pub command: &'static str,
    pub flags: &'static [&'static str],
    pub why: &'static str,
}

const NOT_FOR_CYCLES: &[&str] =
    &["issue", "include-dirty", "plan", "tdd", "allow-test-edits", "branch", "title", "body", "image", "worker"];

pub(super) const REFUSED_FLAGS: &[RefusedFlags] = &[
    RefusedFlags {
        command: "chat",
        flags: &["issue", "plan", "tdd", "cross-check", "title", "max-time", "attempts", "escalate", "worker"],
        why: "in a chat you decide that",
    },
    RefusedFlags { command: "evolve", flags: NOT_FOR_CYCLES, why: "the reflections and the judge decide that" },
    RefusedFlags { command: "serve", flags: NOT_FOR_CYCLES, why: "the reflections and the judge decide that" },
    RefusedFlags {
        command: "action",
        flags: &["issue", "include-dirty", "plan", "pr", "push", "branch", "title", "body", "image"],
        why: "the event decides that",
    },
    RefusedFlags {
        command: "apply",
        flags: &[
            "issue",
            "plan",
            "tdd",
            "cross-check",
            "model",
            "fallback",
            "effort",
            "worker",
            "max-steps",
            "max-cost",
            "attempts",
            "escalate",
            "image",
            "no-retrieval",
        ],
        why: "it has no task and no model",
    },
    RefusedFlags {
        command: "eval",
        flags: &["issue", "base", "include-dirty", "plan", "image", "pr", "push", "draft", "branch", "title", "body"],
        why: "the suite gives each task, and nothing is published",
    },
    RefusedFlags { command: "verify", flags: &["attempts"], why: "it makes no change" },
    RefusedFlags {
        command: "resume",
        flags: &["issue", "base", "include-dirty", "plan", "tdd", "test", "check", "setup", "image"],
        why: "that is fixed when a run starts, so start a new one",
    },
];
