//! `agent demo`: the real pipeline, on a copy of the sample shop.

use std::fs;
use std::path::Path;

use super::args::DemoArgs;
use super::output::{Output, to_stderr};
use super::style::{PLAIN, Paint};
use super::{session, summary, surroundings};
use crate::config::Settings;
use crate::files::temporary_folder;
use crate::process::Process;
use crate::task::{Request, carry_out};
use crate::types::{Cancel, Context, Error, Options, REPLAY, Result, SandboxMode, Status, Work};

const TASK: &str = "Fix the Diwali promotion discount bug so that all unit tests pass.";
const TEST: &str = "python3 -m unittest -v";
const REPLIES: &str = include_str!("demo_replies.jsonl");

macro_rules! shop_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../tests/dummy_project/", $name)))),*] };
}
const SHOP: [(&str, &str); 4] = shop_files!("README.md", "discount_calculator.py", "order_service.py", "test_suite.py");

pub(super) fn run(arguments: &DemoArgs, dir: &Path, output: Output) -> Result<u8> {
    let folder = temporary_folder("agent-demo-")?;
    let shop = folder.path().join("shop");
    // A failed demo teaches nothing about real work, so by default its reflection stays with the shop.
    let (_, Settings { mut env, .. }) = surroundings(dir)?;
    env.fill("the demo", [("AGENT_REFLECTIONS".into(), folder.path().join("reflections").display().to_string())]);

    let mut session = session(shop.clone(), env, false)?;
    session.cache = Some(folder.path().join("cache"));
    require("python3", &session.cancel)?;
    require("git", &session.cancel)?;
    create_shop(&shop, &session.cancel)?;

    let yes = arguments.yes || session.approver.is_none();
    let mut options = Options { yes, ..Options::default() };
    options.checks.test = Some(TEST.into());
    if !arguments.live {
        // As a file, the replies are there for `agent resume` too.
        let file = folder.path().join("replies.jsonl");
        fs::write(&file, REPLIES).context(format!("write {}", file.display()))?;
        // The commands are known, and touch nothing but the shop.
        if session.settings()?.sandbox.mode == SandboxMode::Auto {
            options.sandbox.mode = Some(SandboxMode::Partial);
        }
        options.models.model = Some(format!("{REPLAY}{}", file.display()));
        options.limits.max_steps = REPLIES.lines().count().try_into().ok();
    }
    introduce(&shop, arguments.live);

    let outcome = carry_out(session, Request::new(Work::Task { text: TASK.into() }), options)?;
    let _kept_to_look_at = folder.keep();
    if !arguments.live && outcome.status == Status::Failed {
        to_stderr("\nRecorded replies cannot take another way when a change is refused. A live model can.\n");
    }
    summary::print(&outcome, Some(&shop), output)?;
    Ok(outcome.status.exit_code())
}

fn introduce(shop: &Path, live: bool) {
    let model = if live {
        "The configured model does the work."
    } else {
        "The model's replies are recorded (a model wrote them beforehand), so no key or network is needed.\n\
         All else is real: the tools, the gate, the tests and the commit. `agent demo --live` uses your model."
    };
    let text = format!("A small shop with a failing test is in {}\n{model}\n\nTask: {TASK}", shop.display());
    to_stderr(&Paint::stderr().block("", PLAIN, &text));
}

fn require(program: &str, cancel: &Cancel) -> Result<()> {
    let works = Process::new(program).args(["--version"]).run(cancel).is_ok_and(|finished| finished.succeeded());
    cancel.check()?;
    if works {
        return Ok(());
    }
    Err(Error::usage(format!("the demo needs {program}, which does not run here"), "install it, and put it on PATH"))
}

/// Makes a repository with one commit, whatever the user's git settings are or lack.
fn create_shop(shop: &Path, cancel: &Cancel) -> Result<()> {
    fs::create_dir(shop).context(format!("create {}", shop.display()))?;
    for (name, content) in SHOP {
        fs::write(shop.join(name), content).context(format!("write the demo's {name}"))?;
    }
    let commands: [&[&str]; 4] = [
        &["init", "--initial-branch=main", "--template="],
        &["config", "commit.gpgsign", "false"],
        &["add", "--all", "--force"],
        &["-c", "core.hooksPath=/dev/null", "commit", "--message=Open the shop"],
    ];
    for command in commands {
        let finished = Process::new("git")
            .args(["-c", "user.name=Shopkeeper", "-c", "user.email=shop@example.com"])
            .args(command)
            .dir(shop)
            .without_envs(&["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"])
            .run(cancel)?;
        if !finished.succeeded() {
            return Err(Error::outside(format!("cannot create the demo's repository: {}", finished.complaint())));
        }
    }
    Ok(())
}
