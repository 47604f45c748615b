//! The scripts of a package that make files before its tests: those that an install runs, and its build.

use serde_json::Value;

use super::install::{Manager, RUN_BY_AN_INSTALL, newly_ignores_scripts};
use super::installed::is_installed;
use crate::ecosystem::ci;
use crate::ecosystem::node::workspace::{dependencies, local_path, manifest, members};
use crate::ecosystem::packages::{Project, Recipe};
use crate::ecosystem::runners;
use crate::ecosystem::tree::{file_name, folder_of, joined};
use crate::types::text::{pattern, shell_word};

const BUILD_SCRIPTS: [&str; 3] = ["build", "compile", "prepublish"];
const MOST_TESTS_READ: usize = 200;

struct Package<'a> {
    tree: runners::Project<'a>,
    manifest: Value,
}

pub(super) fn builds(project: &Project<'_>) -> Vec<Recipe> {
    let Manager { name: manager, is_modern_yarn, .. } = Manager::of_project(project);
    // No check is known to use it, but what this script has put among the user's packages may be out of date.
    if project.checks.is_empty() {
        let generates = is_installed(project) && manifest(project.tree)["scripts"]["postinstall"].is_string();
        let recipe = Recipe { is_optional: true, ..Recipe::of(format!("{manager} run postinstall")) };
        return if generates { vec![recipe] } else { Vec::new() };
    }
    let mut packages: Vec<_> = members(project.tree).into_iter().map(Package::of).collect();
    if manager == "npm" {
        add_linked_packages(project.tree, &mut packages);
    }
    sort_dependencies_first(&mut packages);
    packages.push(Package::of(project.tree));

    let mut lines = Vec::new();
    for package in &packages {
        let mut scripts = install_scripts(project, package);
        let is_a_dependency = packages.iter().any(|other| other.depends_on(package));
        // An install makes them executable, and is then undone in tracked files.
        let programs = package.tracked_programs(project.tree).into_iter().filter(|_| is_a_dependency);
        lines.extend(programs.map(|path| format!("chmod +x {}", shell_word(&format!("./{path}")))));
        let is_needed_by_another = is_a_dependency && package.lacks_its_entry();
        if is_needed_by_another || package.has_tests_of_built_files() {
            let mut earlier: Vec<_> =
                scripts.iter().filter_map(|name| package.script(name)).map(String::from).collect();
            // Another member's tests may come before its own.
            if !is_needed_by_another {
                let own = project.running.iter().filter(|step| step.folder == package.tree.folder);
                earlier.extend(own.map(|step| step.command.texts().join(" ")));
            }
            let build = BUILD_SCRIPTS.into_iter().find(|name| package.script(name).is_some());
            scripts.extend(build.filter(|name| !earlier.iter().any(|line| package.is_run_by(name, line))));
        }
        let folder = package.folder_from(project.tree);
        lines.extend(scripts.iter().map(|name| match &folder {
            Some(folder) => format!("(cd {} && {manager} run {name})", shell_word(&format!("./{folder}"))),
            None => format!("{manager} run {name}"),
        }));
    }
    // Members that have no build of their own are built from the root, as by `tsc --build`.
    let lacks_a_build = |package: &Package<'_>| {
        BUILD_SCRIPTS.iter().all(|name| package.script(name).is_none())
            && packages.iter().any(|other| other.depends_on(package))
            && package.lacks_its_entry()
    };
    if manifest(project.tree)["scripts"]["build"].is_string() && packages.iter().any(lacks_a_build) {
        lines.push(format!("{manager} run build"));
        lines.dedup();
    }
    let is_run_by_the_check = project.running.iter().any(|step| calls_a_build(&step.command.texts().join(" ")));
    let is_guessed = |line: &str| {
        let name = line.trim_end_matches(')').rsplit(' ').next().unwrap_or_default();
        (BUILD_SCRIPTS.contains(&name) && !is_run_by_the_check) || (name == "prepare" && is_modern_yarn)
    };
    let is_run_by_ci = !lines.is_empty() && ci_builds_first(project.tree);
    let recipe =
        |line: String| Recipe { is_optional: true, is_guessed: is_guessed(&line), is_run_by_ci, ..Recipe::of(line) };
    lines.into_iter().map(recipe).collect()
}

/// npm treats a dependency on a folder like a member.
fn add_linked_packages<'a>(project: runners::Project<'a>, packages: &mut Vec<Package<'a>>) {
    let mut pending: Vec<_> = packages.iter().map(|package| package.tree).chain([project]).collect();
    while let Some(user) = pending.pop() {
        let manifest = manifest(user);
        let versions = dependencies(&manifest).filter_map(|(_, version)| version.as_str());
        for folder in versions.filter_map(local_path) {
            let path = joined(&joined(user.folder, folder), "package.json");
            let Ok(place) = project.files.paths.binary_search(&path) else { continue };
            let linked = runners::Project { folder: folder_of(&project.files.paths[place]), ..project };
            if linked.folder != project.folder && packages.iter().all(|known| known.tree.folder != linked.folder) {
                packages.push(Package::of(linked));
                pending.push(linked);
            }
        }
    }
}

/// Whether CI tests the project, and always builds there or further out before that.
fn ci_builds_first(project: runners::Project<'_>) -> bool {
    let runs_tests = pattern!(r"\b(npm|pnpm|yarn|turbo|lerna|nx) ([^&;|\n]* )?test\b|\b(jest|vitest|mocha)\b|--test\b");
    let builds_first = |job: &ci::Job| {
        let is_near = |line: &&ci::Line| line.folder == project.folder || project.below(&line.folder).is_some();
        let lines = job.lines.iter().filter(is_near).filter(|line| !line.text.contains("playwright"));
        let script = Vec::from_iter(lines.map(|line| line.text.as_str())).join("\n");
        Some(calls_a_build(&script[..runs_tests.find(&script)?.start()]))
    };
    ci::jobs(project.files).iter().filter_map(builds_first).reduce(|all, own| all && own).unwrap_or(false)
}

fn calls_a_build(script: &str) -> bool {
    pattern!(r"\b(npm|pnpm|yarn|turbo|lerna|nx) ([^&;|\n]* )?(build|compile)\b").is_match(script)
}

/// Those that an install runs, and that tests could depend on or that could stop the install.
fn install_scripts(project: &Project<'_>, package: &Package<'_>) -> Vec<&'static str> {
    if newly_ignores_scripts(project) {
        return Vec::new();
    }
    let base = Package::of(runners::Project { folder: package.tree.folder, ..project.base });
    let is_needed = |name: &&str| {
        let Some(text) = package.script(name) else { return *name == "install" && package.tree.has("binding.gyp") };
        // Here it comes after the install, which it would undo.
        if *name == "preinstall" && text.contains("node_modules") {
            return false;
        }
        let guard =
            pattern!(r"^(npx (?:-y |--yes )?|is-ci \|\| )?(husky|lefthook|simple-git-hooks|only-allow)\b[^&;]*$");
        let Some(found) = guard.captures(text) else { return true };
        let was_the_users_own = base.script(name) == Some(text) && !base.can_start(&found[2]);
        found.get(1).is_none() && !package.can_start(&found[2]) && !was_the_users_own
    };
    RUN_BY_AN_INSTALL.into_iter().filter(is_needed).collect()
}

impl<'a> Package<'a> {
    fn of(tree: runners::Project<'a>) -> Self {
        Self { manifest: manifest(tree), tree }
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    /// `None` for `root` itself.
    fn folder_from(&self, root: runners::Project<'_>) -> Option<String> {
        let way_up = "../".repeat(root.outwards().count() - 1);
        let folder = self.tree.below(root.folder).map_or(way_up + self.tree.folder, String::from);
        (self.tree.folder != root.folder).then_some(folder)
    }

    /// From the folder of `root`.
    fn tracked_programs(&self, root: runners::Project<'_>) -> Vec<String> {
        let mut paths = Vec::new();
        add_strings(&self.manifest["bin"], &mut paths);
        let folder = self.folder_from(root).unwrap_or_default();
        paths.into_iter().filter(|path| self.tree.has(path)).map(|path| format!("{folder}/{path}")).collect()
    }

    fn depends_on(&self, other: &Self) -> bool {
        dependencies(&self.manifest).any(|(name, _)| other.manifest["name"] == *name)
    }

    /// Whether it or a package around it depends on one with that name, in any scope.
    fn can_start(&self, program: &str) -> bool {
        self.tree.outwards().any(|outer| dependencies(&manifest(outer)).any(|(name, _)| file_name(name) == program))
    }

    /// Whether `line` calls the script `name`, or does the same.
    fn is_run_by(&self, name: &str, line: &str) -> bool {
        let words: Vec<_> = line.split_whitespace().collect();
        self.script(name) == Some(line)
            || words.windows(2).any(|pair| ["run", "yarn", "pnpm"].contains(&pair[0]) && pair[1] == name)
    }

    /// Whether what the package offers to others is no file of the tree.
    fn lacks_its_entry(&self) -> bool {
        let mut entries = Vec::new();
        ["main", "module", "exports", "bin"].iter().for_each(|key| add_strings(&self.manifest[key], &mut entries));
        entries.iter().any(|entry| !entry.contains('*') && !self.has_module(&joined(self.tree.folder, entry)))
    }

    fn has_tests_of_built_files(&self) -> bool {
        if BUILD_SCRIPTS.iter().all(|name| self.script(name).is_none()) {
            return false;
        }
        let mut words = self.script("test").unwrap_or_default().split([' ', '\'', '"']);
        let is_built = |folder: &str| {
            ["dist", "build", "lib", "out"].contains(&folder) && !self.has_module(&joined(self.tree.folder, folder))
        };
        if words.any(|word| word.trim_start_matches("./").split('/').next().is_some_and(is_built)) {
            return true;
        }
        let is_test = pattern!(r"((^|/)(tests?|__tests__|spec)/.*|(^|[/.])(test|spec))\.[cm]?[jt]sx?$");
        let import = pattern!(r#"(?:from|require\(|import\(?)\s*['"]([^'"\n]+)['"]"#);
        let own_name = self.manifest["name"].as_str().unwrap_or_default();
        self.tree.paths().filter(|path| is_test.is_match(path)).take(MOST_TESTS_READ).any(|test| {
            import.captures_iter(&self.tree.text(test)).any(|found| {
                let name = &found[1];
                let path = joined(folder_of(&joined(self.tree.folder, test)), name);
                if !name.starts_with('.') {
                    (name == own_name || name.starts_with(&format!("{own_name}/"))) && self.lacks_its_entry()
                } else if path == self.tree.folder {
                    self.lacks_its_entry()
                } else {
                    !self.has_module(&path)
                }
            })
        })
    }

    /// TypeScript imports `a.ts` as `a.js`, so the extension does not count.
    fn has_module(&self, path: &str) -> bool {
        let stem = pattern!(r"\.[cm]?jsx?$").replace(path, "");
        let paths = self.tree.files.paths;
        let has_start = |start: String| {
            paths.get(paths.partition_point(|known| *known < start)).is_some_and(|next| next.starts_with(&start))
        };
        path.is_empty() || self.tree.files.has(path) || has_start(format!("{stem}.")) || has_start(format!("{path}/"))
    }
}

fn add_strings<'a>(value: &'a Value, strings: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => strings.push(text),
        Value::Array(items) => items.iter().for_each(|item| add_strings(item, strings)),
        Value::Object(table) => table.values().for_each(|item| add_strings(item, strings)),
        _ => {}
    }
}

/// Those in a circle stay in their order.
fn sort_dependencies_first(packages: &mut [Package<'_>]) {
    for done in 0..packages.len() {
        let rest = &packages[done..];
        let ready = rest.iter().position(|package| !rest.iter().any(|other| package.depends_on(other)));
        packages[done..=done + ready.unwrap_or(0)].rotate_right(1);
    }
}
