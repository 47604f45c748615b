//! The scripts behind `action.yml`, with a release server on loopback and stand-ins for the program and for Rust.

use std::fs;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::kit::*;

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const ARCHIVE: &str = "agent-aarch64-unknown-linux-gnu.tar.gz";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const PROGRAM: &str = "#!/bin/sh\necho agent\n";

fn start(world: &World, script: &str, variables: &[(&str, &str)]) -> Running {
    let mut command = world.command("bash");
    command.arg(format!("{}/action/{script}", env!("CARGO_MANIFEST_DIR")));
    command.env("RUNNER_TEMP", world.path("tmp")).env("GITHUB_OUTPUT", world.put_outside("outputs", ""));
    command.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "ARM64"), ("ACTION_REPOSITORY", "acme/agent")]);
    Running::start(command.envs(variables.iter().copied()))
}

fn output(world: &World, name: &str) -> Option<String> {
    let outputs = fs::read_to_string(world.path("outputs")).unwrap();
    outputs.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

fn release(program: &str) -> World {
    let world = World::empty();
    world.put("agent", program);
    world.put_outside("release/COMMIT", format!("{COMMIT}\n"));
    let archive = world.path("release").join(ARCHIVE);
    Running::start(world.command("tar").arg("-czf").arg(&archive).arg("agent")).finish().exits(0);
    world.put_outside("release/SHA256SUMS", format!("{:x}  {ARCHIVE}\n", Sha256::digest(fs::read(archive).unwrap())));
    world
}

fn install(world: &World, reference: &str) -> Run {
    let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (listener, folder) = (server.clone(), world.path("release"));
    std::thread::spawn(move || {
        for request in listener.incoming_requests() {
            let name = request.url().strip_prefix(&format!("/acme/agent/releases/download/{TAG}/"));
            let file = name.and_then(|name| fs::read(folder.join(name)).ok());
            let status = if file.is_some() { 200 } else { 404 };
            request.respond(tiny_http::Response::from_data(file.unwrap_or_default()).with_status_code(status)).unwrap();
        }
    });
    let origin = format!("http://{}", server.server_addr());
    let run = start(world, "install.sh", &[("GITHUB_SERVER_URL", &origin), ("ACTION_REF", reference)]).finish();
    server.unblock();
    run
}

#[test]
fn a_release_is_installed_by_its_tag_or_its_commit() {
    for reference in [TAG, TAG.split('.').next().unwrap(), COMMIT] {
        let world = release(PROGRAM);
        install(&world, reference).exits(0);
        assert_eq!(fs::read_to_string(output(&world, "binary").unwrap()).unwrap(), PROGRAM);
        assert_eq!(output(&world, "build-key"), None);
    }
}

#[test]
fn a_wrong_or_absent_checksum_is_an_error() {
    for sums in [format!("{}  {ARCHIVE}\n", "0".repeat(64)), String::new()] {
        let world = release("#!/bin/sh\necho started\n");
        world.put_outside("release/SHA256SUMS", sums);
        let run = install(&world, TAG).exits(1);
        assert_mentions(&run.stdout, &["::error::", "checksum"]);
        assert_omits(&run.stdout, &["started"]);
        assert_eq!(output(&world, "build-key"), None);
    }
}

#[test]
fn with_no_release_that_fits_a_build_is_asked_for() {
    let missing = release(PROGRAM);
    fs::remove_dir_all(missing.path("release")).unwrap();
    let (good, broken, other_commit) = (release(PROGRAM), release("#!/bin/sh\nexit 1\n"), "f".repeat(40));
    for (world, reference) in [(&missing, TAG), (&broken, TAG), (&good, "main"), (&good, &other_commit)] {
        assert_mentions(&install(world, reference).exits(0).stdout, &["built from source"]);
        assert_matches(&output(world, "build-key").unwrap(), "^agent-aarch64-.*-[0-9a-f]{64}$");
        assert!(!fs::exists(output(world, "binary").unwrap()).unwrap());
    }
}

#[test]
fn the_build_is_of_the_actions_source_and_sees_no_key() {
    let world = World::empty();
    world.put_outside("bin/rustup", "#!/bin/sh\n");
    let cargo = "#!/bin/sh\nfor last; do :; done\nmkdir \"$last/release\"\n{ echo \"$*\"; pwd; env; } >\"$last/release/agent\"\n";
    world.put_outside("bin/cargo", cargo);
    let (path, binary) = (format!("{}:/usr/bin:/bin", world.path("bin").display()), world.put_outside("built", ""));
    start(&world, "build.sh", &[("PATH", &path), ("BINARY", &binary)]).finish().exits(0);

    let seen = fs::read_to_string(binary).unwrap();
    let toolchain = concat!("RUSTUP_TOOLCHAIN=", env!("CARGO_PKG_RUST_VERSION"));
    assert_mentions(&seen, &["build --release --locked", concat!("\n", env!("CARGO_MANIFEST_DIR"), "\n"), toolchain]);
    assert_omits(&seen, &[KEY, TOKEN]);
}

fn run(world: &World, program: &str, inputs: &[(&str, &str)]) -> Running {
    let binary = world.put_outside("program", format!("#!/bin/sh\n{program}\n"));
    start(world, "run.sh", &[&[("BINARY", binary.as_str()), ("BUNDLE", "out")], inputs].concat())
}

#[test]
fn inputs_arrive_as_they_were_written() {
    let world = World::empty();
    let inputs = [
        ("INPUT_TEST", "echo \"$(date)\" 'a b'"),
        ("INPUT_CHECK", "ruff check .\n\n-x *\n"),
        ("INPUT_DRAFT", "true"),
        ("INPUT_ALLOW_NETWORK", "false"),
        ("INPUT_SANDBOX_HOSTS", "cdn.test"),
        ("INPUT_SANDBOX_PORTS", "5432\n6379"),
        ("INPUT_SANDBOX_READ", "/a \"b\"\\$c\n/d"),
    ];
    let program = "printf '%s|' \"$@\"; cat \"$AGENT_HOME/config.toml\" >&2";
    let seen = run(&world, program, &inputs).finish().exits(0);
    assert_eq!(
        seen.stdout,
        "action|--bundle=out|--test=echo \"$(date)\" 'a b'|--check=ruff check .|--check=-x *|--draft|"
    );
    let expected =
        "[sandbox]\nenv = []\nhosts = ['cdn.test']\nports = [5432, 6379]\nread = ['/a \"b\"\\$c', '/d']\nwrite = []";
    assert_eq!(seen.stderr.parse::<toml::Table>().unwrap(), expected.parse().unwrap());

    assert_mentions(&run(&world, "", &[("INPUT_DRAFT", "yes")]).finish().exits(2).stdout, &["draft", "true or false"]);
    assert_mentions(&run(&world, "", &[("INPUT_SANDBOX_PORTS", "db")]).finish().exits(2).stdout, &["sandbox-ports"]);
}

#[test]
fn needs_review_and_no_change_leave_the_step_green() {
    let world = World::empty();
    for (agents, steps) in [(0, 0), (3, 0), (5, 0), (1, 1), (2, 2), (6, 6)] {
        run(&world, &format!("exit {agents}"), &[]).finish().exits(steps);
    }
}

#[test]
fn a_cancelled_step_lets_the_agent_finish() {
    let world = World::empty();
    let program = "trap 'echo stopping; exit 130' TERM\nkill -TERM $PPID\nwhile :; do sleep 0.1; done";
    assert_mentions(&run(&world, program, &[]).finish().exits(130).stdout, &["stopping"]);
}

#[test]
fn a_proof_with_a_hole_fails_the_check() {
    let world = World::empty();
    for (agents, steps) in [(0, 0), (3, 3), (5, 0), (1, 1)] {
        run(&world, &format!("exit {agents}"), &[("INPUT_STAGE", "verify")]).finish().exits(steps);
    }
}

#[test]
fn the_stage_for_lessons_brings_what_earlier_jobs_left_and_takes_a_rejection_as_an_answer() {
    let mut world = World::empty();
    let pack = "import sys, zipfile; zipfile.ZipFile(sys.argv[1], 'w').writestr(sys.argv[2], sys.argv[2] + '\\n')";
    for (id, file) in [("1", "reflection.md"), ("2", "patch"), ("3", "lessons.json")] {
        Running::start(world.command("python3").args(["-c", pack]).arg(world.path(id)).arg(file)).finish().exits(0);
    }
    let lists = "*name=agent-bundle*) printf '1\\n2\\n';; *name=agent-lessons*) printf '3\\n2\\n';;";
    let zips = format!("*) cat \"{}$(basename \"${{2%/zip}}\")\";;", world.path("").display());
    world.put_outside("bin/gh", format!("#!/bin/sh\ncase \"$*\" in {lists} {zips} esac\n"));
    world.put_outside(
        "bin/unzip",
        "#!/usr/bin/env python3\nimport sys, zipfile\nprint(zipfile.ZipFile(sys.argv[2]).read(sys.argv[3]).decode())\n",
    );
    world.put_first_on_path(&world.path("bin"));
    let program = "#!/bin/sh\necho \"$@\"\ncat \"$AGENT_HOME\"/reflections/* \"$AGENT_LESSONS_FOLDER\"/*\nexit 1\n";
    let (binary, bundle) = (world.put_outside("program", program), world.path("bundle").display().to_string());
    let inputs = [
        ("INPUT_STAGE", "lessons"),
        ("INPUT_LABEL", "agent"),
        ("INPUT_MINE", "true"),
        ("INPUT_ARTIFACT", "agent-bundle"),
    ];
    let places = [("BINARY", &*binary), ("BUNDLE", &bundle), ("GITHUB_REPOSITORY", "acme/shop")];
    let run = start(&world, "run.sh", &[&inputs[..], &places].concat()).finish().exits(0);
    let words: Vec<_> = run.stdout.split_whitespace().collect();
    assert_eq!(words, ["evolve", "--lessons", "--yes", "--pr", "--mine", "reflection.md", "lessons.json"]);
}
