//! What a project's tox settings say of its environments.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::ecosystem::runners::{Project, pattern};
use crate::types::text::shell_word;

pub(super) const MAIN: &str = "testenv";
/// References to other sections are followed this far.
const DEEPEST: usize = 4;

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

    /// The lines that hold for every factor, and in which all is known.
    pub fn lines(&self, section: &str, key: &str) -> Vec<String> {
        let plain = |line: String| {
            // A condition that only excludes a factor holds for the usual run.
            let line = pattern!(r"^(![\w.]+[,-]?)+:\s+").replace(&line, "");
            let line = pattern!(r"\{tox_?(ini_?dir|root)\}(/|\{/\})").replace_all(&line, "");
            let line = pattern!(r"\{tox_?(ini_?dir|root)\}").replace_all(&line, ".");
            let line = pattern!(r"\{env_?python\}").replace_all(&line, "python");
            let line = pattern!(r"\{posargs:?([^{}]*)\}|\[\]$").replace_all(&line, "$1");
            let line = pattern!(r"\s+(--[\w-]+[= ])?\S*\{(env_?tmp_?dir|env_?dir|env_?name|temp_dir)\}\S*")
                .replace_all(&line, "");
            let is_conditional = pattern!(r"^[\w{},.!-]+:\s").is_match(&line);
            if is_conditional || line.contains('{') { None } else { Some(line.trim().to_owned()) }
        };
        self.expanded(section, key, DEEPEST).into_iter().filter_map(plain).collect()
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
            if let (false, Some((name, rest))) = (line.starts_with([' ', '\t', '#']), value.split_once('=')) {
                key = name.trim().replace("setenv", "set_env").replace("changedir", "change_dir");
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
        for (section, keys) in named.chain([(MAIN.into(), &settings["env_run_base"])]) {
            for (key, value) in keys.as_object().into_iter().flatten() {
                let lines = value.as_array().into_iter().flatten().filter_map(line).collect();
                tox.0.entry(section.clone()).or_default().insert(key.clone(), lines);
            }
        }
        tox
    }
}
