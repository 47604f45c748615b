//! Cargo.

mod cargo_home;
mod target;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::ecosystem::packages::{
    BuildFolder, HomeFile, Homes, Lockfile, LockfileCheck, Manifest, Names, Packages, Project, Recipe, Variables,
};
use crate::ecosystem::runners::is_sample;
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, folders, joined};
use crate::types::text::pattern;

const NAMES: Names = Names {
    title: "Cargo",
    manifests: "Cargo.toml rust-toolchain rust-toolchain.toml",
    project_marks: "Cargo.toml",
    programs: "cargo cargo-*",
    lockfiles: &[Lockfile { name: "Cargo.lock", manifests: "Cargo.toml" }],
    dependency_files: "Cargo.lock",
    stray_files: "/target/ Cargo.lock",
    variables: "CARGO_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE RUST_MIN_STACK",
    tool_variables: "RUSTUP_HOME",
    registry_variables: "CARGO_HTTP_PROXY CARGO_HTTP_CAINFO CARGO_REGISTRIES_*_INDEX",
    // Cargo would wait for its registry, where it could have used its cache.
    offline_variables: "CARGO_NET_OFFLINE=true",
    toolchains: ".rustup",
    credentials: ".cargo/credentials .cargo/credentials.toml",
    caches: ".cargo/registry .cargo/git .cache/sccache",
    caches_of_loose_files: ".cache/sccache",
    tool_state: ".cargo/.global-cache* .cargo/.package-cache*",
    ..Names::NONE
};

const DEPENDENCY_TABLES: &str = "/dependencies /dev-dependencies /build-dependencies /target /workspace/dependencies";
const OTHER_DEMANDS: &str = "/patch /replace /features /package/name /package/version /workspace/members \
    /workspace/exclude /workspace/package/version";

/// The repository's Cargo configuration could name a program to run in place of the compiler.
macro_rules! offline_if_possible {
    ($command:literal) => {
        concat!(
            "export RUSTC=rustc RUSTC_WRAPPER= RUSTC_WORKSPACE_WRAPPER= && { ",
            $command,
            " --offline 2>/dev/null || ",
            $command,
            "; }"
        )
    };
}

pub(super) struct RustPackages;

impl Packages for RustPackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn demands(&self, _: &str, text: &str) -> String {
        values_at(&format!("{DEPENDENCY_TABLES} {OTHER_DEMANDS}"), text)
    }

    fn lockfile_check(&self, _: &Manifest) -> Option<LockfileCheck> {
        Some(LockfileCheck {
            line: offline_if_possible!("cargo update --workspace --locked"),
            stale: "--locked was passed|failed to parse lock file",
            update: "RUSTC=rustc RUSTC_WRAPPER= RUSTC_WORKSPACE_WRAPPER= cargo update --workspace",
        })
    }

    fn install_inputs(&self, path: &str, text: &str) -> String {
        if file_name(path) == "Cargo.toml" { self.demands(path, text) } else { text.into() }
    }

    /// Cargo would fetch as it builds, but the checks have no network.
    fn installs(&self, project: &Project<'_>) -> Vec<Recipe> {
        let asks_for_a_crate = |manifest: &&Manifest| !values_at(DEPENDENCY_TABLES, &manifest.after).is_empty();
        if !project.manifests.iter().any(asks_for_a_crate) {
            return Vec::new();
        }
        vec![Recipe { script: offline_if_possible!("cargo fetch").into(), ..Recipe::of("cargo fetch") }]
    }

    /// In one `target`, Cargo takes the build of one for that of the other.
    fn doubts(&self, project: &Project<'_>) -> Vec<String> {
        let files = project.tree.files;
        let manifest_of = |path| folders(path).chain([""]).map(|it| joined(it, "Cargo.toml")).find(|it| files.has(it));
        let manifests = with_dependents(project.changed.iter().filter_map(|path| manifest_of(path)).collect(), files);
        let name_in = |path: &String| values_at("/package/name /package/version", &files.text(path));
        let is_own = |path: &&String| file_name(path) == "Cargo.toml" && !is_sample(folder_of(path));
        let names: BTreeSet<_> = manifests.iter().filter(is_own).map(name_in).filter(|it| !it.is_empty()).collect();
        let has_namesakes = !names.is_empty()
            && files.paths.iter().filter(is_own).filter(|path| names.contains(&name_in(path))).count() > names.len();
        let doubt = "whether each of the crates that share a name and version was built";
        if has_namesakes { vec![doubt.into()] } else { Vec::new() }
    }

    fn is_install(&self, words: &[&str], _: &[&Manifest]) -> bool {
        matches!(words, ["cargo", "fetch"] | ["cargo", "fetch", "--locked"])
    }

    fn build_folder(&self, manifests: &[String]) -> Option<BuildFolder> {
        Some(target::beside_outermost(manifests))
    }

    fn set_home_variables(&self, homes: &Homes, variables: &mut Variables) {
        if homes.is_sandboxed {
            variables.insert("CARGO_HOME".into(), homes.private.join(".cargo").into());
        } else {
            variables.entry("CARGO_HOME".into()).or_insert(homes.users.join(".cargo").into());
        }
    }

    fn set_proxy_variables(&self, port: u16, variables: &mut Variables) {
        variables.insert("CARGO_HTTP_PROXY".into(), format!("http://127.0.0.1:{port}").into());
    }

    /// Only an index says which host has the crates.
    fn registry_query(&self) -> Option<&'static str> {
        Some(concat!(
            r#"mkdir -p "$TMPDIR/cargo" "$TMPDIR/crate/src"; cp "$CARGO_HOME/config.toml" "$TMPDIR/cargo"; "#,
            r#": > "$TMPDIR/crate/src/lib.rs"; "#,
            r#"printf '[package]\nname="a"\nversion="0.0.0"\n[workspace]\n[dependencies]\ncfg-if="1"\n' > "$TMPDIR/crate/Cargo.toml"; "#,
            r#"CARGO_HOME="$TMPDIR/cargo" CARGO_NET_RETRY=0 cargo fetch -q --manifest-path "$TMPDIR/crate/Cargo.toml""#,
        ))
    }

    /// Cargo refuses a vendored crate that lacks one of its files.
    fn is_published(&self, file: &Path) -> bool {
        let lists_it = |folder: &Path| {
            let sums: Value = serde_json::from_slice(&std::fs::read(folder.join(".cargo-checksum.json")).ok()?).ok()?;
            sums["files"].get(file.strip_prefix(folder).ok()?.to_str()?).map(drop)
        };
        file.ancestors().skip(1).find_map(lists_it).is_some()
    }

    fn home_files(&self, _: &Homes) -> Vec<HomeFile> {
        Vec::from_iter(cargo_home::settings())
    }

    fn cached_packages(&self, _: &Homes, lockfile: &str) -> Vec<HomeFile> {
        cargo_home::crates(lockfile)
    }

    fn readable(&self, _: &dyn Fn(&str) -> Vec<PathBuf>) -> Vec<PathBuf> {
        cargo_home::readable()
    }
}

fn values_at(places: &str, text: &str) -> String {
    let manifest = toml::from_str::<Value>(text).unwrap_or_default();
    places.split_whitespace().filter_map(|place| Some(format!("{place} {}\n", manifest.pointer(place)?))).collect()
}

/// These manifests, and those that lead to one of them through `path` dependencies.
fn with_dependents(mut manifests: BTreeSet<String>, files: TreeFiles<'_>) -> BTreeSet<String> {
    let mut needs = Vec::new();
    for manifest in files.paths.iter().filter(|path| !manifests.is_empty() && file_name(path) == "Cargo.toml") {
        for found in pattern!(r#"\bpath\s*=\s*["']([^"']+)"#).captures_iter(&files.text(manifest)) {
            needs.push((manifest, joined(&joined(folder_of(manifest), &found[1]), "Cargo.toml")));
        }
    }
    while let Some((next, _)) = needs.iter().find(|(own, other)| !manifests.contains(*own) && manifests.contains(other))
    {
        manifests.insert((*next).clone());
    }
    manifests
}
