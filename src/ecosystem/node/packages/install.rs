//! The commands that install JavaScript packages. The project's own scripts are left to `build`.

use serde_json::Value;

use super::installed::{is_installed, is_out_of_date};
use super::parse;
use crate::ecosystem::node::workspace::{MODULE_ENDINGS, dependencies, local_path, manifest, members, package_manager};
use crate::ecosystem::packages::{Manifest, Project, Recipe};
use crate::ecosystem::runners;
use crate::ecosystem::tree::{file_name, folder_of, joined};
use crate::types::text::{is_listed, pattern, shell_word};

pub(super) const RUN_BY_AN_INSTALL: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];
const NPM_INSTALL: &str = "npm install --ignore-scripts --no-save --include=dev --no-audit --no-fund";

pub(super) struct Manager {
    pub name: &'static str,
    /// The one that `packageManager` names.
    version: Option<String>,
    /// The one to install if there is none.
    fallback: &'static str,
    pub is_modern_yarn: bool,
}

impl Manager {
    pub fn of(name: &str, manifest: &Value, lockfile: &str) -> Self {
        let name = ["pnpm", "yarn"].into_iter().find(|known| *known == name).unwrap_or("npm");
        let declared = manifest["packageManager"].as_str().unwrap_or_default();
        let pinned = pattern!(r"^(\w+)@(\d+\.\d+\.\d+(-[\w.]+)?)").captures(declared);
        let version = pinned.filter(|found| &found[1] == name).map(|found| found[2].to_owned());
        let is_pinned_modern = version.as_ref().is_some_and(|version| !version.starts_with("1."));
        let is_modern_yarn = name == "yarn" && (lockfile.contains("__metadata:") || is_pinned_modern);
        let format = pattern!(r"lockfileVersion: '?(\d+)").captures(lockfile);
        let fallback = match (name, format.as_ref().map(|found| &found[1])) {
            ("pnpm", Some("5")) => "7",
            ("pnpm", Some("6")) => "8",
            ("pnpm", _) => "10",
            _ if is_modern_yarn => "4",
            _ => "1",
        };
        Self { name, version, fallback, is_modern_yarn }
    }

    pub fn of_project(project: &Project<'_>) -> Self {
        let lockfile = project.tree.text("pnpm-lock.yaml") + &project.tree.text("yarn.lock");
        Self::of(package_manager(project.tree), &manifest(project.tree), &lockfile)
    }

    pub fn provide(&self) -> String {
        let Self { name, version, fallback, is_modern_yarn } = self;
        if *name == "npm" {
            return String::new();
        }
        let package = if *is_modern_yarn { "@yarnpkg/cli-dist" } else { name };
        let mut wanted = version.clone().unwrap_or_default();
        // Yarn 1 would rewrite a later one's lockfile.
        if *is_modern_yarn && version.is_none() {
            wanted = "$(yarn --version 2>/dev/null | grep -v '^1\\.' || echo 4)".into();
        }
        let version = version.as_deref().unwrap_or(fallback);
        format!("{}provide {name} \"{wanted}\" {package}@{version}\n", include_str!("provide.sh"))
    }

    /// Each installs what the lockfile says where that agrees with the manifests, and removes what neither names.
    fn install_line(&self) -> &'static str {
        match self.name {
            "pnpm" => "pnpm install --ignore-scripts --no-frozen-lockfile --package-import-method=clone-or-copy",
            "yarn" if self.is_modern_yarn => "yarn install --mode=skip-build --no-immutable",
            "yarn" => "yarn install --ignore-scripts --non-interactive --production=false",
            _ => NPM_INSTALL,
        }
    }

    fn rebuild_line(&self) -> &'static str {
        match self.name {
            "pnpm" => "pnpm --recursive rebuild",
            "yarn" if self.is_modern_yarn => "yarn rebuild",
            _ => "npm rebuild",
        }
    }
}

pub(super) fn installs(project: &Project<'_>) -> Vec<Recipe> {
    let manager = Manager::of_project(project);
    let mut packages = vec![manifest(project.tree)];
    packages.extend(members(project.tree).into_iter().map(manifest));
    let asks_for_packages = packages.len() > 1 || dependencies(&packages[0]).next().is_some();
    let own = project.manifests.iter().find(|it| it.path == joined(project.tree.folder, "package.json"));
    let copied = copied_paths(project, &manager);
    let starts_afresh = project.manifests.iter().copied().any(cannot_be_undone)
        || newly_ignores_scripts(project)
        || changes_an_install_script(project)
        || copied.iter().any(|path| project.changes(path));
    let is_needed = match is_installed(project) {
        true => project.is_changed || starts_afresh,
        false => asks_for_packages || manager.is_modern_yarn,
    };
    if !is_needed && !is_out_of_date(project) {
        let unless = Some(format!("{} --version", manager.name));
        let provide =
            Recipe { script: manager.provide(), unless, ..Recipe::of(format!("npm install {}", manager.name)) };
        return if provide.script.is_empty() { Vec::new() } else { vec![provide] };
    }

    let line = manager.install_line();
    let mut script = manager.provide() + line;
    if starts_afresh {
        script.insert_str(0, "rm -rf node_modules\n");
    }
    if line == NPM_INSTALL {
        // Older projects have peer dependencies that only the npm of their day let pass. A change may not add such.
        script += " || { grep -qs ERESOLVE ~/.npm/_logs/* && ";
        // A command line has a limit.
        let on_the_base = resolves_on_the_base(project);
        if project.is_changed && on_the_base.len() < 64 << 10 {
            script += &format!("! {on_the_base} && ");
        }
        script += &format!("{line} --legacy-peer-deps; }}");
    }
    if own.is_some_and(|own| applies_patches(&own.after))
        && dependencies(&packages[0]).any(|(name, _)| name == "patch-package")
    {
        script = format!("{{ {script}; }} && node_modules/.bin/patch-package");
    }
    let reads_sources = !copied.is_empty()
        || packages.iter().any(|package| package["dependenciesMeta"].to_string().contains("injected"));
    let mut rebuild = Recipe { is_optional: true, ..Recipe::of(manager.rebuild_line()) };
    let settings = ["pnpm-workspace.yaml", ".npmrc"].map(|file| project.tree.text(file)).join("\n");
    let approves_builds = pattern!(r"(?mi)^strict-?dep-?builds\s*[:=]\s*true").is_match(&settings);
    // Only a plain install refuses a build that has not been approved, or runs `preinstall` before there are packages.
    let has_new_preinstall = changes_the_preinstall(project);
    if (project.is_changed && approves_builds) || has_new_preinstall {
        let line = line.replace(" --ignore-scripts", "").replace(" --mode=skip-build", "");
        let script = format!("rm -rf node_modules && {line}");
        rebuild = Recipe { script, shown: line, reads_sources: has_new_preinstall, ..rebuild };
    }
    let shown = format!("{} install", manager.name);
    vec![Recipe { script, reads_sources, is_optional: !is_needed, ..Recipe::of(shown) }, rebuild]
}

/// The tree's archives and folders of which an install makes a copy. npm links a folder, unless it is told not to.
fn copied_paths(project: &Project<'_>, manager: &Manager) -> Vec<String> {
    let is_told_to_copy = pattern!(r"(?m)^\s*install-links\s*=\s*true").is_match(&project.tree.text(".npmrc"));
    let is_copied = |path: &&str| manager.name != "npm" || is_told_to_copy || path.ends_with("gz");
    // Only pnpm's lockfile tells which members and overrides it copies.
    let lockfile = project.tree.text("pnpm-lock.yaml");
    let locked = pattern!(r"resolution: \{directory: ([^,}]+)").captures_iter(&lockfile);
    let mut paths: Vec<_> = locked.map(|found| joined(project.tree.folder, &found[1])).collect();
    for package in members(project.tree).into_iter().chain([project.tree]) {
        let manifest = manifest(package);
        let overrides = [&manifest["resolutions"], &manifest["pnpm"]["overrides"]].map(Value::as_object);
        let sources = dependencies(&manifest).map(|(_, source)| source);
        let sources = sources.chain(overrides.into_iter().flatten().flat_map(|it| it.values()));
        let sources = sources.filter_map(Value::as_str).filter_map(local_path).filter(is_copied);
        paths.extend(sources.map(|source| joined(package.folder, source)));
    }
    paths
}

/// Whether it changes what an install leaves as it is: the layout of `node_modules`, its patches and links to commands,
/// and whatever the project's own scripts have put there.
fn cannot_be_undone(Manifest { path, before, after, .. }: &Manifest) -> bool {
    if before.lines().eq(after.lines()) || (before.is_empty() && file_name(path) == "package.json") {
        return false;
    }
    match file_name(path) {
        "package.json" => {
            let [old, new] = [before, after].map(|text| parse(text));
            let is_undone = |name: &&str| old["scripts"].get(name).is_some_and(|text| *text != new["scripts"][name]);
            RUN_BY_AN_INSTALL.iter().any(is_undone)
                || (path.contains('/') && old["bin"] != new["bin"])
                || (applies_patches(before) && !applies_patches(after))
        }
        name => name.ends_with(".patch") || is_listed(".npmrc .yarnrc.yml .pnpmfile.cjs", name),
    }
}

/// Whether it edits a file that the base's install scripts run, and that may have written into `node_modules`.
fn changes_an_install_script(project: &Project<'_>) -> bool {
    members(project.base).into_iter().chain([project.base]).any(|package| {
        let files = files_run_by(package, &RUN_BY_AN_INSTALL);
        files.iter().any(|file| project.changes(file) && package.files.text(file).contains("node_modules"))
    })
}

fn changes_the_preinstall(project: &Project<'_>) -> bool {
    let [before, after] = [project.base, project.tree].map(|tree| manifest(tree)["scripts"]["preinstall"].clone());
    (after.is_string() && after != before)
        || files_run_by(project.tree, &["preinstall"]).iter().any(|file| project.changes(file))
}

/// Those that these scripts name, or the scripts that they call.
fn files_run_by(package: runners::Project<'_>, names: &[&str]) -> Vec<String> {
    let scripts = &manifest(package)["scripts"];
    let words_of = |name: &str| scripts[name].as_str().unwrap_or_default().split([' ', '"', '\'', ';', '&']);
    let words = names.iter().flat_map(|name| words_of(name)).flat_map(|word| words_of(word).chain([word]));
    let paths = words.filter(|word| word.contains(char::is_alphanumeric)).map(|word| joined(package.folder, word));
    paths.filter_map(|path| package.files.first_of(&path, MODULE_ENDINGS)).collect()
}

/// Where the base ignores them too, its people run them by hand.
pub(super) fn newly_ignores_scripts(project: &Project<'_>) -> bool {
    let setting = pattern!(r#"(?m)^\s*"?(--(install\.)?)?ignore(-s|S)cripts"?[\s=:]+"?true"#);
    let [before, after] = [project.base, project.tree]
        .map(|tree| [".npmrc", ".yarnrc", "pnpm-workspace.yaml"].iter().any(|file| setting.is_match(&tree.text(file))));
    after && !before
}

/// Whether one of the install's scripts in `manifest` runs patch-package, or calls a script that does.
fn applies_patches(manifest: &str) -> bool {
    let scripts = &parse(manifest)["scripts"];
    let texts = RUN_BY_AN_INSTALL.map(|name| scripts[name].as_str().unwrap_or_default());
    let mut words = texts.iter().flat_map(|text| text.split_whitespace());
    words.any(|word| word.contains("patch-package") || scripts[word].to_string().contains("patch-package"))
}

/// A line that succeeds if npm can resolve the base's manifests.
fn resolves_on_the_base(project: &Project<'_>) -> String {
    let manifests = project.manifests.iter().filter(|it| it.name() == "package.json" && !it.before.is_empty());
    let written = manifests.map(|it| {
        let [folder, path] = [folder_of(&it.path), &it.path].map(|path| shell_word(&format!("./{path}")));
        format!("mkdir -p {folder} && printf %s {} >{path} && ", shell_word(&it.before))
    });
    let folder = shell_word(&format!("./{}", project.tree.folder));
    let script =
        format!("{}cd {folder} && test -f package.json && {NPM_INSTALL} --dry-run", String::from_iter(written));
    format!("(cd \"$(mktemp -d)\" && {script}) >/dev/null 2>&1")
}
