//! Where a file gives the project's own version number, as opposed to a dependency's or a protocol's.

use std::collections::BTreeSet;

use crate::ecosystem::is_source;
use crate::ecosystem::tree::{extension, file_name};
use crate::types::text::pattern;
use crate::workspace::is_lockfile;

const OWN_SECTIONS: [&str; 6] = ["", "[package]", "[workspace.package]", "[project]", "[tool.poetry]", "[metadata]"];

/// The lines, from 0, that hold nothing else.
pub(super) fn version_lines(path: &str, text: &str) -> BTreeSet<usize> {
    let name = file_name(path);
    let is_version_file = name.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case("version"));
    if is_version_file && pattern!(r"^v?[0-9]+(\.[0-9]+)+\S*\s*$").is_match(text) {
        return BTreeSet::from([0]);
    }
    let one_level =
        text.lines().filter(|line| !line.trim().is_empty()).map(indentation).filter(|depth| *depth > 0).min();
    let mut section = "";
    let mut lines = BTreeSet::new();
    for (number, line) in text.lines().enumerate() {
        if line.starts_with('[') {
            section = line.trim_end();
        }
        if !assigns_a_version(line) {
            continue;
        }
        let is_own = match extension(path) {
            // A dependency's new version comes with a new checksum.
            _ if is_lockfile(path) => true,
            _ if is_source(path) => indentation(line) == 0 || line.contains("VERSION") || name == "setup.py",
            "json" | "xml" => Some(indentation(line)) == one_level,
            _ => indentation(line) == 0 && OWN_SECTIONS.contains(&section),
        };
        if is_own {
            lines.insert(number);
        }
    }
    lines
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn assigns_a_version(line: &str) -> bool {
    // Most files need no pattern compiled.
    if !line.contains("ersion") && !line.contains("ERSION") {
        return false;
    }
    let assignment = pattern!(concat!(
        r#"^\s*([a-zA-Z]+\s+)*([a-z.]+\.)?["'<]?_*(?i:(app|pkg|package|lib|current)_?)?(?i:version(_?info)?)_*["']?"#,
        r#"\s*(:\s*[&'a-zA-Z ]+=|[=:>])\s*(["']?v?[0-9]+(\.[0-9]+)+[-+.[:alnum:]]*["']?|\([0-9]+,[^()]*\))"#,
        r"(\.freeze|</version>)?[,;]?\s*$",
    ));
    assignment.is_match(line)
}
