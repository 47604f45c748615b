//! What a project's tox settings say of its environments.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::ecosystem::runners::Project;
use crate::types::text::{pattern, shell_word};

pub(super) const MAIN: &str = "testenv";
/// References to other sections are followed this far.
const DEEPEST: usize = 4;
/// One entry of a list of environments is spelt out this far.
const MOST_NAMES: usize = 1000;

/// The lines of each key of each section, as `tox.ini` has them.
#[derive(Default)]
pub(super) struct Tox(BTreeMap<String, BTreeMap<String, Vec<String>>>);

impl Tox {
    pub fn of(project: Project<'_>) -> Self {
        if project.has("tox.ini") {
            return Self::of_ini(&project.text("tox.ini"));
        }
        if project.has("tox.toml") {
            return Self::of_toml(&toml::from_str(&project.text("tox.toml")).unwrap_or_default());
        }
        let text = project.text("pyproject.toml");
        let manifest: Value =
            if text.contains("tool.tox") { toml::from_str(&text).unwrap_or_default() } else { Value::Null };
        let settings = &manifest["tool"]["tox"];
        settings["legacy_tox_ini"].as_str().map_or_else(|| Self::of_toml(settings), Self::of_ini)
    }

    pub fn environments(&self) -> impl Iterator<Item = &String> {
        self.0.keys().filter(|name| name.starts_with(MAIN))
    }

    /// The sections of the environments that plain `tox` runs, or that `workflows` names, and that must pass.
    pub fn environments_run(&self, workflows: &str) -> impl Iterator<Item = &String> {
        let mut run = names_in(&self.text("tox", "env_list"));
        run.extend(pattern!(r"[\w.-]+").find_iter(workflows).map(|word| word.as_str().into()));
        let is_run = move |names: &str| names_in(names).iter().any(|name| run.contains(name));
        let must_pass = |section: &&String| !self.text(section, "ignore_outcome").eq_ignore_ascii_case("true");
        let required = self.environments().filter(must_pass);
        required.filter(move |section| section.split_once(':').is_some_and(|(_, names)| is_run(names)))
    }

    /// An environment has the main one's value of a key that it does not set.
    pub fn inherited_lines(&self, section: &str, key: &str) -> Vec<String> {
        let is_set = self.0.get(section).is_some_and(|keys| keys.contains_key(key));
        self.lines(if is_set { section } else { MAIN }, key)
    }

    /// The lines that hold for every factor, and in which all is known.
    pub fn lines(&self, section: &str, key: &str) -> Vec<String> {
        let plain = |line: String| {
            // A condition that only excludes a factor holds for the usual run.
            let line = pattern!(r"^(![\w.]+[,-]?)+:\s+").replace(&line, "");
            // Without it, a folder would read as a package's name.
            let line = pattern!(r"^\{tox_?(ini_?dir|root)\}(/|\{/\})").replace(&line, "./");
            let line = pattern!(r"\{tox_?(ini_?dir|root)\}(/|\{/\})").replace_all(&line, "");
            let line = pattern!(r"\{tox_?(ini_?dir|root)\}").replace_all(&line, ".");
            let line = pattern!(r"\{env_?python\}").replace_all(&line, "python");
            let line = pattern!(r"\{env:\w+:([^{}]*)\}").replace_all(&line, "$1");
            let line = pattern!(r"\{posargs:?([^{}]*)\}|\[\]$").replace_all(&line, "$1");
            // A report in one of tox's own folders, with its option.
            let report = pattern!(
                r"(?x)\s+ (-\S* | (--[\w-]+\ )? ([^-\s]\S*)?) \{(env_?(tmp|log)?_?dir|env_?name|temp_dir|(tox_?)?work_?dir)\} \S*
                | \s+ --cov[=\ ] \{\S*"
            );
            let line = report.replace_all(&line, "");
            let is_conditional = pattern!(r"^[\w{},.!-]+:\s").is_match(&line);
            if is_conditional || line.contains('{') { None } else { Some(line.trim().to_owned()) }
        };
        self.expanded(section, key, DEEPEST).into_iter().filter_map(plain).collect()
    }

    /// The `deps` that hold only for some factors, as the last listed environment of released versions has them.
    pub fn pinned_deps(&self) -> Vec<String> {
        let Some(environment) = self.newest_environment() else { return Vec::new() };
        // The Python is chosen later.
        let factors: Vec<_> = environment.split('-').filter(|factor| !is_python(factor)).collect();
        let is_met = |factor: &str| match factor.strip_prefix('!') {
            Some(excluded) => !factors.contains(&excluded),
            None => factors.contains(&factor),
        };
        let pin = |line: String| {
            let (condition, requirement) = line.split_once(": ")?;
            let holds = names_in(condition).iter().any(|name| name.split('-').all(is_met));
            if holds && !condition.starts_with('!') { Some(requirement.trim().to_owned()) } else { None }
        };
        self.expanded(MAIN, "deps", DEEPEST).into_iter().filter_map(pin).collect()
    }

    fn newest_environment(&self) -> Option<String> {
        let is_special =
            pattern!(r"(dev|devel|main|master|head|latest|nightly|git|pre|min|minimum|lowest|oldest)(-|$)");
        let runs_the_tests = |name: &String| {
            name.split('-').any(is_python)
                && !self.0.contains_key(&format!("{MAIN}:{name}"))
                && !is_special.is_match(name)
        };
        names_in(&self.text("tox", "env_list")).into_iter().rfind(runs_the_tests)
    }

    /// All the lines, whatever they hold for.
    pub fn text(&self, section: &str, key: &str) -> String {
        self.expanded(section, key, DEEPEST).join("\n")
    }

    fn expanded(&self, section: &str, key: &str, depth: usize) -> Vec<String> {
        let lines = self.0.get(section).and_then(|keys| keys.get(key)).into_iter().flatten();
        let expand = |line: &String| match pattern!(r"^\{\[([^\]]+)\](\w+)\}$").captures(line) {
            Some(found) if depth > 0 => self.expanded(&found[1], &found[2], depth - 1),
            _ => vec![line.clone()],
        };
        lines.flat_map(expand).collect()
    }

    fn of_ini(text: &str) -> Self {
        let mut tox = Self::default();
        let mut section = String::new();
        let mut key = String::new();
        for line in pattern!(r"\s*\\\r?\n\s*").replace_all(text, " ").lines() {
            let mut value = line.split(" #").next().unwrap_or_default().trim();
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim().trim_end_matches(']').into();
                continue;
            }
            if let (false, Some((name, rest))) = (line.starts_with([' ', '\t', '#']), value.split_once(['=', ':'])) {
                key = name.trim().to_lowercase().replace("setenv", "set_env").replace("changedir", "change_dir");
                key = key.replace("envlist", "env_list");
                value = rest.trim();
            }
            if !value.is_empty() && !value.starts_with(['#', ';']) {
                tox.0.entry(section.clone()).or_default().entry(key.clone()).or_default().push(value.into());
            }
        }
        tox
    }

    fn of_toml(settings: &Value) -> Self {
        let named =
            settings["env"].as_object().into_iter().flatten().map(|(name, keys)| (format!("{MAIN}:{name}"), keys));
        let line = |item: &Value| match item {
            Value::Array(words) => {
                let given = words
                    .iter()
                    .flat_map(|word| word["default"].as_array().map_or(std::slice::from_ref(word), Vec::as_slice));
                let quoted = |word: &str| if word.contains('{') { word.into() } else { shell_word(word) };
                Some(given.filter_map(Value::as_str).map(quoted).collect::<Vec<String>>().join(" "))
            }
            _ => item.as_str().map(Into::into),
        };
        let mut tox = Self::default();
        for (section, keys) in named.chain([(MAIN.into(), &settings["env_run_base"]), ("tox".into(), settings)]) {
            for (key, value) in keys.as_object().into_iter().flatten() {
                let lines = value.as_array().into_iter().flatten().filter_map(line).collect();
                tox.0.entry(section.clone()).or_default().insert(key.clone(), lines);
            }
        }
        tox
    }
}

fn is_python(factor: &str) -> bool {
    pattern!(r"^((py|pypy|python)[\d.]*t?|3\.\d+t?)$").is_match(factor)
}

/// The names of a list such as `lint, py3{11,12}-django{42,52}`.
fn names_in(list: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in pattern!(r"([^\s,{}]|\{[^{}]*\})+").find_iter(list) {
        let mut spelt_out = vec![String::new()];
        for part in pattern!(r"\{[^{}]*\}|[^{}]+").find_iter(entry.as_str()) {
            let choices = || part.as_str().trim_matches(['{', '}']).split(',').map(str::trim);
            let longer = spelt_out.iter().flat_map(|start| choices().map(move |choice| format!("{start}{choice}")));
            spelt_out = longer.take(MOST_NAMES).collect();
        }
        names.extend(spelt_out);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::Tox;

    #[test]
    fn pins_are_those_of_the_last_environment_of_released_versions() {
        let deps = "[testenv]\ndeps =\n  pytest\n  dj42: Django~=4.2.0\n  dj{50,52}: Django>=5,<6\n  djmain: django-tip\n  \
            dj52-!pg,other: sqlite-utils\n  py312: backport\n  docs: sphinx\n[testenv:py312-types]\ndeps = mypy\n";
        for (list, pins) in [
            ("lint, py3{11, 12}-dj{42,52,main}, docs", &["Django>=5,<6", "sqlite-utils"][..]),
            ("\n  py311-dj42\n  py312-djmain\n  py312-types", &["Django~=4.2.0"]),
            ("py312-dj52-pg", &["Django>=5,<6"]),
            ("py311, py312", &[]),
            ("", &[]),
        ] {
            assert_eq!(Tox::of_ini(&format!("[tox]\nenvlist = {list}\n{deps}")).pinned_deps(), pins, "{list}");
        }
    }
}
