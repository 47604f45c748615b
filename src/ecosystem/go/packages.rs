//! Go modules.

use std::path::{Path, PathBuf};

use crate::ecosystem::packages::{
    Homes, Lockfile, LockfileCheck, Manifest, Names, Packages, Project, Recipe, Variables,
};
use crate::ecosystem::tree::joined;
use crate::types::secrets::without_login;
use crate::types::text::pattern;

const SETTINGS: &str = ".config/go/env";

const NAMES: Names = Names {
    title: "Go",
    manifests: "go.mod go.work",
    project_marks: "go.mod go.work",
    programs: "go gotestsum ginkgo golangci-lint staticcheck",
    installed_paths: "go.work.sum",
    lockfiles: &[Lockfile { name: "go.sum", manifests: "go.mod" }],
    lockfile_of_sources: "go.sum",
    variables: "GOPATH GOFLAGS GOTOOLCHAIN CGO_*",
    tool_variables: "GOROOT GOMODCACHE",
    registry_variables: "GOPROXY GOSUMDB GONOSUMDB GOPRIVATE",
    toolchains: ".goenv",
    read_in_home: "go/pkg/mod",
    credentials: SETTINGS,
    settings: SETTINGS,
    settings_variables: "GOENV=.config/go/env",
    caches: "go/pkg/mod go/pkg/sumdb .cache/go-build Library/Caches/go-build",
    caches_of_loose_files: ".cache/go-build Library/Caches/go-build",
    tool_state: ".config/go/telemetry",
    installation_marks: "pkg/tool",
    before_set_up: concat!(include_str!("c_files.sh"), "show_c_files_to_go\n"),
    ..Names::NONE
};

pub(super) struct GoPackages;

impl Packages for GoPackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    /// `go mod tidy -diff` would also object to sums that are no longer needed, which no build minds.
    fn lockfile_check(&self, _: &Manifest) -> Option<LockfileCheck> {
        Some(LockfileCheck {
            line: "go list -mod=readonly -e -deps -test -f '{{with .Error}}{{.}}{{end}}' ./...",
            stale: "missing go.sum entry|updates to go.(mod|sum) needed|checksum mismatch|malformed go.sum",
            update: "go list -mod=mod -deps -test ./... >/dev/null",
        })
    }

    /// A proxy may lack a module that go.mod names and no package imports.
    fn installs(&self, project: &Project<'_>) -> Vec<Recipe> {
        let requires_a_module = project.manifests.iter().any(|manifest| manifest.after.contains("require"));
        let is_outdated = || project.is_changed || changes_a_replacement(project) || imports_more(project);
        if project.has("vendor") && !project.tree.has("vendor/modules.txt") && is_outdated() {
            return vec![Recipe { reads_sources: true, ..Recipe::of("go mod vendor") }];
        }
        if !requires_a_module || project.has("vendor") || project.has("vendor/modules.txt") {
            return Vec::new();
        }
        let script = "go mod download || go list -deps -test ./... >/dev/null".into();
        vec![Recipe { script, ..Recipe::of("go mod download") }]
    }

    fn is_install(&self, words: &[&str], _: &[&Manifest]) -> bool {
        words == ["go", "mod", "download"]
    }

    fn set_home_variables(&self, homes: &Homes, variables: &mut Variables) {
        if !homes.is_sandboxed {
            variables.entry("GOPATH".into()).or_insert(homes.users.join("go").into());
            return;
        }
        let first_in = |name: &str| std::env::split_paths(variables.get(name)?).next();
        let path = first_in("GOPATH").unwrap_or(homes.users.join("go"));
        let downloads = first_in("GOMODCACHE").unwrap_or(path.join("pkg/mod")).join("cache/download");
        if downloads.is_dir()
            && let Ok(cache) = url::Url::from_file_path(&downloads)
        {
            let settings = std::fs::read_to_string(homes.users.join(SETTINGS)).unwrap_or_default();
            let chosen = settings.lines().find_map(|line| line.strip_prefix("GOPROXY="));
            let proxies = without_login(chosen.unwrap_or("https://proxy.golang.org,direct"));
            variables.insert("GOPROXY".into(), format!("{cache},{proxies}").into());
        }
        variables.insert("GOPATH".into(), homes.private.join("go").into());
        variables.insert("GOMODCACHE".into(), homes.private.join("go/pkg/mod").into());
    }

    /// Go's own defaults have the name of a secret file.
    fn is_published(&self, file: &Path) -> bool {
        file.ends_with("go.env") && file.with_file_name("pkg/tool").is_dir()
    }

    fn registry_query(&self) -> Option<&'static str> {
        Some(r#"go env GOPROXY | tr ',|' '\n\n'; go env GOSUMDB | sed 's/[+ ].*//; s,^,https://,'"#)
    }

    fn readable(&self, paths_in: &dyn Fn(&str) -> Vec<PathBuf>) -> Vec<PathBuf> {
        paths_in("GOPATH").iter().map(|path| path.join("pkg/mod")).collect()
    }
}

/// Whether it edits a module that `replace` takes from a folder, and of which `vendor` has a copy.
fn changes_a_replacement(project: &Project<'_>) -> bool {
    let manifest = project.tree.text("go.mod");
    let mut folders = pattern!(r#"=>\s*"?(\.[^\s"]*)"#).captures_iter(&manifest);
    folders.any(|found| project.changes(&joined(project.tree.folder, &found[1])))
}

/// `vendor` has only those packages of a module that were imported.
fn imports_more(project: &Project<'_>) -> bool {
    let import = pattern!(r#"(?m)^(?:import)?\s*(?:[\w.]+ )?"([^"\s]+)"\s*$"#);
    let imports = |text: &str| import.captures_iter(text).map(|found| found[1].to_owned()).collect();
    let manifest = project.tree.text("go.mod");
    let mut required = pattern!(r"(\S+) v\d").captures_iter(&manifest).map(|found| found[1].to_owned());
    let new = project.new_names("go", imports);
    required.any(|module| new.iter().any(|package| Path::new(package).starts_with(&module)))
}
