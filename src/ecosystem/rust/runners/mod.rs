//! `cargo test` and nextest, reached through a shim on `PATH`. On stable Rust both report only as text.

mod features;
mod libtest;
mod nextest;
mod panics;

use std::io;
use std::path::Path;

use crate::ecosystem::results::Results;
use crate::ecosystem::runners::{Console, Detected, FinishedRun, Hooks, Linters, Project, Report, Runners, Scope};
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::{TreeFiles, file_name, joined};
use crate::types::text::{pattern, strip_ansi};

pub(super) struct RustRunners;

impl Runners for RustRunners {
    fn manifests(&self) -> &'static [&'static str] {
        &["Cargo.toml"]
    }

    fn detect(&self, project: Project<'_>) -> Option<Detected> {
        if !project.has("Cargo.toml") {
            return None;
        }
        let command = if manifest(project).contains_key("workspace") { "cargo test --workspace" } else { "cargo test" };
        Some(Detected {
            command: format!("{command}{}", features::in_ci(project)),
            further: Vec::new(),
            has_manifest: true,
        })
    }

    fn covers(&self, steps: &[Step], project: Project<'_>, _: &[String]) -> bool {
        let Some(root) = project.outwards().find(|outer| manifest(*outer).contains_key("workspace")) else {
            return false;
        };
        let settings = manifest(root);
        let excluded = settings["workspace"].get("exclude").and_then(toml::Value::as_array);
        let mut excluded = excluded.into_iter().flatten().filter_map(toml::Value::as_str);
        if excluded.any(|folder| project.outwards().any(|outer| outer.folder == joined(root.folder, folder))) {
            return false;
        }
        let own_features = features::in_ci(project);
        steps.iter().any(|step| {
            let has = |flags: &[&str]| step.command.texts().iter().any(|word| flags.contains(word));
            let takes_all = !settings.contains_key("package") && settings["workspace"].get("default-members").is_none();
            step.folder == root.folder
                && self.runner_of(step, project.files).is_some()
                && (takes_all || has(&["--workspace", "--all"]))
                && (own_features.is_empty() || has(&["--all-features"]))
                && !has(&["-p", "--package", "--exclude"])
        })
    }

    fn names_of(&self, project: Project<'_>) -> Vec<String> {
        let manifest = manifest(project);
        Vec::from_iter(manifest.get("package").and_then(|package| Some(package.get("name")?.as_str()?.into())))
    }

    fn linters(&self) -> Linters {
        Linters { lint: "cargo clippy", types: "cargo check", format: "cargo fmt|rustfmt" }
    }

    fn runner_of(&self, step: &Step, _: TreeFiles<'_>) -> Option<&'static str> {
        let mut words = step.command.texts();
        if step.command.program() != "cargo" || words.contains(&"--no-run") {
            return None;
        }
        words.retain(|word| !word.starts_with(['+', '-']));
        match words[..] {
            [_, "test" | "t", ..] => Some(libtest::RUNNER),
            [_, "nextest", "run" | "r", ..] => Some(nextest::RUNNER),
            _ => None,
        }
    }

    fn main_sources(&self, step: &Step, files: TreeFiles<'_>) -> Vec<String> {
        let words: Vec<_> = step
            .command
            .texts()
            .into_iter()
            .take_while(|word| *word != "--")
            .flat_map(|word| word.split('='))
            .collect();
        if step.command.program() != "cargo" || !words.contains(&"run") || words.contains(&"nextest") {
            return Vec::new();
        }
        let value = |flags: &[&str]| words.windows(2).find(|pair| flags.contains(&pair[0])).map(|pair| pair[1]);
        let endings = match (value(&["--bin"]), value(&["--example"]), value(&["-p", "--package"])) {
            (Some(name), ..) => {
                vec![format!("bin/{name}.rs"), format!("bin/{name}/main.rs"), format!("{name}/src/main.rs")]
            }
            (_, Some(name), _) => vec![format!("examples/{name}.rs"), format!("examples/{name}/main.rs")],
            (.., Some(name)) => vec![format!("{name}/src/main.rs")],
            _ => return vec![joined(&step.folder, "src/main.rs")],
        };
        files
            .paths
            .iter()
            .filter(|path| endings.iter().any(|ending| Path::new(path).ends_with(ending)))
            .cloned()
            .collect()
    }

    fn install(&self, hooks: &mut Hooks<'_>) -> io::Result<()> {
        let mut target = String::new();
        let mut names = Vec::new();
        match hooks.scope {
            Scope::All => {}
            Scope::Only(ids) => names.extend(ids.iter().map(|id| name(id).to_owned())),
            Scope::Filter(text) => match pattern!(r"(?:^|/)tests/([\w-]+)(?:/main)?\.rs$").captures(text) {
                Some(found) => target = format!("--test={}", &found[1]),
                None => names.extend(filter(text)),
            },
        }
        let filterset = if names.is_empty() { target.clone() } else { nextest::filterset(&names) };
        let variables = [("target", &*target), ("names", &names.join(" ")), ("filterset", &filterset)];
        hooks.shim("cargo", &variables, include_str!("cargo.sh"))
    }

    fn read(&self, run: &FinishedRun<'_>) -> Vec<Results> {
        let mut all = Vec::new();
        for report in run.reports_of("cargo") {
            all.push(read_report(&report, libtest::RUNNER, libtest::read));
        }
        for report in run.reports_of("nextest") {
            all.push(read_report(&report, nextest::RUNNER, nextest::read));
        }
        all
    }

    /// For a cargo that is started by its path, or by a subcommand such as `cargo llvm-cov`.
    fn read_console(&self, output: &str) -> Option<Results> {
        nextest::read(output).or_else(|| libtest::read(output)).or_else(|| uncompiled(output, libtest::RUNNER))
    }

    fn console(&self) -> Console {
        Console {
            noise: r"^\s+(Compiling|Downloading|Downloaded|Checking|Fresh|Updating|Locking|Adding|Blocking|Finished) ",
            failure: r"^(---- .* ----$|error(\[\w+\])?: )|\.\.\. FAILED$",
            summary: r"^(failures:$|test result: )",
            ending: r"^(test result: |     Summary \[)",
            missing: r"^error: no such (sub)?command",
            load_error: r"^error(\[E\d+\]: |: cannot find ).*",
            missing_name: r"^error(\[E0(026|4(05|07|12|2[2-5]|3[23])|53[12]|5(59|60|83|99)|60[39])\]|: cannot find )",
        }
    }
}

fn read_report(report: &Report, runner: &str, read: fn(&str) -> Option<Results>) -> Results {
    let text = strip_ansi(&report.text);
    let ran_nothing = || Results { complete: report.exit_code == Some(0), ..Results::of(runner) };
    let mut results = read(&text).or_else(|| uncompiled(&text, runner)).unwrap_or_else(ran_nothing);
    results.complete &= report.exit_code.is_some();
    results
}

fn uncompiled(output: &str, runner: &str) -> Option<Results> {
    let names = output.lines().filter_map(|line| line.strip_prefix("error: could not compile `")?.split('`').next());
    let results = Results { unloaded: names.map(String::from).collect(), complete: false, ..Results::of(runner) };
    if results.unloaded.is_empty() { None } else { Some(results) }
}

fn manifest(project: Project<'_>) -> toml::Table {
    project.text("Cargo.toml").parse().unwrap_or_default()
}

/// The part of an id that the test binary knows. rustdoc splits a filter at spaces.
fn name(id: &str) -> &str {
    let name = id.split_once(".rs::").map_or(id, |(_, name)| name);
    name.split_whitespace().rfind(|word| !word.starts_with('-')).unwrap_or_default()
}

/// A source file stands for its module.
fn filter(text: &str) -> Option<String> {
    let Some(file) = text.strip_suffix(".rs") else { return Some(name(text).into()) };
    match name(file_name(file.trim_end_matches("/mod"))) {
        "lib" | "main" => None,
        module => Some(format!("{module}::")),
    }
}
