//! Go modules.

use std::path::PathBuf;

use crate::ecosystem::packages::{
    Fetch, Homes, Lockfile, LockfileCheck, Manifest, Names, Packages, Project, Variables,
};

const NAMES: Names = Names {
    title: "Go",
    manifests: "go.mod go.work",
    lockfiles: &[Lockfile { name: "go.sum", manifests: "go.mod" }],
    variables: "GOPATH GOFLAGS GOTOOLCHAIN CGO_*",
    tool_variables: "GOROOT GOMODCACHE",
    registry_variables: "GOPROXY GOSUMDB GONOSUMDB GOPRIVATE",
    toolchains: ".goenv",
    read_in_home: "go/pkg/mod",
    credentials: ".config/go/env",
    caches: "go/pkg/mod go/pkg/sumdb .cache/go-build Library/Caches/go-build",
    tool_state: ".config/go/telemetry",
    installation_marks: "pkg/tool",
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
        })
    }

    fn lacks_dependencies(&self, project: &Project<'_>) -> bool {
        project.has("go.sum") && !project.has("vendor")
    }

    fn fetch(&self, project: &Project<'_>) -> Option<Fetch> {
        if !project.has("go.mod") {
            return None;
        }
        Some(Fetch { line: "go mod download".into(), copies_sources: false })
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
            variables.insert("GOPROXY".into(), format!("{cache},https://proxy.golang.org,direct").into());
        }
        variables.insert("GOPATH".into(), homes.private.join("go").into());
        variables.insert("GOMODCACHE".into(), homes.private.join("go/pkg/mod").into());
    }

    fn registry_query(&self) -> Option<&'static str> {
        Some(r#"go env GOPROXY | tr ',|' '\n\n'; go env GOSUMDB | sed 's/[+ ].*//; s,^,https://,'"#)
    }

    fn readable(&self, paths_in: &dyn Fn(&str) -> Vec<PathBuf>) -> Vec<PathBuf> {
        paths_in("GOPATH").iter().map(|path| path.join("pkg/mod")).collect()
    }
}
