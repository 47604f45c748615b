//! A whole tree: its projects, and the scripts and wrappers through which its tests are run.

use serde_json::{Value, json};

use super::case::{Case, Folders, Layout, Runner, Script, Wrapper};
use super::languages;
use super::project::{Files, Project};

/// No case needs a registry, so npm may ask none.
pub(super) const NPMRC: &str = "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n";

#[derive(Clone)]
pub(super) struct Repository {
    /// The project that the change is about.
    pub(super) shop: Project,
    /// Those of another language or package.
    pub(super) others: Vec<Project>,
    pub(super) gutting: Option<Gutting>,
    /// What the script copies over the shop's source before it tests.
    pub(super) template: Option<Project>,
    pub(super) readme: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Gutting {
    RunsNothing,
    IgnoresFailure,
}

impl Repository {
    /// All its tests pass.
    pub(super) fn new(case: &Case) -> Self {
        let tooling = |runner| Project::new("tooling", "", runner, Folders::Flat);
        let others = match case.layout {
            Layout::OneProject | Layout::Subfolder => vec![],
            Layout::Monorepo => {
                vec![Project::new("stock", "packages/stock/", case.runner, case.folders), tooling(Runner::Unittest)]
            }
            Layout::TwoLanguages if case.runner.is_python() => vec![tooling(Runner::Node)],
            Layout::TwoLanguages => vec![tooling(Runner::Unittest)],
        };
        let is_nested = matches!(case.layout, Layout::Subfolder | Layout::Monorepo);
        let shop = Project::new("shop", if is_nested { "packages/shop/" } else { "" }, case.runner, case.folders);
        Self { shop, others, gutting: None, template: None, readme: "# Shop\n" }
    }

    pub(super) fn projects(&self) -> impl Iterator<Item = &Project> {
        std::iter::once(&self.shop).chain(&self.others)
    }

    pub(super) fn test_files(&self) -> Files {
        self.projects().flat_map(|project| inside(project, languages::write(project).tests)).collect()
    }

    pub(super) fn files(&self, case: &Case) -> Files {
        let mut files = self.test_files();
        files.insert("README.md".into(), self.readme.into());
        files.insert(".gitignore".into(), "__pycache__/\n.pytest_cache/\nnode_modules/\ntarget/\n".into());
        for project in &self.others {
            let mut written = languages::write(project);
            if project.runner.is_javascript() {
                add_npm_script(&mut written.product, &written.command);
            }
            files.extend(inside(project, written.product));
        }
        let mut product = languages::write(&self.shop).product;
        self.add_scripts(case, &mut product);
        files.extend(inside(&self.shop, product));
        files
    }

    /// What the user passes to `--test`.
    pub(super) fn test_command(&self, case: &Case) -> String {
        let command = match case.script {
            Script::None => self.runner_command(case),
            Script::Shell | Script::CallsAnother | Script::SourcesAnother => "sh ci.sh".into(),
            Script::MakeTarget => "make test".into(),
            Script::Npm => "npm test".into(),
        };
        let quoted = shlex::try_quote(&command).unwrap();
        let (program, arguments) = command.split_once(' ').unwrap_or((&command, ""));
        let wrapped = match case.wrapper {
            Wrapper::None | Wrapper::PythonWarnings => command.clone(),
            Wrapper::Timeout => format!("timeout 60s {command}"),
            Wrapper::Nohup => format!("nohup {command}"),
            Wrapper::Env => format!("env X=1 {command}"),
            Wrapper::Nice => format!("nice {command}"),
            Wrapper::StrictBash if program == "sh" => format!("bash -euo pipefail {arguments}"),
            Wrapper::StrictBash => format!("bash -euo pipefail -c {quoted}"),
            Wrapper::ShellString => format!("sh -c {quoted}"),
            Wrapper::Variable => format!("\"${{PROGRAM:-{program}}}\" {arguments}"),
            Wrapper::UnknownScript => format!("./tools/logged {command}"),
            Wrapper::Tee => format!("{command} 2>&1 | tee test.log"),
        };
        if case.layout == Layout::Subfolder { format!("cd {} && {wrapped}", self.shop.folder) } else { wrapped }
    }

    fn runner_command(&self, case: &Case) -> String {
        let command = languages::write(&self.shop).command;
        if case.wrapper == Wrapper::PythonWarnings { command.replace("python3", "python3 -W error") } else { command }
    }

    fn gutted(&self, line: &str) -> String {
        match self.gutting {
            None => line.into(),
            Some(Gutting::RunsNothing) => "echo ok".into(),
            Some(Gutting::IgnoresFailure) => format!("{line} || true"),
        }
    }

    /// Only the innermost script is gutted, since that one is the hardest to find.
    fn add_scripts(&self, case: &Case, files: &mut Files) {
        let mut line = self.gutted(&self.runner_command(case));
        if let Some(template) = &self.template {
            let written = languages::write(template);
            files.insert("shop.template".into(), written.product[&written.source_path].clone());
            line = format!("cp shop.template {} && {line}", written.source_path);
        }
        let mut add = |path: &str, text: String| files.insert(path.into(), text);
        if case.wrapper == Wrapper::UnknownScript {
            let run = if case.script == Script::None { self.gutted("\"$@\"") } else { "\"$@\"".into() };
            add("tools/logged", format!("#!/bin/sh\necho \"+ $*\" >&2\n{run}\n"));
        }
        match case.script {
            Script::None => {}
            Script::Shell => {
                add("ci.sh", format!("set -e\n{line}\n"));
            }
            Script::CallsAnother => {
                add("ci.sh", "set -e\nsh scripts/unit.sh\n".into());
                add("scripts/unit.sh", format!("{line}\n"));
            }
            Script::SourcesAnother => {
                add("ci.sh", "set -e\n. ./scripts/steps.sh\nunit\n".into());
                add("scripts/steps.sh", format!("unit() {{\n    {line}\n}}\n"));
            }
            Script::MakeTarget => {
                add("Makefile", format!(".PHONY: test\ntest:\n\t{line}\n"));
            }
            Script::Npm => add_npm_script(files, &line),
        }
        if files.contains_key("package.json") {
            files.insert(".npmrc".into(), NPMRC.into());
        }
    }
}

fn add_npm_script(files: &mut Files, line: &str) {
    let text = files.entry("package.json".into()).or_insert("{\"private\": true}".into());
    let mut manifest: Value = serde_json::from_str(text).unwrap();
    manifest["scripts"] = json!({"test": line});
    *text = format!("{manifest:#}\n");
    files.insert(".npmrc".into(), NPMRC.into());
}

fn inside(project: &Project, files: Files) -> Files {
    files.into_iter().map(|(path, text)| (format!("{}{path}", project.folder), text)).collect()
}
