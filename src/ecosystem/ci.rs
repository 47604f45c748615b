//! The commands that a repository's CI runs on a push or a pull request, as far as they can be run elsewhere.

use serde_json::Value;

use super::steps::{Step, Steps};
use super::tree::{TreeFiles, extension, folder_of, joined};
use crate::types::text::pattern;

/// The actions that stand for one command.
const ACTIONS: [(&str, &str); 5] = [
    ("pre-commit/action", "pre-commit run --all-files"),
    ("astral-sh/ruff-action", "ruff check"),
    ("chartboost/ruff-action", "ruff check"),
    ("psf/black", "black --check ."),
    ("golangci/golangci-lint-action", "golangci-lint run"),
];
/// GitLab's references are followed this far.
const DEEPEST: usize = 4;
/// The variables that say what to test, and not how the machine is set up.
pub(super) const TEST_VARIABLES: [&str; 2] = ["DJANGO_SETTINGS_MODULE", "PYTHONPATH"];

pub(super) struct Job {
    pub file: String,
    pub lines: Vec<Line>,
    /// All its scripts, with the lines that cannot be run elsewhere.
    pub text: String,
}

impl Job {
    /// What all its scripts come down to, from the root and whatever their conditions.
    pub fn steps(&self, files: TreeFiles<'_>) -> Vec<Step> {
        Steps::of(&pattern!(r"\$\{\{.*?\}\}").replace_all(&self.text, "$$VALUE"), files).list
    }
}

/// One line of a script, with no variable in it.
#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    /// Where it runs, from the root.
    pub folder: String,
    /// Each as `NAME=value`.
    pub variables: Vec<String>,
}

pub(super) fn jobs(files: TreeFiles<'_>) -> Vec<Job> {
    let start = files.paths.partition_point(|path| path.as_str() < ".github/workflows/");
    let workflows = files.paths[start..].iter().take_while(|path| path.starts_with(".github/workflows/"));
    let workflows =
        workflows.filter(|path| folder_of(path) == ".github/workflows" && matches!(extension(path), "yml" | "yaml"));
    let mut jobs: Vec<_> = workflows.flat_map(|path| of_github(path, &parse(&files.text(path)))).collect();
    if files.has(".gitlab-ci.yml") {
        jobs.extend(of_gitlab(&parse(&files.text(".gitlab-ci.yml"))));
    }
    jobs
}

/// What some of the lines of CI come down to.
pub(super) fn steps_of_lines(files: TreeFiles<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<Step> {
    let lines = jobs(files).into_iter().flat_map(|job| job.lines).filter(|line| is_wanted(&line.text));
    lines.flat_map(|line| Steps::in_folder(&line.folder, &line.text, files).list).collect()
}

/// Whether an option or a variable asks for tests that cannot pass offline.
pub(super) fn needs_a_service(text: &str) -> bool {
    pattern!(r"(?i)://|network|online|remote|(\b|_|run)live|integration|e2e|docker|_(host|port)=").is_match(text)
}

/// What is not YAML has no jobs, for the forge as for us.
pub(crate) fn parse(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_default()
}

/// Whether a push or a pull request starts the workflow.
pub(crate) fn checks_changes(workflow: &Value) -> bool {
    let is_wanted = |event: &str| ["push", "pull_request"].contains(&event);
    match &workflow["on"] {
        Value::String(event) => is_wanted(event),
        Value::Array(events) => events.iter().filter_map(Value::as_str).any(is_wanted),
        Value::Object(events) => events.keys().any(|event| is_wanted(event)),
        _ => false,
    }
}

fn of_github(path: &str, workflow: &Value) -> Vec<Job> {
    let events = &workflow["on"];
    let push = &events["push"];
    let is_for_releases =
        push.get("tags").is_some() && push.get("branches").is_none() && events.get("pull_request").is_none();
    if is_for_releases || !(checks_changes(workflow) || events.get("workflow_call").is_some()) {
        return Vec::new();
    }
    let mut jobs = Vec::new();
    for job in workflow["jobs"].as_object().into_iter().flat_map(|jobs| jobs.values()) {
        let machine = job["runs-on"].as_str().unwrap_or_default();
        let steps = job["steps"].as_array().into_iter().flatten();
        let needs_nightly = steps.clone().any(|step| format!("{}{}", step["uses"], step["with"]).contains("nightly"));
        if machine.starts_with("windows") || needs_nightly || job["continue-on-error"] == true {
            continue;
        }
        let text = steps.clone().filter_map(|step| step["run"].as_str()).collect::<Vec<_>>().join("\n");
        let mut lines = Vec::new();
        for step in steps.filter(|step| step["continue-on-error"] != true && step["if"].is_null()) {
            let stands_for = command_of_action(step);
            let places = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]];
            let folder = places.iter().find_map(|place| place["working-directory"].as_str()).unwrap_or_default();
            if let (Some(script), false) = (step["run"].as_str().or(stands_for.as_deref()), folder.contains('$')) {
                lines.extend(lines_of(script, folder, &variables(&[&step["env"], &job["env"], &workflow["env"]])));
            }
        }
        jobs.push(Job { file: path.into(), lines, text });
    }
    jobs
}

fn command_of_action(step: &Value) -> Option<String> {
    let input = |name: &str| step["with"][name].as_str();
    match step["uses"].as_str()?.split('@').next()? {
        "actions-rs/cargo" => Some(format!("cargo {} {}", input("command")?, input("args").unwrap_or_default())),
        action => ACTIONS.iter().find(|(name, _)| *name == action).map(|(_, line)| (*line).into()),
    }
}

fn of_gitlab(pipeline: &Value) -> Vec<Job> {
    let jobs = pipeline.as_object().into_iter().flatten();
    let required = jobs.filter(|(name, job)| !name.starts_with('.') && job["allow_failure"] != true);
    let job_of = |(_, job): (_, &Value)| {
        let parts = ["before_script", "script"].map(|key| inherited(pipeline, job, key, DEEPEST));
        let script = parts.map(|part| script_of(pipeline, part, DEEPEST)).join("\n");
        let variables = variables(&[inherited(pipeline, job, "variables", DEEPEST), &pipeline["variables"]]);
        Job { file: ".gitlab-ci.yml".into(), lines: lines_of(&script, "", &variables), text: script }
    };
    required.map(job_of).collect()
}

/// An anchor or a `!reference` puts one list of lines inside another.
fn script_of(pipeline: &Value, part: &Value, depth: usize) -> String {
    match part.as_array().filter(|_| depth > 0).map(Vec::as_slice) {
        Some([Value::String(job), Value::String(key)]) if !pipeline[job][key].is_null() => {
            script_of(pipeline, &pipeline[job][key], depth - 1)
        }
        Some(items) => Vec::from_iter(items.iter().map(|item| script_of(pipeline, item, depth - 1))).join("\n"),
        None => part.as_str().unwrap_or_default().into(),
    }
}

/// The job's own value, or that of the last job that it `extends`.
fn inherited<'a>(pipeline: &'a Value, job: &'a Value, key: &str, depth: usize) -> &'a Value {
    let extends = &job["extends"];
    let parents = extends.as_array().map_or(std::slice::from_ref(extends), Vec::as_slice).iter().rev();
    let parents = parents.filter_map(Value::as_str).filter(|_| job[key].is_null() && depth > 0);
    let mut values = parents.map(|name| inherited(pipeline, &pipeline[name], key, depth - 1));
    values.find(|value| !value.is_null()).unwrap_or(&job[key])
}

fn variables(tables: &[&Value]) -> Vec<String> {
    let assignment = |name: &&str| {
        let value = tables.iter().find_map(|table| table[name].as_str())?;
        if pattern!(r"^[\w./:-]+$").is_match(value) { Some(format!("{name}={value}")) } else { None }
    };
    TEST_VARIABLES.iter().filter_map(assignment).collect()
}

/// A script with conditions or loops gives none, since any of its lines may not run.
fn lines_of(script: &str, folder: &str, variables: &[String]) -> Vec<Line> {
    if pattern!(r"(?m)^\s*(fi|done|esac|\})\s*$|<<").is_match(script) {
        return Vec::new();
    }
    let mut folder = joined("", folder);
    let mut lines = Vec::new();
    let script = pattern!(r"\s*\\\r?\n\s*").replace_all(script, " ");
    // A report's name often tells the jobs of a matrix apart, and chooses no test.
    let report = pattern!(r" --(junit-?xml|cov-report|html)[= ][^\s$]*\$(\{\{.*?\}\}|\S)*");
    // Nor does the choice of a Rust toolchain.
    let script = pattern!(r"\bcargo \+\$\{\{.*?\}\}").replace_all(&script, "cargo");
    let mut previous = folder.clone();
    let mut enter = |folder: &mut String, inner: &str| {
        let next = if inner == "-" { previous.clone() } else { joined(folder, inner) };
        previous = std::mem::replace(folder, next);
    };
    for mut text in report.replace_all(&script, "").lines().map(str::trim).filter(|text| !text.starts_with('#')) {
        if let Some((_, [inner, rest])) =
            pattern!(r"^cd ([^\s;&]+) *(?:$|&&|;) *(.*)").captures(text).map(|it| it.extract())
        {
            enter(&mut folder, inner);
            text = rest;
        }
        if !text.is_empty() && !text.contains(['$', '`']) && !folder.contains('$') {
            lines.push(Line { text: text.into(), folder: folder.clone(), variables: variables.into() });
        }
        // One in a subshell or in quotes does not last.
        let lasting = pattern!(r#"\([^)]*\)|'[^']*'|"[^"]*""#).replace_all(text, "$$");
        for found in pattern!(r"(?:^|&&|;) *cd ([^\s;&]+)").captures_iter(&lasting) {
            enter(&mut folder, &found[1]);
        }
    }
    lines
}
