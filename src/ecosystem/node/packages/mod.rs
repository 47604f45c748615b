//! npm, pnpm and Yarn.

mod build;
mod install;
mod installed;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::workspace::{DEPENDENCY_KEYS, dependencies, is_a_member, parse};
use crate::ecosystem::packages::{
    Lockfile, LockfileCheck, Manifest, Names, Origin, OwnPackages, OwnPackagesUnless, Packages, Project, Recipe,
    Variables,
};
use crate::ecosystem::runners;
use crate::ecosystem::tree::{file_name, folder_of, joined};
use crate::types::text::is_listed;
use install::Manager;
use installed::is_installed;

const NAMES: Names = Names {
    title: "JavaScript",
    manifests: "package.json pnpm-workspace.yaml .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs binding.gyp .nvmrc \
        .node-version",
    project_marks: "package.json",
    programs: "node npm npx pnpm yarn jest vitest mocha ava tap tape tsx ts-node tsc eslint prettier biome turbo nx \
        lerna",
    installed_paths: "node_modules .yarn .pnp.*",
    lockfiles: &[
        Lockfile { name: "package-lock.json", manifests: "package.json" },
        Lockfile { name: "npm-shrinkwrap.json", manifests: "package.json" },
        Lockfile { name: "pnpm-lock.yaml", manifests: "package.json pnpm-workspace.yaml *.patch" },
        Lockfile { name: "yarn.lock", manifests: "package.json .yarnrc.yml *.patch" },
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
    registry_variables: "NPM_CONFIG_REGISTRY NPM_CONFIG_*:REGISTRY NPM_CONFIG_CAFILE NPM_CONFIG_STRICT_SSL \
        YARN_REGISTRY YARN_NPM_REGISTRY_SERVER YARN_HTTPS_CA_FILE_PATH COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS",
    toolchains: ".nvm .fnm .volta .nodenv .nvmrc .local/share/fnm .cache/ms-playwright .cache/puppeteer \
        .cache/node/corepack",
    credentials: ".npmrc .yarnrc.yml",
    settings: ".npmrc .yarnrc .yarnrc.yml",
    settings_variables: "NPM_CONFIG_USERCONFIG=.npmrc",
    installed_settings: "etc/npmrc",
    copied_settings: ".npmrc .yarnrc .yarnrc.yml",
    installed_packages: "node_modules",
    caches: ".npm/_cacache .local/share/pnpm/store .cache/pnpm .cache/yarn .yarn/berry/cache .cache/node-gyp \
        Library/pnpm/store Library/Caches/Yarn",
    caches_of_loose_files: ".npm/_cacache .local/share/pnpm/store .cache/pnpm Library/pnpm/store",
    tool_state: ".npm/_logs .npm/_update-notifier-last-checked .yarn/berry/telemetry.json",
    ..Names::NONE
};

const OTHER_DEMANDS: &str = "name version overrides resolutions workspaces pnpm peerDependenciesMeta";
/// The keys of a `package.json` that do not bear on an install. Any other may.
const NO_INSTALL_READS: &str = "description keywords author contributors maintainers license homepage repository bugs \
    funding type main module browser types typings exports imports files sideEffects jest mocha ava nyc c8 babel \
    eslintConfig prettier browserslist lint-staged";
const INSTALL_SCRIPTS: &str = "preinstall install postinstall";
/// These run too, but only for the project's own packages.
const PREPARE_SCRIPTS: &str = "prepublish preprepare prepare postprepare dependencies pnpm:devPreinstall";
const PLAIN_OPTIONS: &str = "--ignore-scripts --no-audit --no-fund --offline --prefer-offline --silent --quiet \
    --frozen-lockfile --immutable --non-interactive --legacy-peer-deps";

const NPM_CHECK: LockfileCheck = LockfileCheck {
    line: "npm ci --dry-run --ignore-scripts --no-audit --no-fund",
    stale: "are in sync|from lock file|with an existing package-lock",
    update: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
};
const PNPM_CHECK: LockfileCheck = LockfileCheck {
    line: "pnpm install --frozen-lockfile --lockfile-only --ignore-scripts --ignore-pnpmfile",
    stale: "ERR_PNPM_(OUTDATED_LOCKFILE|BROKEN_LOCKFILE|LOCKFILE_MISSING_DEPENDENCY)|LOCKFILE_CONFIG_MISMATCH.*\"(overrides|catalogs|patchedDependencies)",
    update: "pnpm install --no-frozen-lockfile --lockfile-only --ignore-scripts",
};
const YARN_CHECK: LockfileCheck = LockfileCheck {
    line: "yarn install --immutable --mode=skip-build",
    stale: "YN0028",
    update: "yarn install --no-immutable --mode=skip-build",
};
/// Its `--frozen-lockfile` overlooks what a workspace's member adds, so it may write, and what it adds is shown.
const YARN_1_CHECK: LockfileCheck = LockfileCheck {
    line: r#"locked() { grep '^[^ #]' yarn.lock | tr -d '": \r' | tr , '\n'; }; locked > "$TMPDIR/locked" &&
        yarn install --ignore-scripts --non-interactive && locked | grep -vxFf "$TMPDIR/locked" | sed 's/^/Not locked: /'"#,
    stale: "Not locked: |lockfile needs to be updated",
    update: "yarn install --ignore-scripts --non-interactive",
};

pub(super) struct NodePackages;

impl Packages for NodePackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    /// Installing applies patches, and Prisma's package generates its client from the schema.
    fn is_other_manifest(&self, path: &str) -> bool {
        path.ends_with(".prisma") || (path.ends_with(".patch") && file_name(folder_of(path)) == "patches")
    }

    fn install_inputs(&self, path: &str, text: &str) -> String {
        if file_name(path) != "package.json" {
            return text.into();
        }
        let Value::Object(mut manifest) = parse(text) else { return text.into() };
        manifest.retain(|key, _| !is_listed(NO_INSTALL_READS, key));
        // Some managers run the project's own scripts with those of its packages.
        if let Some(Value::Object(scripts)) = manifest.get_mut("scripts") {
            scripts.retain(|name, _| install::RUN_BY_AN_INSTALL.contains(&name.as_str()));
        }
        Value::Object(manifest).to_string()
    }

    /// Node also looks in the folders above.
    fn projects_around<'a>(&self, folder: runners::Project<'a>) -> Vec<runners::Project<'a>> {
        folder.outwards().filter(|outer| outer.has("package.json") && !is_a_member(*outer)).collect()
    }

    fn provide_manager(&self, lockfile: &Manifest, manifests: &[&Manifest]) -> String {
        let path = joined(folder_of(&lockfile.path), "package.json");
        let manifest = manifests.iter().find(|manifest| manifest.path == path);
        let name = if lockfile.name().starts_with("pnpm") { "pnpm" } else { lockfile.name().trim_end_matches(".lock") };
        Manager::of(name, &manifest.map(|manifest| parse(&manifest.after)).unwrap_or_default(), &lockfile.after)
            .provide()
    }

    fn demands(&self, path: &str, text: &str) -> String {
        match file_name(path) {
            "package.json" => {
                let manifest = parse(text);
                let keys = DEPENDENCY_KEYS.split_whitespace().chain(OTHER_DEMANDS.split_whitespace());
                keys.filter_map(|key| Some(format!("{key} {}\n", manifest.get(key)?))).collect()
            }
            "pnpm-workspace.yaml" | ".yarnrc.yml" => text.replace('\r', ""),
            _ if self.is_other_manifest(path) => text.replace('\r', ""),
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

    fn holds_dropped_dependencies(&self, project: &Project<'_>) -> bool {
        let drops = |manifest: &&Manifest| {
            let kept = dependency_names(&manifest.after);
            dependency_names(&manifest.before).iter().any(|name| !kept.contains(name))
        };
        is_installed(project)
            && project.manifests.iter().filter(|manifest| manifest.name() == "package.json").any(drops)
    }

    fn installs(&self, project: &Project<'_>) -> Vec<Recipe> {
        install::installs(project)
    }

    fn undeclared_imports(&self, project: &Project<'_>) -> Option<String> {
        installed::undeclared_imports(project)
    }

    fn own_packages(&self, project: &Project<'_>) -> OwnPackagesUnless {
        let is_copied = |path: &String| {
            is_listed("node_modules .pnp.cjs", file_name(path)) && Path::new(path).starts_with(project.tree.folder)
        };
        let packages = if project.copied.iter().any(is_copied) { OwnPackages::Used } else { OwnPackages::Unused };
        OwnPackagesUnless { packages, made: None }
    }

    fn leave_outside_packages(&self, _: &Path, _: &Path, variables: &mut Variables) {
        variables.remove("NODE_PATH");
    }

    fn builds(&self, project: &Project<'_>) -> Vec<Recipe> {
        build::builds(project)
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

fn is_modern_yarn(lockfile: &Manifest) -> bool {
    lockfile.name() == "yarn.lock" && lockfile.after.contains("__metadata:")
}

fn dependency_names(text: &str) -> Vec<String> {
    dependencies(&parse(text)).map(|(name, _)| name.clone()).collect()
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
