//! The files through which a check reaches its verdict.
//!
//! What a check plainly runs or sources belongs to it. Where its commands leave that open, the file is in doubt, and
//! the proof finds out by emptying it.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

use super::sources::PathOption;
use super::steps::{Step, Steps, names_script};
use super::tree::{TreeFiles, extension, file_name, folders, joined};
use super::{ALL, is_linter, is_source};
use crate::shell::{Target, Word};
use crate::types::text::is_listed;

/// Programs that never run the files that they are given.
const READERS: &str = "echo printf cd export set exit true false test [ ls rm mkdir cp mv touch chmod cat head tail tee \
    wc sort uniq cut tr grep egrep rg diff cmp git jq ruff flake8 pylint pyflakes pycodestyle mypy pyright black isort \
    py_compile compileall eslint prettier biome tsc shellcheck shfmt gofmt rustfmt cc c++ gcc g++ clang clang++ javac";
const STARTERS: &str = "sh bash make gmake just rake npm pnpm yarn";
const COMPILERS: &str = "cc c++ gcc g++ clang clang++ rustc go";
const LOADING_FLAGS: &str = "--config --config-file --rcfile --require --import --test-reporter --reporter --settings \
    --file --preset --setupFiles --setupFilesAfterEnv --globalSetup --env-file --env-file-if-exists";
/// Programs, and the files that they read without being told to.
const RECIPES: [(&str, &str); 6] = [
    ("just", "justfile Justfile .justfile"),
    ("rake", "Rakefile"),
    ("task", "Taskfile.yml Taskfile.yaml"),
    ("tox", "tox.ini"),
    ("nox", "noxfile.py"),
    ("vitest", "vite.config.js vite.config.mjs vite.config.ts vite.config.mts"),
];

#[derive(Clone, Default)]
pub(crate) struct CheckFiles {
    /// Scripts, configuration and expected output. A path here need not exist.
    own: BTreeSet<String>,
    /// Whatever is run or holds a command, even if its output is used.
    run: BTreeSet<String>,
    package_scripts: BTreeSet<String>,
    /// Every argument, as a path from the root.
    arguments: BTreeSet<String>,
    /// The folders of the packages that it runs as programs.
    packages: BTreeSet<String>,
    /// Whether a step is neither a linter nor one of [`READERS`].
    runs_more: bool,
    doubts: Doubts,
}

#[derive(Clone, Default)]
struct Doubts {
    files: BTreeSet<String>,
    globs: Vec<GlobMatcher>,
    /// Whose scripts may be run. The root is empty.
    folders: BTreeSet<String>,
    any_file: bool,
    /// The words of the programs that it runs and that `shell` cannot read.
    mentioned: BTreeSet<String>,
    /// Whether one of those starts programs of its own.
    starts_programs: bool,
}

impl CheckFiles {
    pub fn of<'a>(checks: impl IntoIterator<Item = &'a Steps>, files: TreeFiles<'_>) -> Self {
        let mut found = Self::default();
        for steps in checks {
            found.own.extend(steps.makefiles.iter().cloned());
            found.package_scripts.extend(steps.package_scripts.iter().cloned());
            found.doubts.any_file |= !steps.is_certain;
            for step in &steps.list {
                found.run.extend(step.file.clone());
                found.runs_more |= !step.is_followed && !is_listed(READERS, step.command.program()) && !is_linter(step);
                found.add_target(step, files);
                found.add_arguments(step, files);
            }
            found.add_compiled_programs(steps, files);
        }
        found
    }

    /// Whether the whole file belongs to the check. An empty recipe fails, so no run could settle a doubt about one.
    pub fn covers(&self, path: &str) -> bool {
        self.own.contains(path) || (self.doubts.any_file && is_recipe(path))
    }

    pub fn may_run_tests(&self) -> bool {
        self.runs_more
            || self.doubts.any_file
            || self.run.iter().any(|path| !is_recipe(path) && file_name(path) != "package.json")
    }

    pub fn runs(&self, path: &str) -> bool {
        self.run.contains(path)
    }

    /// Whether it runs this entry of `scripts` in a `package.json`.
    pub fn runs_script(&self, name: &str) -> bool {
        self.doubts.any_file || self.package_scripts.iter().any(|pattern| names_script(pattern, name))
    }

    /// Whether its commands leave open that it runs this file, or what for.
    pub fn may_run(&self, path: &str, is_executable: bool) -> bool {
        let Doubts { files, globs, folders: with_scripts, any_file, .. } = &self.doubts;
        let is_in_doubtful_folder = || folders(path).chain([""]).any(|folder| with_scripts.contains(folder));
        // A C file that no test uses can be emptied, and yet not compile as it was.
        let is_c = is_listed("c cc cpp cxx h hpp", extension(path));
        (!is_c && (*any_file || globs.iter().any(|glob| glob.is_match(path))))
            || files.contains(path)
            || ((is_executable || matches!(extension(path), "sh" | "bash")) && is_in_doubtful_folder())
    }

    /// Whether this is data that its text names, as a linter's settings are, or a module of a package that it runs.
    pub fn names_as_its_own(&self, path: &str) -> bool {
        if is_source(path) {
            return folders(path).any(|folder| self.packages.contains(folder));
        }
        self.arguments.contains(path) || self.doubts.mentioned.contains(file_name(path))
    }

    /// Whether a program that it runs, such as a `check.py`, may load this file in turn.
    pub fn may_load(&self, path: &str) -> bool {
        self.doubts.starts_programs || self.doubts.mentioned.contains(stem(path))
    }

    /// Whether an argument names this file: by its path, as a module, or as a folder that `files` lack.
    pub fn names(&self, path: &str, files: TreeFiles<'_>) -> bool {
        let module = path.rsplit_once('.').map_or(path, |(module, _)| module);
        let is_new = |folder: &str| !files.paths.iter().any(|known| folders(known).any(|known| known == folder));
        self.arguments.iter().any(|argument| {
            let argument = argument.split("::").next().unwrap_or(argument);
            let as_module = argument.replace('.', "/") + "/";
            argument == path
                || (file_name(argument) == stem(path) && stem(path) != "test")
                || as_module.starts_with(&format!("{module}/"))
                || (folders(path).any(|folder| folder == argument) && is_new(argument))
        })
    }

    fn add_target(&mut self, step: &Step, files: TreeFiles<'_>) {
        let command = &step.command;
        match command.target() {
            Target::ShellFile(word) | Target::File(word) => match step.path_of(word, files) {
                Some(path) if word.has_glob => self.doubts.add_glob(&path),
                Some(path) => self.add_run(path, step, files),
                None => self.doubts.any_file = true,
            },
            Target::Module([module, ..]) => {
                let module = joined(&step.folder, &module.text.replace('.', "/"));
                let mut paths = [".py", "/__main__.py"].into_iter().map(|end| format!("{module}{end}"));
                if let Some(path) = paths.find(|path| files.has(path)) {
                    self.add_run(path, step, files);
                    self.packages.insert(module);
                }
            }
            Target::Code(text) => self.doubts.add_program(text, &step.folder, files),
            Target::Unknown => self.doubts.any_file = true,
            Target::Program => self.doubts.any_file |= command.words.first().is_some_and(|word| word.expands),
            _ => {}
        }
        let started = match command.texts()[..] {
            ["pnpm" | "yarn", "run", name, ..] | ["pnpm" | "yarn", name, ..] => name,
            _ => command.program(),
        };
        for (_, names) in RECIPES.iter().filter(|(program, _)| *program == started) {
            for path in names.split(' ').map(|name| joined(&step.folder, name)) {
                self.doubts.add_program(&files.text(&path), &step.folder, files);
                self.own.insert(path);
            }
        }
    }

    /// An empty source does not compile, so no run could tell that these do the testing. A program whose output is
    /// used is under test.
    fn add_compiled_programs(&mut self, steps: &Steps, files: TreeFiles<'_>) {
        let mut runs_a_build = false;
        for step in steps.list.iter().filter(|step| !step.command.is_output_used) {
            self.own.extend(ALL.iter().flat_map(|ecosystem| ecosystem.runners.main_sources(step, files)));
            if let Target::File(word) = step.command.target() {
                runs_a_build |= step.path_of(word, files).is_none_or(|path| !files.has(&path));
            }
        }
        for step in steps.list.iter().filter(|step| runs_a_build && is_listed(COMPILERS, step.command.program())) {
            let sources = step.command.arguments().iter().filter_map(|word| step.path_of(word, files));
            self.own.extend(sources.filter(|path| files.text(path).contains(" main(")));
        }
    }

    fn add_run(&mut self, path: String, step: &Step, files: TreeFiles<'_>) {
        if !step.is_followed {
            self.doubts.add_program(&files.text(&path), &step.folder, files);
        }
        self.run.insert(path.clone());
        self.arguments.insert(path.clone());
        // Output that is saved may be compared later, or may be a mere log.
        let place = if step.command.is_output_used { &mut self.doubts.files } else { &mut self.own };
        place.insert(path);
    }

    fn add_arguments(&mut self, step: &Step, files: TreeFiles<'_>) {
        let command = &step.command;
        let program = match command.target() {
            Target::Module([module, ..]) => module.text.as_str(),
            _ => command.program(),
        };
        let gives_expected_data = matches!(program, "diff" | "cmp") || (program == "cat" && command.is_output_used);
        let input = command.input_file.as_ref().and_then(|word| step.path_of(word, files));
        self.own.extend(input.filter(|path| !is_source(path)));

        let words = command.texts();
        for pair in command.words.windows(2) {
            let (flag, value) = pair[1].text.split_once('=').unwrap_or((&pair[0].text, &pair[1].text));
            let Some(path) = step.path_of(&Word { text: value.into(), ..pair[1].clone() }, files) else { continue };
            // In `npm run check` or `make check`, that word names a script.
            if !step.is_followed || value.contains(['/', '.']) {
                self.arguments.insert(path.clone());
            }
            let option = PathOption { flag, value, path: &path };
            let module = ALL.iter().find_map(|ecosystem| ecosystem.sources.loaded_by_option(&words, &option, files));
            let is_data = !is_source(&path);
            let is_loaded = is_listed(LOADING_FLAGS, flag)
                || (flag == "-r" && !is_data && !is_listed(READERS, program))
                || (flag == "-c" && is_data && !is_listed("grep wc", program))
                || (flag == "-c" && words.iter().any(|word| is_listed("jest vitest playwright", file_name(word))))
                || (flag.starts_with('-') && flag.ends_with('f') && is_data && !is_listed("test [ rm cp mv", program));
            if let Some(module) = module.filter(|_| !is_listed(READERS, program)) {
                self.own.insert(module);
            } else if files.has(&path) && (is_loaded || (gives_expected_data && is_data)) {
                if is_listed("--config -c", flag) {
                    self.own.extend(ALL.iter().flat_map(|ecosystem| ecosystem.sources.behind_settings(&path, files)));
                }
                self.own.insert(path);
            } else if is_listed(READERS, program) || value.starts_with('-') {
            } else if pair[1].has_glob {
                self.doubts.add_glob(&path);
            } else {
                // An unknown wrapper may start these, and what they run has not been read.
                let first_word = value.split(' ').next().unwrap_or(value);
                let starts_more = is_listed(STARTERS, first_word) || matches!(extension(&path), "sh" | "bash");
                self.doubts.any_file |= starts_more && !step.is_followed;
                self.doubts.folders.insert(path.clone());
                self.doubts.files.insert(path);
            }
        }
        // Only a manifest's test keys belong to a check.
        self.own.retain(|path| !is_listed("pyproject.toml setup.cfg package.json Cargo.toml", file_name(path)));
    }
}

impl Doubts {
    fn add_glob(&mut self, pattern: &str) {
        match GlobBuilder::new(pattern).literal_separator(true).build() {
            Ok(glob) => self.globs.push(glob.compile_matcher()),
            Err(_) => self.any_file = true,
        }
    }

    /// For the text of a program in another language than the shell's.
    fn add_program(&mut self, text: &str, folder: &str, files: TreeFiles<'_>) {
        let words: BTreeSet<_> = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
        let starters = "subprocess system runpy importlib exec popen spawn child_process";
        self.starts_programs |= starters.split(' ').any(|word| words.contains(word));
        let file_names =
            text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).filter(|word| word.contains('.'));
        self.mentioned.extend(words.into_iter().chain(file_names).map(String::from));
        let paths = text.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).map(|word| joined(folder, word));
        self.files.extend(paths.filter(|path| is_source(path) && files.has(path)));
    }
}

pub(crate) fn is_recipe(path: &str) -> bool {
    let name = file_name(path);
    is_listed("Makefile makefile GNUmakefile", name)
        || extension(path) == "mk"
        || RECIPES.iter().any(|(_, names)| is_listed(names, name))
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
