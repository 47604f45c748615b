//! npm, pnpm and Yarn.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::ecosystem::packages::{
    Fetch, Lockfile, LockfileCheck, Manifest, Names, Origin, Packages, Project, Variables,
};
use crate::ecosystem::tree::file_name;

const NAMES: Names = Names {
    title: "JavaScript",
    manifests: "package.json pnpm-workspace.yaml .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs binding.gyp",
    lockfiles: &[
        Lockfile { name: "package-lock.json", manifests: "package.json" },
        Lockfile { name: "npm-shrinkwrap.json", manifests: "package.json" },
        Lockfile { name: "pnpm-lock.yaml", manifests: "package.json pnpm-workspace.yaml" },
        Lockfile { name: "yarn.lock", manifests: "package.json" },
        Lockfile { name: "bun.lock", manifests: "package.json" },
    ],
    dependency_folders: "node_modules .yarn",
    dependency_files: ".pnp.cjs .pnp.loader.mjs",
    files_with_paths: ".bin/*",
    source_caches: "node_modules/.cache node_modules/.vite node_modules/.vite-temp node_modules/.vitest \
        node_modules/.tmp .eslintcache *.tsbuildinfo",
    stray_files: "node_modules .nyc_output .eslintcache *.tsbuildinfo coverage-final.json",
    script_extensions: "js mjs",
    variables: "NODE_ENV",
    tool_variables: "NVM_DIR VOLTA_HOME PNPM_HOME NODE_EXTRA_CA_CERTS",
    search_variables: "NODE_PATH",
    registry_variables: "NPM_CONFIG_REGISTRY NPM_CONFIG_CAFILE YARN_REGISTRY YARN_NPM_REGISTRY_SERVER \
        COREPACK_NPM_REGISTRY",
    toolchains: ".nvm .fnm .volta .nodenv .nvmrc .local/share/fnm .cache/ms-playwright .cache/puppeteer \
        .cache/node/corepack",
    credentials: ".npmrc .yarnrc.yml",
    settings: ".npmrc .yarnrc",
    installed_settings: "etc/npmrc",
    copied_settings: ".npmrc .yarnrc .yarnrc.yml",
    installed_packages: "node_modules",
    caches: ".npm/_cacache .local/share/pnpm/store .cache/pnpm .cache/yarn .yarn/berry/cache .cache/node-gyp \
        Library/pnpm/store Library/Caches/Yarn",
    tool_state: ".npm/_logs .npm/_update-notifier-last-checked .yarn/berry/telemetry.json",
    ..Names::NONE
};

const DEPENDENCY_KEYS: &str = "dependencies devDependencies optionalDependencies peerDependencies";
const OTHER_DEMANDS: &str = "name version overrides resolutions workspaces pnpm peerDependenciesMeta";
const INSTALL_SCRIPTS: &str = "preinstall install postinstall";
/// These run too, but only for the project's own packages.
const PREPARE_SCRIPTS: &str = "prepublish preprepare prepare postprepare dependencies pnpm:devPreinstall";
const PLAIN_OPTIONS: &str = "--ignore-scripts --no-audit --no-fund --offline --prefer-offline --silent --quiet \
    --frozen-lockfile --immutable --non-interactive --legacy-peer-deps";

const NPM_CHECK: LockfileCheck = LockfileCheck {
    line: "npm ci --dry-run --ignore-scripts --no-audit --no-fund",
    stale: "are in sync|from lock file|with an existing package-lock",
};
const PNPM_CHECK: LockfileCheck = LockfileCheck {
    line: "pnpm install --frozen-lockfile --lockfile-only --ignore-scripts --ignore-pnpmfile",
    stale: "ERR_PNPM_(OUTDATED_LOCKFILE|BROKEN_LOCKFILE|LOCKFILE_MISSING_DEPENDENCY)|LOCKFILE_CONFIG_MISMATCH.*\"(overrides|catalogs)",
};
const YARN_CHECK: LockfileCheck = LockfileCheck { line: "yarn install --immutable --mode=skip-build", stale: "YN0028" };
/// Its `--frozen-lockfile` overlooks what a workspace's member adds, so it may write, and what it adds is shown.
const YARN_1_CHECK: LockfileCheck = LockfileCheck {
    line: r#"locked() { grep '^[^ #]' yarn.lock | tr -d '": \r' | tr , '\n'; }; locked > "$TMPDIR/locked" &&
        yarn install --ignore-scripts --non-interactive && locked | grep -vxFf "$TMPDIR/locked" | sed 's/^/Not locked: /'"#,
    stale: "Not locked: |lockfile needs to be updated",
};

pub(super) struct NodePackages;

impl Packages for NodePackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn demands(&self, path: &str, text: &str) -> String {
        match file_name(path) {
            "package.json" => {
                let manifest = parse(text);
                let keys = DEPENDENCY_KEYS.split_whitespace().chain(OTHER_DEMANDS.split_whitespace());
                keys.filter_map(|key| Some(format!("{key} {}\n", manifest.get(key)?))).collect()
            }
            "pnpm-workspace.yaml" => text.replace('\r', ""),
            _ => String::new(),
        }
    }

    fn set_proxy_variables(&self, port: u16, variables: &mut Variables) {
        for name in ["npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"] {
            variables.insert(name.into(), format!("http://127.0.0.1:{port}").into());
        }
        variables.insert("npm_config_noproxy".into(), "localhost,127.0.0.1".into());
        for name in ["NODE_USE_ENV_PROXY", "ELECTRON_GET_USE_PROXY"] {
            variables.insert(name.into(), "1".into());
        }
    }

    fn registry_query(&self) -> Option<&'static str> {
        Some(
            "npm config get registry & [ -e pnpm-lock.yaml ] && pnpm config get registry & \
             [ -e yarn.lock ] && { yarn config get registry; yarn config get npmRegistryServer; }; wait",
        )
    }

    /// Nothing lists a package's files. Keys for its own tests and servers are common there, and settings are not.
    fn is_published(&self, file: &Path) -> bool {
        let mut folders = file.ancestors().skip(1).take_while(|folder| !folder.ends_with("node_modules"));
        let is_key =
            file.extension().is_some_and(|kind| ["key", "pem", "p12", "pfx"].iter().any(|known| kind == *known));
        is_key
            && file.iter().any(|name| name == "node_modules")
            && folders.any(|folder| folder.join("package.json").exists())
    }

    fn lockfile_check(&self, lockfile: &Manifest) -> Option<LockfileCheck> {
        match lockfile.name() {
            "package-lock.json" | "npm-shrinkwrap.json" => Some(NPM_CHECK),
            "pnpm-lock.yaml" => Some(PNPM_CHECK),
            "yarn.lock" if is_modern_yarn(lockfile) => Some(YARN_CHECK),
            "yarn.lock" => Some(YARN_1_CHECK),
            _ => None,
        }
    }

    fn lacks_dependencies(&self, project: &Project<'_>) -> bool {
        let is_locked = project.manifests.iter().any(|manifest| NAMES.is_lockfile(&manifest.path));
        is_locked && !project.has("bun.lock") && !is_installed(project)
    }

    fn holds_dropped_dependencies(&self, project: &Project<'_>) -> bool {
        let drops = |manifest: &&Manifest| {
            let kept = dependency_names(&manifest.after);
            dependency_names(&manifest.before).iter().any(|name| !kept.contains(name))
        };
        is_installed(project)
            && project.manifests.iter().filter(|manifest| manifest.name() == "package.json").any(drops)
    }

    /// Each installs what the lockfile says where that agrees with the manifests, and removes what neither names.
    fn fetch(&self, project: &Project<'_>) -> Option<Fetch> {
        let line = if !project.has("package.json") {
            return None;
        } else if project.has("pnpm-lock.yaml") {
            "pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile --package-import-method=clone-or-copy"
        } else if project.has(".yarnrc.yml") || project.manifests.iter().any(|manifest| is_modern_yarn(manifest)) {
            "yarn install --mode=skip-build --no-immutable"
        } else if project.has("yarn.lock") {
            "yarn install --ignore-scripts --non-interactive"
        } else {
            "npm install --ignore-scripts --no-save --no-audit --no-fund"
        };
        let copies_sources = project.manifests.iter().any(|manifest| names_local_files(manifest));
        Some(Fetch { line: line.into(), copies_sources })
    }

    fn own_install_scripts(&self, project: &Project<'_>) -> Option<&'static str> {
        let own =
            project.manifests.iter().find(|it| project.checkout.join(&it.path) == project.dir.join("package.json"))?;
        if is_installed(project) && has_script(&parse(&own.after), "postinstall") {
            Some("npm run postinstall")
        } else {
            None
        }
    }

    fn is_install(&self, words: &[&str], manifests: &[&Manifest]) -> bool {
        let options = match words {
            ["npm", "ci", options @ ..] | ["npm" | "pnpm" | "yarn", "install" | "i", options @ ..] => options,
            ["yarn", options @ ..] => options,
            _ => return false,
        };
        let runs_scripts = !options.contains(&"--ignore-scripts");
        options.iter().all(|option| PLAIN_OPTIONS.split_whitespace().any(|plain| plain == *option))
            && !manifests.iter().any(|manifest| names_local_files(manifest) || (runs_scripts && builds(manifest)))
    }

    fn origin(&self, file: &Path, _: &Path) -> Origin {
        if !file.ends_with("package.json") || !file.iter().any(|name| name == "node_modules") {
            return Origin::Manifests;
        }
        let manifest = parse(&fs::read_to_string(file).unwrap_or_default());
        if has_script(&manifest, INSTALL_SCRIPTS) { Origin::Script } else { Origin::Manifests }
    }

    fn libraries_of(&self, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().filter(|folder| folder.ends_with("node_modules")).last().map(Into::into)
    }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn is_installed(project: &Project<'_>) -> bool {
    project.has("node_modules") || project.has(".pnp.cjs")
}

fn is_modern_yarn(lockfile: &Manifest) -> bool {
    lockfile.name() == "yarn.lock" && lockfile.after.contains("__metadata:")
}

fn dependency_names(text: &str) -> Vec<String> {
    let manifest = parse(text);
    let tables = DEPENDENCY_KEYS.split_whitespace().filter_map(|key| manifest.get(key)?.as_object());
    tables.flat_map(|table| table.keys().cloned()).collect()
}

fn has_script(manifest: &Value, names: &str) -> bool {
    names.split_whitespace().any(|name| manifest["scripts"].get(name).is_some())
}

fn builds(manifest: &Manifest) -> bool {
    match manifest.name() {
        "package.json" => has_script(&parse(&manifest.after), &format!("{INSTALL_SCRIPTS} {PREPARE_SCRIPTS}")),
        name => name == "binding.gyp",
    }
}

/// Local packages may be copied rather than linked, and patches and plug-ins are files of the tree.
fn names_local_files(manifest: &Manifest) -> bool {
    let signs = ["file:", "\"./", "\"../", "patch:", "patchedDependencies", "inject", "plugins:"];
    let text = match manifest.name() {
        "package.json" => {
            NodePackages.demands(&manifest.path, &manifest.after)
                + &parse(&manifest.after)["dependenciesMeta"].to_string()
        }
        ".pnpmfile.cjs" => return true,
        name if NAMES.is_lockfile(name) => return false,
        _ => manifest.after.clone(),
    };
    signs.iter().any(|sign| text.contains(sign))
}
