//! The repository that the stored runs were made in. They name its commit, so not a byte of it may change.

use sha2::{Digest, Sha256};

use crate::kit::*;

/// Stands for the folder of the test's world in stored files.
pub(super) const STORED_ROOT: &str = "/home/asha";
pub(super) const RATES: &str = "rates.py";
pub(crate) const RATES_TASK: &str = "Raise both rates to ten percent.";
pub(super) const FIXED_RATES: &str = "HOME = 10\nABROAD = 10\n";
pub(super) const FILES: [(&str, &str); 3] = [
    (RATES, "HOME = 5\nABROAD = 5\n"),
    (
        "test_rates.py",
        "import unittest\n\nimport rates\n\n\nclass Rates(unittest.TestCase):\n    def test_home(self):\n        \
         self.assertEqual(rates.HOME, 10)\n\n    def test_abroad(self):\n        self.assertEqual(rates.ABROAD, 10)\n",
    ),
    ("agent.toml", "[checks]\ntest = \"python3 -m unittest -v\"\n\n[mcp.prices]\ncommand = \"./prices\"\n"),
];

pub(crate) fn shop() -> World {
    let world = World::empty();
    for (name, content) in FILES {
        world.put(name, content);
    }
    let line = "git add --all && git commit --message 'Open the shop' && git push \"$0\" trunk && git fetch origin";
    let mut commit = world.command("sh");
    commit.args(["-c", line]).arg(&world.github.repo.path);
    commit.env("GIT_AUTHOR_DATE", "2026-01-01T00:00:00Z").env("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z");
    Running::start(&mut commit).finish().exits(0);
    world
}

/// Where the shop's uncommitted work is stored. The name is part of the format: under another, that work is lost.
pub(super) fn objects_folder(world: &World) -> String {
    let hash = format!("{:x}", Sha256::digest(world.repo.path.to_str().unwrap()));
    format!("agent/objects/shop-{hash:.8}")
}

pub(crate) fn raise(rate: &str) -> Reply {
    edit(RATES, &format!("{rate} = 5"), &format!("{rate} = 10"))
}

/// One stage of the Action, for a label on issue 7, with the bundle in the world's folder `bundle`.
pub(super) fn action_stage(world: &World, stage: &str) -> Run {
    let event = serde_json::json!({
        "action": "labeled", "label": {"name": "agent"}, "sender": user("maintainer"),
        "issue": {"number": 7, "title": "The rates are too low", "body": RATES_TASK, "state": "open"},
    });
    let mut agent = world.command(&world.program);
    agent.args(["action", "--json", "--stage", stage, "--bundle"]).arg(world.path("bundle"));
    agent.env("GITHUB_ACTIONS", "true").env("GITHUB_REPOSITORY", "acme/shop").env("GITHUB_RUN_ID", "1234");
    agent.env("GITHUB_SERVER_URL", world.github.web_url().trim_end_matches("/acme/shop"));
    agent.env("GITHUB_EVENT_NAME", "issues");
    agent.env("GITHUB_EVENT_PATH", world.put_outside("event.json", event.to_string()));
    Running::start(&mut agent).finish()
}

/// Writes a suite whose one task is the shop, and gives its path.
pub(crate) fn suite(world: &World) -> String {
    world.put_outside("suite/rates/task.md", RATES_TASK);
    world.put_outside("suite/rates/task.toml", format!("test = \"{TEST}\"\n"));
    for (name, content) in &FILES[..2] {
        world.put_outside(&format!("suite/rates/repo/{name}"), content);
    }
    world.path("suite").display().to_string()
}
