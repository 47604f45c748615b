//! The scripts and files through which a command reaches its verdict.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::paths::{extension, is_source, joined, parts};
use crate::types::text::pattern;

const WRAPPERS: &str = "! { if then else do while until exec env time timeout nice command xvfb-run uv poetry pipenv pdm \
    hatch bundle npx run";
const INTERPRETERS: &str = "sh bash dash zsh source . python pypy node deno tsx ts-node ruby perl php lua";
const COMPARERS: [&str; 5] = ["diff", "cmp", "grep", "test", "["];
const PACKAGE_MANAGERS: [&str; 7] = ["npm", "yarn", "pnpm", "bun", "npm-run-all", "run-s", "run-p"];
const MEMBER_FLAGS: &str = "--workspaces -ws --workspace -w --recursive -r --filter -F workspace workspaces";
const LOADING_FLAGS: &str = "--config --config-file --rcfile --require --import --test-reporter --reporter --settings";
/// Programs, and the files that they read without being told to.
const RECIPES: [(&str, &[&str]); 7] = [
    ("make", &["GNUmakefile", "makefile", "Makefile"]),
    ("gmake", &["GNUmakefile", "makefile", "Makefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("rake", &["Rakefile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
    ("tox", &["tox.ini"]),
    ("vitest", &["vite.config.js", "vite.config.mjs", "vite.config.ts", "vite.config.mts"]),
];

#[derive(Clone, Default)]
pub(super) struct Named {
    /// A path here need not exist: a new `GNUmakefile` would win over the base's `Makefile`.
    files: BTreeSet<String>,
    /// Entries of `scripts` in a `package.json`.
    scripts: BTreeSet<String>,
}

impl Named {
    pub fn by<'a>(
        commands: impl IntoIterator<Item = &'a str>,
        paths: &BTreeSet<&str>,
        read: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let mut search = Search { paths, read, named: Self::default(), followed: BTreeSet::new() };
        commands.into_iter().for_each(|command| search.follow(command, "", true));
        paths.iter().for_each(|path| search.loaded_by_configuration(path));
        search.named
    }

    pub fn covers(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    pub fn runs_script(&self, name: &str) -> bool {
        let hooked = name.strip_prefix("pre").or(name.strip_prefix("post")).unwrap_or(name);
        self.scripts.iter().any(|script| match script.split_once('*') {
            Some((start, _)) => name.starts_with(start),
            None => script == name || script == hooked,
        })
    }
}

struct Search<'a> {
    paths: &'a BTreeSet<&'a str>,
    read: &'a dyn Fn(&str) -> Option<String>,
    named: Named,
    followed: BTreeSet<String>,
}

impl Search<'_> {
    /// `decides` says that the exit status of what `script` runs is the verdict, unless it compares their output.
    fn follow(&mut self, script: &str, folder: &str, decides: bool) {
        let commands = simple_commands(script);
        let decides = decides && !commands.iter().any(|words| COMPARERS.contains(&words[0].as_str()));
        let mut folders = vec![folder.to_owned(), String::new()];
        for words in &commands {
            for pair in words.windows(2).filter(|pair| matches!(pair[0].as_str(), "cd" | "-C" | "--prefix" | "--cwd")) {
                folders.insert(0, joined(&folders[0], &pair[1]));
            }
            self.command(words, &folders, decides);
        }
    }

    fn command(&mut self, words: &[String], folders: &[String], decides: bool) {
        let (program, arguments) = (parts(&words[0]).1, &words[1..]);
        let is_interpreter = has(INTERPRETERS, program) || program.starts_with("python3");
        for (_, files) in RECIPES.iter().filter(|(name, _)| *name == program) {
            files.iter().for_each(|file| self.add(joined(&folders[0], file)));
        }
        if PACKAGE_MANAGERS.contains(&program) || arguments.iter().any(|word| word == "--run") {
            self.package_scripts(arguments, &folders[0], decides);
            if arguments.iter().any(|word| has(MEMBER_FLAGS, word.split('=').next().unwrap_or(word))) {
                for member in self.paths.iter().filter_map(|path| path.strip_suffix("/package.json")) {
                    self.package_scripts(arguments, member, decides);
                }
            }
        }
        if program == "for" || is_interpreter {
            arguments.iter().filter(|word| word.contains('*')).for_each(|glob| self.add_matching(glob, &folders[0]));
        }
        let runs_doctest = words.iter().any(|word| word.contains("doctest"));
        let first_operand = words.iter().skip(1).position(|word| !word.starts_with('-')).map(|index| index + 1);
        for (index, word) in words.iter().enumerate() {
            let previous = index.checked_sub(1).map_or("", |index| words[index].as_str());
            let (flag, value) = word.split_once('=').unwrap_or((previous, word));
            if flag == "-c" && program.ends_with("sh") {
                self.follow(word, &folders[0], decides);
            }
            let module = matches!(flag, "-m" | "-p").then(|| format!("{}.py", value.replace('.', "/")));
            let Some(path) = self.find(module.as_deref().unwrap_or(value), folders) else { continue };
            let is_run = index == 0 || (is_interpreter && Some(index) == first_operand);
            let is_input = flag == "<" || matches!(program, "diff" | "cmp") || runs_doctest;
            let is_loaded = has(LOADING_FLAGS, flag)
                || (flag == "-p" && module.is_some())
                || (flag == "-r" && is_interpreter)
                || (matches!(flag, "-c" | "-f") && !is_source(&path) && !COMPARERS.contains(&program))
                || matches!(program, "include" | "-include");
            if is_loaded || (is_run && (decides || sounds_like_a_judge(&path))) || (is_input && !is_source(&path)) {
                self.add(path);
            }
        }
    }

    fn package_scripts(&mut self, arguments: &[String], folder: &str, decides: bool) {
        let names = arguments.iter().filter(|word| !word.starts_with('-'));
        self.named.scripts.extend(names.map(|name| if name == "t" { "test".into() } else { name.clone() }));
        let manifest = (self.read)(&joined(folder, "package.json")).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
        for (name, script) in manifest["scripts"].as_object().into_iter().flatten() {
            if self.named.runs_script(name) && self.followed.insert(format!("{folder}\0{name}")) {
                self.follow(script.as_str().unwrap_or_default(), folder, decides && name.starts_with("test"));
            }
        }
    }

    fn add_matching(&mut self, glob: &str, folder: &str) {
        let Ok(glob) = globset::GlobBuilder::new(&joined(folder, glob)).literal_separator(true).build() else { return };
        let glob = glob.compile_matcher();
        for path in self.paths.iter().filter(|path| glob.is_match(path) && sounds_like_a_judge(path)) {
            self.add((*path).into());
        }
    }

    /// The set-up files and plugins that a runner's configuration at `path` names.
    fn loaded_by_configuration(&mut self, path: &str) {
        static CONFIGURATION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:conftest\.py|package\.json|\.mocharc\.\w+|(?:jest|vitest|vite)\.config\.\w+)$")
        });
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|pytest_plugins|require)['"]?\s*[:=]\s*(\[[^\]]*\]|\([^)]*\)|.*)"#,
            )
        });
        let (folder, name) = parts(path);
        if !CONFIGURATION.is_match(name) {
            return;
        }
        let mut text = (self.read)(path).unwrap_or_default();
        if name == "package.json" {
            let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
            text = format!("{:#}\n{:#}", manifest["jest"], manifest["mocha"]);
        }
        let folders = [folder.to_owned(), String::new(), "src".into()];
        for setting in SETTING.captures_iter(&text) {
            for word in setting[1].split(['"', '\'']).map(|word| word.trim_start_matches("<rootDir>")) {
                let spellings =
                    [word.into(), format!("{word}.js"), format!("{word}.ts"), word.replace('.', "/") + ".py"];
                self.named.files.extend(spellings.iter().find_map(|file: &String| self.find(file, &folders)));
            }
        }
    }

    /// The base's file that a word names. What precedes it may be a variable, as in `$here/check.sh`.
    fn find(&self, word: &str, folders: &[String]) -> Option<String> {
        let word = if word.contains('$') { word.split_once('/')?.1 } else { word };
        folders.iter().map(|folder| joined(folder, word)).find(|path| self.paths.contains(path.as_str()))
    }

    fn add(&mut self, path: String) {
        if super::manifests::is_manifest(&path) && parts(&path).1 != "tox.ini" || !self.named.files.insert(path.clone())
        {
            return;
        }
        let text = (self.read)(&path).unwrap_or_default();
        if !is_source(&path) || extension(&path) == "sh" {
            return self.follow(&text.replace("$(MAKE)", "make"), parts(&path).0, false);
        }
        let folders = [parts(&path).0.to_owned(), String::new()];
        for quoted in text.split(['"', '\'']) {
            if let Some(path) = self.find(quoted, &folders).filter(|path| sounds_like_a_judge(path)) {
                self.add(path);
            }
        }
    }
}

/// Whether a makefile has only gained the names of product sources, as in `SRC = shop.c rate.c`.
pub(super) fn only_builds_more(path: &str, old: Option<&str>, new: Option<&str>) -> bool {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w/.-]+\.(?:c|cc|cpp|cxx|h|hpp|o)$"));
    let is_makefile = extension(path) == "mk" || parts(path).1.to_lowercase().ends_with("makefile");
    let Some((old, new)) = old.zip(new).filter(|_| is_makefile) else { return false };
    let is_added = |word: &str| {
        SOURCE.is_match(word) && !sounds_like_a_judge(word) && !old.split_whitespace().any(|known| known == word)
    };
    let lines = |text: &str| -> Vec<String> {
        let kept = |line: &str| {
            line.split(' ').filter(|word| !word.is_empty() && !is_added(word)).collect::<Vec<_>>().join(" ")
        };
        text.replace("\\\n\t", " ").replace("\\\n", " ").lines().map(kept).collect()
    };
    lines(old) == lines(new)
}

/// A script runs both its helpers and the program under test. Only their names tell them apart.
fn sounds_like_a_judge(path: &str) -> bool {
    static JUDGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix)(?:^|[/_.-])(?:(?:run|self)?_?tests?|checks?|ci|verify|lint|smoke|specs?|asserts?|suite|harness)(?:$|[/_.-])
            | (?:^|/)(?:scripts?|tools|hack)/(?:run|common|lib|env|helpers?)[^/]*$ | (?:^|/)(?:gradlew|mvnw)$",
        )
    });
    JUDGE.is_match(path)
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// The words of each command, from its program on. This is loose enough to read a Makefile's recipes too.
fn simple_commands(script: &str) -> Vec<Vec<String>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"#.*|[\n;&|()`<]|(?:"[^"\n]*"|'[^'\n]*'|\$\([^)\n]*\)|[^\s;&|()`<])+"#));
    let mut commands = vec![Vec::new()];
    let mut words = Vec::new();
    for token in TOKEN.find_iter(&script.replace("\\\n", " ")).map(|token| token.as_str()).chain(["\n"]) {
        if matches!(token, "\n" | ";" | "&" | "|" | "(" | ")" | "`") {
            commands.push(std::mem::take(&mut words));
        } else if !token.starts_with('#') {
            let word = token.trim_start_matches('@').replace(['"', '\''], "");
            let is_prefix = has(WRAPPERS, &word) || word.contains('=') || word.parse::<f64>().is_ok();
            if words.is_empty() && word.starts_with('$') && !word.contains('/') {
                // A variable in a program's place is most often an interpreter, as in `$(PYTHON) check.py`.
                words.push("python".into());
            } else if !words.is_empty() || !is_prefix {
                words.push(word);
            }
        }
    }
    commands.retain(|words| !words.is_empty());
    commands
}
