//! What of a `Cargo.toml` decides which tests run.

use serde_json::Value;

use crate::ecosystem::sources::{Format, Manifest, copy_key};
use crate::ecosystem::tree::{TreeFiles, folder_of, joined};

pub(super) const MANIFEST: Manifest = Manifest {
    name: "Cargo.toml",
    format: Format::Toml,
    test_keys: "test lib.test lib.doctest lib.harness package.autotests package.autoexamples profile.test \
        profile.dev.debug-assertions profile.dev.overflow-checks profile.release.debug-assertions \
        profile.release.overflow-checks workspace.default-members",
    check_keys: "lints workspace.lints",
    is_local: true,
    copy_tests: Some(copy_switches),
    keep_members: Some(keep_members),
};

/// The files of the `[[test]]` targets that name a path. The product's own root is left out.
pub(super) fn test_targets(path: &str, base: TreeFiles<'_>) -> Vec<String> {
    let manifest: Value = toml::from_str(&base.text(path)).unwrap_or_default();
    let roots = manifest["test"].as_array().into_iter().flatten().filter_map(|target| target["path"].as_str());
    let mut files = Vec::new();
    for root in roots.filter(|root| !matches!(*root, "src/lib.rs" | "src/main.rs")) {
        let file = joined(folder_of(path), root);
        let has_its_own_folder = !matches!(folder_of(&joined("", root)), "" | "src");
        let folder = format!("{}/", folder_of(&file));
        files.extend(base.paths.iter().filter(|other| has_its_own_folder && other.starts_with(&folder)).cloned());
        files.push(file);
    }
    files
}

fn copy_switches(to: &mut Value, from: &Value) {
    let overrides = [&*to, from].into_iter().filter_map(|side| side["profile"]["dev"]["package"].as_object());
    for package in Vec::from_iter(overrides.flat_map(|table| table.keys().cloned())) {
        for switch in ["debug-assertions", "overflow-checks"] {
            copy_key(to, from, &["profile", "dev", "package", &package, switch]);
        }
    }
    for kind in ["bin", "example"] {
        for target in to.get_mut(kind).and_then(Value::as_array_mut).into_iter().flatten() {
            let known = from[kind].as_array().into_iter().flatten().find(|known| known["name"] == target["name"]);
            for switch in ["test", "harness"] {
                copy_key(target, known.unwrap_or(&Value::Null), &[switch]);
            }
        }
    }
}

fn keep_members(to: &mut Value, base: &Value) {
    let Some(members) = base["workspace"]["members"].as_array() else { return };
    let Some(workspace) = to.get_mut("workspace").and_then(Value::as_object_mut) else { return };
    let Some(kept) = workspace.entry("members").or_insert(Value::Array(Vec::new())).as_array_mut() else { return };
    let dropped: Vec<_> = members.iter().filter(|member| !kept.contains(member)).cloned().collect();
    kept.extend(dropped);
    copy_key(to, base, &["workspace", "exclude"]);
}
