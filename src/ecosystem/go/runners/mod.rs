//! `go test`, reached through a shim on `PATH`. An id is `package::Test/subtest`.

mod events;

use std::collections::BTreeSet;
use std::io;

use crate::ecosystem::ci;
use crate::ecosystem::results::Results;
use crate::ecosystem::runners::{Console, Detected, FinishedRun, Hooks, Linters, Project, Runners, Scope, is_beside};
use crate::ecosystem::steps::{Step, Steps};
use crate::ecosystem::tree::{TreeFiles, folder_of, joined};
use crate::types::text::pattern;

const TEST: &str = "go test ./...";

pub(super) struct GoRunners;

impl Runners for GoRunners {
    fn manifests(&self) -> &'static [&'static str] {
        &["go.mod"]
    }

    fn detect(&self, project: Project<'_>) -> Option<Detected> {
        if !project.has("go.mod") || !has_tests(project) {
            return None;
        }
        Some(Detected { command: TEST.into(), further: with_build_tags(project), has_manifest: true })
    }

    /// A module with no tests must still build. One that only lists tools has no package.
    fn detect_optional_part<'a>(&self, part: Project<'a>, is_changed: bool) -> Option<(&'a str, String)> {
        let is_used_by = |outer: Project<'_>| {
            let text = outer.text("go.work");
            let mut used = pattern!(r#"(?m)^\s*(?:use\s+)?"?([^\s"]+)"?\s*(?://.*)?$"#).captures_iter(&text);
            used.any(|found| joined(outer.folder, &found[1]) == part.folder)
        };
        let is_never_built = pattern!(r"(?m)^//go:build (tools|ignore)\b");
        let has_code = || part.paths().any(|path| path.ends_with(".go") && !is_never_built.is_match(&part.text(path)));
        let is_joined = || part.text("go.mod").contains("=> .") || part.outwards().any(is_used_by);
        let is_reached = || (is_changed && !is_beside(part.folder)) || is_joined();
        let is_untested = part.has("go.mod") && !has_tests(part) && is_reached() && has_code();
        is_untested.then(|| (part.folder, TEST.into()))
    }

    fn names_of(&self, project: Project<'_>) -> Vec<String> {
        Vec::from_iter(pattern!(r"(?m)^module\s+(\S+)").captures(&project.text("go.mod")).map(|found| found[1].into()))
    }

    fn linters(&self) -> Linters {
        Linters { lint: "go vet|golangci-lint run|staticcheck|revive", types: "", format: "gofmt|goimports|gofumpt" }
    }

    fn runner_of(&self, step: &Step, _: TreeFiles<'_>) -> Option<&'static str> {
        match (step.command.program(), &step.command.texts()[..]) {
            ("go", [_, "test", rest @ ..]) if !rest.contains(&"-c") => Some(events::RUNNER),
            _ => None,
        }
    }

    fn main_sources(&self, step: &Step, files: TreeFiles<'_>) -> Vec<String> {
        let ("go", [_, "run", rest @ ..]) = (step.command.program(), &step.command.texts()[..]) else {
            return Vec::new();
        };
        let mut operands =
            rest.iter().skip_while(|word| !word.starts_with('.') && !word.contains(['/', '.'])).peekable();
        let package = operands.peek().map(|word| joined(&step.folder, word));
        let named: Vec<_> =
            operands.take_while(|word| word.ends_with(".go")).map(|word| joined(&step.folder, word)).collect();
        let in_package =
            files.paths.iter().filter(|path| path.ends_with(".go") && Some(folder_of(path)) == package.as_deref());
        in_package.cloned().chain(named).collect()
    }

    fn install(&self, hooks: &mut Hooks<'_>) -> io::Result<()> {
        let mut names = String::new();
        let mut package = String::new();
        match hooks.scope {
            Scope::All => {}
            Scope::Only(ids) => {
                let outermost = ids.iter().filter_map(|id| name_pattern(id).split('/').next().map(String::from));
                names = format!("^({})$", Vec::from_iter(BTreeSet::from_iter(outermost)).join("|"));
            }
            // Go selects by package, not by file.
            Scope::Filter(file) if file.ends_with(".go") => package = format!("./{}", folder_of(file)),
            Scope::Filter(text) if text.contains('/') && !text.contains("::") && !text.starts_with("Test") => {
                package = format!("./{text}");
            }
            Scope::Filter(text) => names = name_pattern(text),
        }
        hooks.shim(
            "go",
            &[("names", &names), ("package", &package)],
            concat!(include_str!("../c_files.sh"), include_str!("go.sh")),
        )
    }

    fn read(&self, run: &FinishedRun<'_>) -> Vec<Results> {
        run.reports_of("go").iter().map(events::read).collect()
    }

    fn console(&self) -> Console {
        Console {
            noise: r"^\s*(--- PASS: |=== (RUN|PAUSE|CONT|NAME) )|^\?   \t",
            failure: r"^\s*--- FAIL: ",
            summary: r"^FAIL(\t|$)",
            ending: r"^(ok  |FAIL|\?   )\t",
            missing: "",
            load_error: events::COMPILE_ERROR,
            missing_name: r"^\S+\.go:\d+:\d+: (.*\bundefined\b|unknown field |no required module |package .* is not in )",
        }
    }
}

/// A call for each set of tags with which CI or `make test` runs the module's tests.
fn with_build_tags(project: Project<'_>) -> Vec<String> {
    let mut steps = ci::steps_of_lines(project.files, |line| pattern!(r"-tags|make|\.sh").is_match(line));
    steps.extend(Steps::in_folder(project.folder, "make test", project.files).list);
    let tags_of = |step: &Step| {
        let words = step.command.texts().join("\n");
        let found = pattern!(r"(?ms)\A(?:go\ntest|gotestsum)\b.*?^--?tags[=\n]([\w.][\w., ]*)$").captures(&words)?;
        Some(found[1].replace(' ', ","))
    };
    let tags = steps.iter().filter(|step| step.folder == project.folder).filter_map(tags_of);
    let tags = BTreeSet::from_iter(tags.filter(|tags| !ci::needs_a_service(tags)));
    tags.iter().map(|tags| format!("go test -tags {tags} ./...")).collect()
}

fn has_tests(project: Project<'_>) -> bool {
    project.paths().any(|path| path.ends_with("_test.go"))
}

fn name_pattern(id: &str) -> String {
    let name = id.split_once("::").map_or(id, |(_, name)| name).replace(char::is_whitespace, "_");
    // Go rejects some of the escapes that `regex::escape` makes.
    pattern!(r"[\\.+*?()|\[\]{}^$]").replace_all(&name, r"\$0").into_owned()
}
