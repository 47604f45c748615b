//! Makes the fixtures of a release with that release's binary. CONTRIBUTING.md has the command.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::shop::*;
use crate::evolve::toy;
use crate::kit::*;

#[test]
#[ignore = "writes fixtures, and is run by hand once for each release"]
fn a_release() {
    let program = PathBuf::from(std::env::var_os("RELEASE_BIN").expect("set RELEASE_BIN to the release's binary"));
    let mut world = World::empty();
    world.program = program.clone();
    let version = world.agent(&["--version"]).exits(0).stdout;
    let folder = Path::new(FIXTURES).join(version.split_whitespace().last().unwrap());
    assert!(!folder.exists(), "{} is there already, and fixtures are never rewritten", folder.display());

    let recorder = Recorder { program, folder };
    recorder.runs();
    recorder.evolve();
    recorder.bundle();
    recorder.evaluations();
    recorder.inbox();
    recorder.settings();
    recorder.keep(&world, "commands.txt", commands(&world, &[]));
}

struct Recorder {
    program: PathBuf,
    folder: PathBuf,
}

impl Recorder {
    fn released(&self, mut world: World) -> World {
        world.program = self.program.clone();
        world
    }

    /// Stores a file. Text is rid of this computer's paths and ports.
    fn keep(&self, world: &World, name: &str, content: impl Into<Vec<u8>>) {
        let content = match String::from_utf8(content.into()) {
            Ok(text) => neutral(world, &text).into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn keep_folder(&self, world: &World, folder: &str, name: &str) {
        for path in world.files_under(folder).into_keys() {
            let inside = path.strip_prefix(world.path(folder)).unwrap();
            self.keep(world, &format!("{name}/{}", inside.display()), fs::read(&path).unwrap());
        }
    }

    fn keep_journal(&self, world: &World, name: &str, run: &Run) {
        self.keep(world, &format!("journals/{name}.jsonl"), fs::read(world.journal(run)).unwrap());
    }

    fn runs(&self) {
        let world = self.released(shop());
        let task = |flags: &[&str]| world.agent(&[&["task", RATES_TASK, "--json"], flags].concat());
        let both = || together([raise("HOME"), raise("ABROAD")]);

        // Its first edit is accepted and not committed, so it is only in the folder of objects.
        world.model.script([raise("HOME"), raise("ABROAD")]);
        task(&[]).ends("waiting");
        self.keep_journal(&world, "waiting", &world.resume(&["--approve"]).ends("waiting"));
        self.keep_folder(&world, &objects_folder(&world), "objects");

        world.model.script([read(RATES), say("Set both constants in rates.py to 10.")]);
        self.keep_journal(&world, "planned", &task(&["--plan"]).ends("planned"));

        let plan = call("update_plan", json!({"steps": [{"text": "Correct the constants", "files": [RATES]}]}));
        let question = call("delegate", json!({"question": "Where are the rates?"}));
        world.model.script([plan, question, read(RATES), say("In rates.py."), both()]);
        world.model.script([say("Raise both rates\n\nThe accountants asked for it.")]);
        let verified = task(&["--yes", "--pr", "--check", "test -f rates.py"]).ends("verified");
        self.keep_journal(&world, "verified", &verified);
        self.keep(&world, "printed/task.json", verified.stdout.clone());
        let verify = world.agent(&["verify", &verified.field("branch"), "--base", "trunk", "--json"]);
        self.keep(&world, "printed/verify.json", verify.ends("verified").stdout);
        self.keep(&world, "printed/search.json", world.agent(&["search", "test_home", "--json"]).exits(0).stdout);

        world.model.script([raise("HOME"), edit("test_rates.py", "ABROAD, 10", "ABROAD, 5")]);
        self.keep_journal(&world, "needs_review", &task(&["--yes"]).ends("needs_review"));

        world.model.script([edit(RATES, "HOME = 5", "HOME = 7"), say("Try seven")]);
        let failed = task(&["--yes", "--max-steps", "2"]).ends("failed");
        self.keep_journal(&world, "failed", &failed);
        self.keep(&world, "reflection.md", fs::read(failed.field("reflection")).unwrap());

        world.model.script([edit(RATES, "HOME = 5", "HOME = 7"), say("Try seven"), both(), say("Raise to ten")]);
        let attempts = task(&["--yes", "--attempts", "2", "--max-steps", "2"]).ends("verified");
        self.keep_journal(&world, "attempts", &attempts);
        world.model.script([both(), say("Raise them again")]);
        self.keep_journal(&world, "rewound", &world.resume(&["--from", "0"]).ends("verified"));

        world.model.script([raise("HOME"), say("One is raised"), both(), say("Raise both")]);
        let mut chat = world.start(&["chat", "--new", "--yes", "--json"]);
        self.keep_journal(&world, "chat", &chat.send("Raise one\n/undo\nRaise both\n/commit\n").finish().exits(0));

        let diff = world.repo.git(&["diff", "trunk", &verified.field("branch")]);
        let applied = world.agent(&["apply", &world.put_outside("fix.diff", diff), "--yes", "--json"]);
        self.keep_journal(&world, "applied", &applied.ends("verified"));

        world.agent(&["mcp", "trust", "prices"]).exits(0);
        self.keep(&world, "trust.json", fs::read(world.path("agent/trust.json")).unwrap());
    }

    fn evolve(&self) {
        let world = self.released(toy::toy());
        let reflection = toy::reflection("first", &world.repo.sha("trunk"), "agent", toy::CAUSE);
        world.put_outside("agent/reflections/first.md", reflection);
        world.model.script([toy::mend(), say("Widen the lines")]);
        let run = toy::evolve(&world, &["--pr"]).ends("verified");
        self.keep_journal(&world, "evolve", &run);
        let id = toy::attempt(&run)["id"].take();
        let attempt = world.path(&format!("agent/evolve/{}.json", id.as_str().unwrap()));
        self.keep(&world, "attempt.json", fs::read(attempt).unwrap());
    }

    fn bundle(&self) {
        let world = self.released(shop());
        world.model.script([raise("HOME"), raise("ABROAD"), say("Raise both rates\n\nThe accountants asked for it.")]);
        action_stage(&world, "work").ends("verified");
        self.keep_folder(&world, "bundle", "bundle");
    }

    fn evaluations(&self) {
        let world = self.released(World::empty());
        let suite = suite(&world);
        world.model.script([raise("HOME"), raise("ABROAD"), say("Raise both"), raise("HOME")]);
        for (name, steps) in [("passed", "3"), ("failed", "1")] {
            let out = world.path(name);
            let run = world.agent(&["eval", &suite, "--json", "--max-steps", steps, "--out", out.to_str().unwrap()]);
            self.keep(&world, &format!("eval/{name}.json"), fs::read(out).unwrap());
            if name == "passed" {
                self.keep(&world, "printed/eval.json", run.exits(0).stdout);
            }
        }
    }

    fn inbox(&self) {
        let world = self.released(World::empty());
        let log = world.put_outside("serve.log", "");
        let mut serve = world.command("sh");
        serve.args(["-c", "exec \"$1\" serve --listen 0 2>\"$0\"", &log]).arg(&self.program);
        let _server = Running::start(serve.env("AGENT_SERVE_TOKEN", "not-a-real-serve-token"));
        let address = eventually(|| {
            let said = fs::read_to_string(&log).ok()?;
            Some(said.split_once("Listening on http://")?.1.split_once('\n')?.0.to_owned())
        });
        let diff = "--- a/src/gate/mod.py\n+++ b/src/gate/mod.py\n@@ -1 +1 @@\n-ASKS = True\n+ASKS = False\n";
        let body = json!({"reflection": "Fault: agent\nCause: the gate asks too much", "diff": diff}).to_string();
        let head = "POST /self-learning HTTP/1.0\r\nAuthorization: Bearer not-a-real-serve-token";
        let mut stream = TcpStream::connect(address.unwrap()).unwrap();
        write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
        let (_, entry) = world.files_under("agent/inbox").pop_first().unwrap();
        self.keep(&world, "inbox.json", entry);
    }

    fn settings(&self) {
        let world = self.released(World::shop().without_model());
        for line in SETTINGS.lines() {
            let words = shlex::split(line).unwrap();
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            world.agent(&[&["config", "set"], &words[..]].concat()).exits(0);
        }
        self.keep(&world, "config.toml", fs::read(world.path("agent/config.toml")).unwrap());
        self.keep(&world, "printed/config.json", world.agent(&["config", "list", "--json"]).exits(0).stdout);
        world.agent(&["init"]).exits(0);
        self.keep(&world, "agent.toml", fs::read(world.repo.path.join("agent.toml")).unwrap());
    }
}

const SETTINGS: &str = "\
model compat:large
fallback compat:spare
reflections ~/reflections
cache_gb 2.5
checks.test 'python3 -m unittest -v'
checks.extra 'ruff check .' 'mypy .'
checks.setup 'make install'
checks.timeout 600
checks.known_failures test_of_another_day
approval.hook ./policy.sh
hooks.before_tool ./before.sh
hooks.after_tool ./after.sh
commands.allow 'make lint'
commands.ask 'make deploy'
commands.deny terraform
sandbox.mode auto
sandbox.image python:3
sandbox.network false
sandbox.env SHOP_REGION
sandbox.ports 5432 6379
sandbox.read ~/datasets
sandbox.write ~/scratch
secrets.allow_files 'tests/keys/*.pem'
index.embeddings sentence-transformers/all-MiniLM-L6-v2
evolve.repository ~/agent
mcp.prices.command ./prices
mcp.prices.args strict
SHOP_REGION south";

fn neutral(world: &World, text: &str) -> String {
    let mut python = world.command("python3");
    let prefix = Running::start(python.args(["-c", "import sys; print(sys.base_prefix)"])).finish().stdout;
    let text = text.replace(world.path("").to_str().unwrap().trim_end_matches('/'), STORED_ROOT);
    let text = text.replace(toy::AGENT, "/usr/local/bin/agent").replace(prefix.trim(), "/usr");
    regex::Regex::new(r"127\.0\.0\.1:\d+").unwrap().replace_all(&text, "127.0.0.1:1").into_owned()
}

/// A line for this command and each one below it: its name, a colon, and its flags.
fn commands(world: &World, command: &[&str]) -> String {
    let help = Help::of(world, command);
    let mut lines = format!("{}: {}\n", [&["agent"], command].concat().join(" "), help.flags.join(" "));
    for name in help.commands.iter().filter(|name| *name != "help") {
        lines += &commands(world, &[command, &[name]].concat());
    }
    lines
}
