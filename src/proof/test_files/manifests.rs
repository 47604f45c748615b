//! Manifests, where a few keys configure tests and checks, and the rest belong to the code.

use serde_json::{Map, Value};

use super::languages;
use super::split::{Change, Content};
use crate::ecosystem::sources::{Format, Manifest, copy_key};
use crate::ecosystem::tree::{file_name, folder_of};

/// A part of a manifest.
pub(super) struct Settings<'a> {
    manifest: &'static Manifest,
    keys: Vec<&'static str>,
    /// Whether an entry of `scripts` belongs to it.
    has_script: &'a dyn Fn(&str) -> bool,
    adjustments: Vec<fn(&mut Value, &Value)>,
}

pub(super) fn of(path: &str) -> Option<&'static Manifest> {
    languages::conventions().flat_map(|it| it.manifests).find(|manifest| manifest.name == file_name(path))
}

impl<'a> Settings<'a> {
    pub fn of_tests(manifest: &'static Manifest, has_script: &'a dyn Fn(&str) -> bool) -> Self {
        let keys = manifest.test_keys.split_whitespace().collect();
        Self { manifest, keys, has_script, adjustments: Vec::from_iter(manifest.copy_tests) }
    }

    /// `runs_manifest` is for a check such as `tox -e lint`, whose commands stand among the test keys.
    pub fn of_checks(manifest: &'static Manifest, has_script: &'a dyn Fn(&str) -> bool, runs_manifest: bool) -> Self {
        let mut keys: Vec<&str> = manifest.check_keys.split_whitespace().collect();
        if runs_manifest {
            keys.extend(manifest.test_keys.split_whitespace());
        }
        Self { manifest, keys, has_script, adjustments: Vec::new() }
    }

    pub fn with_dropped_members(mut self) -> Self {
        self.adjustments.extend(self.manifest.keep_members);
        self
    }

    /// The candidate's manifest with this part as the base has it, or `None` if it is the same.
    pub fn restored(&self, change: &Change) -> Option<Content> {
        match (change.old, change.new) {
            (Some(old), None) => self.graft("", old).map(|_| Content::Base),
            // A new package's own settings cannot reach the tests that were there before it.
            (None, _) if self.manifest.is_local && !folder_of(change.path).is_empty() => None,
            (old, new) => Some(Content::Mixed(self.graft(new?, old.unwrap_or_default())?.into())),
        }
    }

    /// `own` with this part of `wanted`, or `None` if it has that.
    pub fn graft(&self, own: &str, wanted: &str) -> Option<String> {
        let parse = match self.manifest.format {
            Format::Ini => return self.graft_sections(own, wanted),
            Format::Json => from_json,
            Format::Toml => from_toml,
        };
        // What cannot be read here may still be read by the runner, so it goes back whole.
        let Some(original) = parse(own) else { return if own == wanted { None } else { Some(wanted.into()) } };
        let wanted = parse(wanted)?;
        let mut mixed = original.clone();
        for key in &self.keys {
            copy_key(&mut mixed, &wanted, &key.split('.').collect::<Vec<_>>());
        }
        let scripts = [&original, &wanted].into_iter().filter_map(|side| side["scripts"].as_object());
        for script in scripts.flat_map(Map::keys).filter(|script| (self.has_script)(script)) {
            copy_key(&mut mixed, &wanted, &["scripts", script]);
        }
        for adjust in &self.adjustments {
            adjust(&mut mixed, &wanted);
        }
        match self.manifest.format {
            _ if mixed == original => None,
            Format::Json => serde_json::to_string_pretty(&mixed).ok(),
            _ => toml::to_string(&mixed).ok(),
        }
    }

    fn graft_sections(&self, own: &str, wanted: &str) -> Option<String> {
        let wanted = self.sections(wanted, true);
        if self.sections(own, true).trim() == wanted.trim() {
            return None;
        }
        Some(self.sections(own, false) + &wanted)
    }

    /// The sections of an INI file that belong to this part, or else those that do not.
    fn sections(&self, text: &str, belonging: bool) -> String {
        let mut found = String::new();
        let mut belongs = false;
        for line in text.lines() {
            if let Some(section) = line.strip_prefix('[') {
                belongs = self.keys.iter().any(|start| section.starts_with(start));
            }
            if belongs == belonging {
                found.extend([line, "\n"]);
            }
        }
        found
    }
}

fn from_json(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(if text.is_empty() { "{}" } else { text }).ok()
}

fn from_toml(text: &str) -> Option<Value> {
    toml::from_str(text).ok()
}
