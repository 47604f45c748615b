//! What a newcomer would install to run a Python project's checks, going by its own files.

use std::collections::BTreeSet;

use super::requirements::{ONLY_NAMED, from_an_index, in_table, is_requirements_file, name_of, parse_toml};
use super::sets::{self, Kind, Set, strings};
use crate::ecosystem::ci;
use crate::ecosystem::packages::Project;
use crate::ecosystem::python::tox::{self, Tox};
use crate::ecosystem::runners;
use crate::ecosystem::tree::joined;
use crate::shell::{Script, Target};
use crate::types::text::{is_listed, pattern};

/// The packages that a check may start, and that a project often leaves undeclared.
pub(super) const TOOLS: &str =
    "pytest coverage nose2 tox ruff flake8 pylint mypy pyright black isort pycodestyle pre-commit";
/// The packages behind pytest's options.
const PLUGINS: [(&str, &str); 3] =
    [(r"--cov\b", "pytest-cov"), (r"(^|[\s'\x22])-n ?(auto|\d)", "pytest-xdist"), (r"asyncio_mode", "pytest-asyncio")];
/// What CI installs for its own sake.
const FOR_CI_ALONE: &str = "pip wheel uv poetry pdm hatch pipenv build twine codecov coveralls virtualenv nox";

#[derive(Default)]
pub(super) struct Wanted {
    pub extras: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    /// From the project's folder.
    pub files: Vec<String>,
    /// Those that belong to no extra, group or file.
    pub requirements: BTreeSet<String>,
    /// The versions of one environment in tox's matrix, which may not fit the Python at hand.
    pub pins: Vec<String>,
    /// The folders of other packages, from the project's.
    pub folders: BTreeSet<String>,
    /// What the checks start and nothing declares.
    pub tools: BTreeSet<String>,
    offered: Vec<Set>,
}

impl Wanted {
    /// Unless the project `is_locked`, tox and CI add requirements of their own.
    pub fn of(project: &Project<'_>, declares_its_own: bool, is_locked: bool) -> Self {
        let mut wanted = Self { offered: sets::offered(project.tree), ..Self::default() };
        for line in &project.checks {
            wanted.add_selected(&shlex::split(line).unwrap_or_default());
        }
        // A detected command leaves out the `uv run` of the recipe that it comes from.
        let recipes = project.tree.text("Makefile");
        for line in recipes.lines().filter(|line| line.contains("uv run ") && line.contains("pytest")) {
            wanted.add_selected(&shlex::split(line).unwrap_or_default());
        }
        wanted.add_those_of_tox(project);
        wanted.add_those_of_ci(project);
        if is_locked {
            wanted.files.clear();
            wanted.requirements.clear();
            wanted.offered.retain(|set| matches!(set.kind, Kind::Extra | Kind::Group));
        }
        let is_left_open = wanted.is_empty() && !is_locked;
        let has_test_file = !wanted.files.is_empty();
        wanted.add_each(|set| set.is_for_tests() && !(set.kind == Kind::File && has_test_file));
        if wanted.is_empty() || is_locked {
            wanted.add_each(Set::is_for_development);
        }
        if !declares_its_own || wanted.is_empty() {
            wanted.add_each(|set| set.name == "requirements.txt" || set.name == "requirements/base.txt");
        }
        let own = own_requirements(project);
        // A package's own build brings those.
        for line in own.iter().filter(|line| !declares_its_own && line.contains(ONLY_NAMED)) {
            wanted.add_requirement(line);
        }
        if is_left_open {
            // It then stands for a lockfile.
            wanted.add_each(|set| set.name == "requirements.txt" && own.iter().any(|line| set.has(&name_of(line))));
        }
        started_by(project).into_iter().for_each(|tool| wanted.add_tool(tool));
        wanted
    }

    /// The tools do not count.
    pub fn is_empty(&self) -> bool {
        self.extras.is_empty() && self.groups.is_empty() && self.files.is_empty() && self.requirements.is_empty()
    }

    /// Whether pip is sent to a file that no one watches for changes, since it is not named as a list of requirements.
    pub fn reads_other_files(&self) -> bool {
        let included = self
            .spelt_out(Kind::File)
            .filter_map(|line| pattern!(r"^(?:-[rc]|--requirement|--constraint)[ =]*(\S+)").captures(line));
        let mut names = included.map(|found| found[1].to_owned()).chain(self.files.iter().cloned());
        // A neighbour of `requirements/dev.txt` is watched under any name.
        let has_a_folder = self.files.iter().any(|file| file.starts_with("requirements/"));
        names.any(|name| !(is_requirements_file(&name) || (has_a_folder && name.ends_with(".txt"))))
    }

    /// The requirements of the chosen sets of one kind, for an installer that does not know them by name.
    pub fn spelt_out(&self, kind: Kind) -> impl Iterator<Item = &String> {
        self.chosen().filter(move |set| set.kind == kind).flat_map(|set| &set.requirements)
    }

    fn chosen(&self) -> impl Iterator<Item = &Set> {
        self.offered.iter().filter(|set| match set.kind {
            Kind::Extra => self.extras.contains(&set.name),
            Kind::Group => self.groups.contains(&set.name),
            Kind::File => self.files.contains(&set.name),
            Kind::List => false,
        })
    }

    fn add_each(&mut self, is_wanted: impl Fn(&Set) -> bool) {
        for set in self.offered.clone().into_iter().filter(is_wanted) {
            match set.kind {
                Kind::Extra => drop(self.extras.insert(set.name)),
                Kind::Group => drop(self.groups.insert(set.name)),
                Kind::File if self.files.contains(&set.name) || set.requirements.is_empty() => {}
                Kind::File => self.files.push(set.name),
                Kind::List => set.requirements.iter().for_each(|line| self.add_requirement(line)),
            }
        }
    }

    fn add_tool(&mut self, tool: &str) {
        if self.chosen().any(|set| set.has(tool)) || self.requirements.iter().any(|line| name_of(line) == tool) {
            return;
        }
        let declaring = self.offered.iter().filter(|set| set.has(tool));
        match declaring.min_by_key(|set| (!set.is_for_development(), set.requirements.len())).cloned() {
            Some(best) => self.add_each(|set| set.kind == best.kind && set.name == best.name),
            None => drop(self.tools.insert(tool.into())),
        }
    }

    fn add_requirement(&mut self, line: &str) {
        if let Some(extras) = line.trim_start_matches("-e").trim().strip_prefix(".[") {
            self.extras.extend(extras.trim_end_matches(']').split(',').map(|extra| extra.trim().into()));
        } else if (line.contains('/') || line.starts_with("-e ")) && !line.contains(['@', ':']) {
            let folder = line.trim_start_matches("-e ").split(ONLY_NAMED).next().unwrap_or_default();
            self.folders.insert(folder.trim().into());
        } else {
            self.requirements.extend(from_an_index(line));
        }
    }

    fn add_file(&mut self, project: &Project<'_>, path: &str) {
        let path = joined("", path);
        if project.tree.has(&path) {
            if !self.offered.iter().any(|set| set.name == path) {
                let requirements = sets::file(project.tree, &path, 1);
                self.offered.push(Set { kind: Kind::File, name: path.clone(), requirements });
            }
            self.add_each(|set| set.kind == Kind::File && set.name == path);
        }
    }

    /// By the options of uv, Poetry, PDM and pip.
    fn add_selected(&mut self, words: &[String]) {
        let words: Vec<_> = words.iter().flat_map(|word| word.split('=')).collect();
        for pair in words.windows(2) {
            if is_listed("--extra --extras -E --group --only-group -G --with", pair[0]) {
                let names: Vec<_> = pair[1].split([',', ' ']).collect();
                self.add_each(|set| matches!(set.kind, Kind::Extra | Kind::Group) && names.contains(&&*set.name));
            }
        }
        for (option, kind) in [("--all-extras", Kind::Extra), ("--all-groups", Kind::Group)] {
            self.add_each(|set| set.kind == kind && words.contains(&option));
        }
    }

    fn add_those_of_tox(&mut self, project: &Project<'_>) {
        let tox = Tox::of(project.tree);
        let lines = tox.lines(tox::MAIN, "deps");
        let is_from_elsewhere = lines.iter().any(|line| names_an_index(line));
        for line in lines {
            match line.strip_prefix("-r") {
                Some(path) => self.add_file(project, path.trim()),
                None if is_from_elsewhere && from_an_index(&line).is_some() => {}
                None => self.add_requirement(&line),
            }
        }
        self.pins = tox.pinned_deps().iter().filter_map(|line| from_an_index(line)).collect();
        let names = |key| tox.lines(tox::MAIN, key).join(",").split(',').map(|name| name.trim().to_owned()).collect();
        let (extras, groups): (Vec<_>, Vec<_>) = (names("extras"), names("dependency_groups"));
        self.extras.extend(extras.into_iter().filter(|name| !name.is_empty()));
        self.add_each(|set| set.kind == Kind::Group && groups.contains(&set.name));
    }

    /// From the first job that runs tests. Later ones tend to try old versions.
    fn add_those_of_ci(&mut self, project: &Project<'_>) {
        let is_here = |line: &&ci::Line| line.folder == project.tree.folder;
        let runs_tests = pattern!(r"\b(pytest|unittest|manage\.py test|runtests\.py|make test)\b");
        let installs = pattern!(r"\b(pip3?|poetry|pdm) install\b|\b(uv|pdm) sync\b");
        let is_test = |line: &ci::Line| runs_tests.is_match(&line.text) && !installs.is_match(&line.text);
        let jobs = ci::jobs(project.tree.files);
        let Some(job) = jobs.iter().find(|job| job.lines.iter().filter(is_here).any(is_test)) else { return };
        let has_its_own_index = pattern!(r"PIP_INDEX_URL|pip3? config set \S*\.index-url").is_match(&job.text);
        for line in &job.lines {
            for words in commands_of(line) {
                if is_here(&line) {
                    self.add_selected(&words);
                    self.add_those_of_pip(
                        project,
                        &words,
                        has_its_own_index || words.iter().any(|it| names_an_index(it)),
                    );
                } else if let Some(below) = project.tree.below(&line.folder) {
                    // A monorepo installs its packages together, from further out.
                    let outwards = "../".repeat(below.split('/').count());
                    self.folders.extend(given_to_pip(&words).filter_map(folder_in).map(|it| format!("{outwards}{it}")));
                }
            }
        }
    }

    fn add_those_of_pip(&mut self, project: &Project<'_>, words: &[String], is_from_elsewhere: bool) {
        for pair @ [before, word] in given_to_pip(words) {
            let name = name_of(word);
            if is_listed("-r --requirement", before) {
                self.add_file(project, word);
            } else if let Some(folder) = folder_in(pair) {
                self.add_requirement(&format!("-e {folder}"));
            } else if !is_from_elsewhere
                && !takes_a_value(before)
                && !is_listed(FOR_CI_ALONE, &name)
                && !name.starts_with("tox")
            {
                self.add_requirement(word);
            }
        }
    }
}

/// The words of each. One that is taken for a package by mistake would install a stranger's code.
fn commands_of(line: &ci::Line) -> Vec<Vec<String>> {
    let script = Script::parse(&line.text);
    let commands = script.commands.iter().filter(|it| script.is_understood && !is_listed("echo printf", it.program()));
    commands.map(|command| command.texts().into_iter().map(String::from).collect()).collect()
}

/// Each argument of `pip install`, after the word before it.
fn given_to_pip(words: &[String]) -> impl Iterator<Item = [&str; 2]> {
    let start = words.windows(2).position(|pair| pair[0].starts_with("pip") && pair[1] == "install");
    words[start.map_or(words.len(), |start| start + 1)..].windows(2).map(|pair| [&*pair[0], &*pair[1]])
}

fn folder_in([before, word]: [&str; 2]) -> Option<&str> {
    let is_a_path = word.starts_with('.') || (word.contains('/') && !word.starts_with('-'));
    (is_listed("-e --editable", before) || (is_a_path && !takes_a_value(before))).then_some(word)
}

fn takes_a_value(word: &str) -> bool {
    word.starts_with('-') && !is_listed("-U -q --upgrade --quiet --system --user --pre", word)
}

/// What is asked only of another index is not to be taken from the public one.
fn names_an_index(option: &str) -> bool {
    pattern!(r"^(-i|--index(-url)?|--no-index)\b").is_match(option)
}

pub(super) fn own_requirements(project: &Project<'_>) -> Vec<String> {
    let manifest = parse_toml(&project.tree.text("pyproject.toml"));
    let mut of_pipenv = in_table(&parse_toml(&project.tree.text("Pipfile"))["packages"]);
    of_pipenv.extend(sets::locked_by_pipenv(project.tree, "default"));
    let of_poetry = in_table(&manifest["tool"]["poetry"]["dependencies"]);
    [strings(&manifest["project"]["dependencies"]), of_poetry, of_pipenv].concat()
}

/// The tools that the checks start, and the plug-ins that pytest's settings call for.
pub(super) fn started_by(project: &Project<'_>) -> Vec<&'static str> {
    let mut names = Vec::new();
    for command in project.steps.iter().map(|step| &step.command) {
        names.push(command.program().replace("py.test", "pytest"));
        if matches!(command.target(), Target::Module(_)) || command.program() == "coverage" {
            names.extend(command.texts().windows(2).filter(|pair| pair[0] == "-m").map(|pair| pair[1].to_owned()));
        }
    }
    let mut tools: Vec<_> = TOOLS.split(' ').filter(|tool| names.iter().any(|name| name == tool)).collect();
    if tools.contains(&"pytest") {
        // One that only the change's settings call for is for the change to declare.
        let on_the_base = plugins(project, project.base);
        let is_declared = |plugin: &str| sets::offered(project.tree).iter().any(|set| set.has(plugin));
        tools.extend(
            plugins(project, project.tree).into_iter().filter(|it| on_the_base.contains(it) || is_declared(it)),
        );
    }
    tools
}

/// Those that the checks call for, with the settings in `tree`.
fn plugins(project: &Project<'_>, tree: runners::Project<'_>) -> Vec<&'static str> {
    let mut options: String = project.steps.iter().map(|step| step.command.texts().join(" ") + "\n").collect();
    for file in ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"] {
        let text = tree.text(file);
        let settings = pattern!(r"(?m)^(addopts|asyncio_mode) *=.*(\n[ \t].*)*").find_iter(&text);
        options.extend(settings.flat_map(|found| [found.as_str(), "\n"]));
    }
    let plugins = PLUGINS.iter().filter(|(sign, _)| crate::types::text::pattern(sign).is_match(&options));
    plugins.map(|(_, plugin)| *plugin).collect()
}
