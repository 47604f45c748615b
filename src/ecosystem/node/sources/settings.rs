//! The files that the settings of a runner, a linter or the compiler load or extend.

use std::collections::BTreeSet;

use regex::Captures;

use crate::ecosystem::node::workspace::{MODULE_ENDINGS, parse};
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, joined};
use crate::types::text::{is_listed, pattern};

/// Nothing, unless `path` has a name under which a runner looks for its settings.
pub(super) fn loaded_by_a_runner(path: &str, base: TreeFiles<'_>) -> Vec<String> {
    let name = pattern!(r"^(\.mocharc|(jest|vitest)\b.*(config|workspace|e2e|unit)|vite\.config).*\.\w+$");
    let settings = match file_name(path) {
        "package.json" => {
            let manifest = parse(&base.text(path));
            format!("{:#}\n{:#}", manifest["jest"], manifest["mocha"])
        }
        own if name.is_match(own) => base.text(path),
        _ => return Vec::new(),
    };
    let mut files = behind(path, &settings, base);
    if file_name(path).starts_with("vite.") && pattern!(r"\btest\s*:").is_match(&settings) {
        files.push(path.into());
    }
    if path.contains("vitest.workspace") || pattern!(r"\b(?:projects|workspace)\s*:").is_match(&settings) {
        files.extend(base.paths.iter().filter(|path| file_name(path).starts_with("vite.config.")).cloned());
        // One that a package gains would count too.
        let packages = base.paths.iter().filter(|path| file_name(path) == "package.json").map(|it| folder_of(it));
        let names = ["js", "mjs", "cjs", "ts", "mts", "cts"].map(|ending| format!("vite.config.{ending}"));
        files.extend(packages.flat_map(|folder| names.iter().map(move |name| joined(folder, name))));
    }
    files
}

/// ts-jest and ts-node check the tests' types as they load them, and vitest its type tests, by these settings.
pub(super) fn alters_type_checks(path: &str, old: &str, new: &str) -> bool {
    let option = pattern!(concat!(
        r#""(?:\w*[sS]trict\w*|no(?:Check|(?:Implicit|Unchecked|Unused|Fallthrough|PropertyAccess)\w+)|allowUn\w+"#,
        r"|useUnknown\w+|exactOptional\w+|checkJs|isolatedModules|transpileOnly|swc|logError|ignoreDiagnostics",
        r#"|extends)"\s*:\s*(?:\[[^\]]*|[^,}\s]*)"#,
    ));
    let options = |text: &str| -> BTreeSet<String> {
        let without_comments = pattern!(r#"("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/"#).replace_all(text, "$1");
        option.find_iter(&without_comments).map(|found| found.as_str().split_whitespace().collect()).collect()
    };
    // A new one hides the one above it.
    if old.is_empty() {
        return file_name(path) == "tsconfig.json";
    }
    (old.contains("compilerOptions") || file_name(path).starts_with("tsconfig"))
        && (options(old) != options(new) || takes_in_less(old, new))
}

fn takes_in_less(old: &str, new: &str) -> bool {
    let entries = |text: &str, keys: &str| -> BTreeSet<String> {
        let lists = pattern!(r#""(\w+)"\s*:\s*\[([^\]]*)"#).captures_iter(text).filter(|it| is_listed(keys, &it[1]));
        lists.flat_map(|it| Vec::from_iter(it[2].split('"').skip(1).step_by(2).map(String::from))).collect()
    };
    let [before, after] = [old, new].map(|text| entries(text, "include files"));
    // With no list, everything is taken in.
    (!after.is_empty() && (before.is_empty() || !before.is_subset(&after)))
        || !entries(new, "exclude").is_subset(&entries(old, "exclude"))
}

/// The set-up files that `settings` name, the settings that they take in, and so on.
pub(super) fn behind(path: &str, settings: &str, base: TreeFiles<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::from([path.to_owned()]);
    let mut pending = vec![(path.to_owned(), settings.to_owned())];
    while let Some((path, settings)) = pending.pop() {
        found.extend(set_up_files(&path, &settings, base));
        found.extend(shared_through_a_package(&settings, base));
        for shared in shared_settings(&path, &settings, base).into_iter().filter(|it| seen.insert(it.clone())) {
            pending.push((shared.clone(), base.text(&shared)));
            found.push(shared);
        }
    }
    found
}

fn set_up_files(path: &str, settings: &str, base: TreeFiles<'_>) -> Vec<String> {
    let setting = pattern!(concat!(
        r"\b(setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|snapshotSerializers|resolver|transform|require|file)",
        r#"['"]?\s*[:=]\s*(\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|(?:-.*\s*)+|.*)"#,
    ));
    let settings = &with_whole_paths(settings);
    let mut files = Vec::new();
    for found in setting.captures_iter(settings) {
        // But for mocha, a bare word such as `node` names a package.
        let names_a_file = |word: &&str| word.contains(['.', '/']) || is_listed("require file", &found[1]);
        let words = found[2].split(['"', '\'', '`', ' ', '\n']).filter(names_a_file);
        let named = words.filter_map(|word| resolved(path, word.trim_start_matches("<rootDir>"), base));
        // A package may itself be a transformer.
        let is_the_product = |file: &String| {
            is_listed("resolver transform", &found[1]) && pattern!(r"^index\.|(^|/)(src|lib|dist)/").is_match(file)
        };
        files.extend(named.filter(|file| !is_the_product(file)));
    }
    // A module that is mapped to another is a stand-in, unless the name is only an alias for the product.
    let mapped = pattern!(r"(?s)\bmoduleNameMapper\W*\{.*?[\x22'\s,]\}").find(settings).map_or("", |it| it.as_str());
    let targets = mapped.split(['"', '\'']).map(|word| word.trim_start_matches("<rootDir>"));
    let stand_ins = targets.filter(|word| pattern!(r"(?i)mock|stub|fake|test|jest").is_match(word));
    files.extend(stand_ins.filter_map(|word| resolved(path, word, base)));
    files
}

/// With `join(__dirname, 'a', 'b')` and `${__dirname}/a/b` as plain paths.
fn with_whole_paths(settings: &str) -> String {
    let as_one = |call: &Captures<'_>| pattern!(r#"['"],\s*['"]"#).replace_all(&call[0], "/").into_owned();
    let settings = pattern!(r"\b(?:join|resolve)\([^()]*\)").replace_all(settings, as_one);
    pattern!(r"`\$\{[^}]*\}").replace_all(&settings, "`.").into_owned()
}

fn shared_settings(path: &str, settings: &str, base: TreeFiles<'_>) -> Vec<String> {
    let extends = pattern!(r#"\b(?:extends|preset)['"]?\s*:\s*(\[[^\]]*\]|['"][^'"]*['"]|(?:-.*\s*)+|.*)"#);
    let extended = extends.captures_iter(settings).filter_map(|found| found.get(1));
    let extended = extended.flat_map(|it| it.as_str().split(['"', '\'', ' ', '\n'])).filter(|it| it.starts_with('.'));
    // An inline project's own paths may be the product's, and so may a folder's index.
    let without_inline = pattern!(r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}");
    let rest = pattern!(r#"(?s)\bprojects['"]?\s*:\s*\[(.*)"#).captures(settings);
    let rest = rest.map(|found| without_inline.replace_all(&found[1], "").into_owned()).unwrap_or_default();
    let projects =
        rest.split(']').take(1).flat_map(|it| it.split(['"', '\''])).map(|it| it.trim_start_matches("<rootDir>"));
    let projects = projects.filter(|word| pattern!(r"\.([cm]?[jt]s|json)$").is_match(word));
    // Other imports may be the product, as when that is a plugin.
    let import = pattern!(
        r#"(?:require\(|from )\s*['"](\.[^'"]*(?i:config|setup|preset|base|shared|common|jest|vitest|mocha)[^'"/]*)"#
    );
    let of_the_product = pattern!(r"/(?:src|lib|app)/|[jt]sconfig|(?i:[a-z]base)");
    let imported = import.captures_iter(settings).filter_map(|found| Some(found.get(1)?.as_str()));
    let imported = imported.filter(|word| !of_the_product.is_match(word));
    extended.chain(projects).chain(imported).filter_map(|word| resolved(path, word, base)).collect()
}

fn resolved(settings: &str, word: &str, base: TreeFiles<'_>) -> Option<String> {
    let places = [folder_of(settings), "", "src"].map(|folder| joined(folder, word));
    // An empty word would name the folder's own index.
    let is_a_name = word.contains(char::is_alphanumeric);
    places.iter().find_map(|place| base.first_of(place, MODULE_ENDINGS)).filter(|_| is_a_name)
}

/// The files of the workspace's packages that `settings` name, as in `preset: "@repo/jest-config"`.
fn shared_through_a_package(settings: &str, base: TreeFiles<'_>) -> Vec<String> {
    let specifier = pattern!(r#"['"]((?:@[\w.-]+/)?\w[\w.-]*)[^'"\s]*['"]"#);
    let is_for_a_tool = pattern!(concat!(
        r"(jest|mocha|test|lint|prettier|typescript|\bts).*(config|preset|setup)",
        r"|(config|preset|setup).*(jest|mocha|test|lint|prettier|typescript)",
    ));
    let named = specifier.captures_iter(settings).filter(|it| is_for_a_tool.is_match(&it[0]));
    let names: Vec<_> = named.map(|it| it[1].to_owned()).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let manifests = base.paths.iter().filter(|path| path.ends_with("/package.json"));
    let likely = manifests.filter(|path| pattern!("config|preset|setup|jest|test|lint|tooling").is_match(path));
    let named = likely.filter(|path| names.iter().any(|name| parse(&base.text(path))["name"] == **name));
    let folders: Vec<_> = named.map(|path| format!("{}/", folder_of(path))).collect();
    let is_shared = |path: &&String| folders.iter().any(|it| path.starts_with(it)) && !path.ends_with("/package.json");
    base.paths.iter().filter(is_shared).cloned().collect()
}
