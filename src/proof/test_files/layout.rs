//! Where the base keeps its tests.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::{languages, paths};
use crate::ecosystem::sources::{Declared, Folders, Reading, Sources};
use crate::ecosystem::tree::{TreeFiles, extension, file_name, folder_of, folders, joined};
use crate::types::text::pattern;

#[derive(Default)]
pub(super) struct Layout {
    folders: Folders,
    /// Those that have a file of their own.
    all_folders: Vec<String>,
    /// Folders with a name such as `test` or `testing`, which may as well be product, that do hold tests.
    test_folders: BTreeSet<String>,
    /// The set-up files and plugins that a runner's configuration names.
    loaded: BTreeSet<String>,
    /// What the settings of linters and type checkers extend.
    behind_check_settings: BTreeSet<String>,
    declarers: Vec<Declarer>,
    /// The manifests of the projects that are plugins of a test framework.
    plugins: BTreeSet<String>,
}

/// A source file that may declare others to be tests. It is parsed when one that it may name is asked about.
pub(super) struct Declarer {
    language: &'static dyn Sources,
    path: String,
    text: String,
    declared: OnceLock<Vec<Declared>>,
}

impl Declarer {
    pub fn of(path: &str, read: impl FnOnce() -> Option<String>) -> Option<Self> {
        static DECLARATIONS: LazyLock<Vec<Regex>> =
            LazyLock::new(|| languages::conventions().flat_map(|it| it.declarations).map(|own| pattern(own)).collect());
        let language = languages::of(path).filter(|language| !language.conventions().declarations.is_empty())?;
        let text = read().filter(|text| DECLARATIONS.iter().any(|declaration| declaration.is_match(text)))?;
        Some(Self { language, path: path.into(), text, declared: OnceLock::new() })
    }

    fn declared_near(&self, path: &str) -> &[Declared] {
        // Only by naming it can a file declare one outside its own folder, but for a package's README.
        if !path.starts_with(folder_of(&self.path))
            && !self.text.contains(file_name(path))
            && file_name(path) != "README.md"
        {
            return &[];
        }
        self.declared.get_or_init(|| self.language.declared_by(&self.path, &self.text))
    }

    pub fn has_module(&self, path: &str) -> bool {
        self.declared_near(path).iter().any(|declared| {
            let Declared::Module(module) = declared else { return false };
            let Some(rest) = path.strip_prefix(module) else { return false };
            rest.starts_with('/') || rest.strip_prefix('.') == Some(extension(&self.path))
        })
    }

    fn has_document(&self, path: &str) -> bool {
        self.declared_near(path).iter().any(|declared| matches!(declared, Declared::Document(own) if own == path))
    }
}

impl Layout {
    pub fn of(base: TreeFiles<'_>) -> Self {
        let project_files: Vec<_> = languages::conventions().flat_map(|it| it.project_files.split(' ')).collect();
        let package_files: Vec<_> = languages::conventions().flat_map(|it| it.package_files.split(' ')).collect();
        let mut layout = Self::default();
        layout.folders.projects.insert(String::new());
        for path in base.paths {
            let name = file_name(path);
            if layout.all_folders.last().is_none_or(|last| last != folder_of(path)) {
                layout.all_folders.push(folder_of(path).into());
            }
            if project_files.contains(&name) {
                layout.folders.projects.insert(folder_of(path).into());
            } else if package_files.contains(&name) {
                layout.folders.packages.insert(folder_of(path).into());
            }
            let is_doubtful = |folder: &&str| matches!(file_name(folder), "test" | "testing" | "spec" | "specs");
            if folders(path).any(|folder| is_doubtful(&folder))
                && (paths::has_test_name(name) || layout.is_the_first_test(path, base))
            {
                layout.test_folders.extend(folders(path).filter(is_doubtful).map(String::from));
            }
            layout.loaded.extend(languages::all().flat_map(|language| language.loaded_by(path, base)));
            if paths::configures_checks(path) || name == "pyproject.toml" {
                layout.behind_check_settings.extend(languages::all().flat_map(|it| it.behind_settings(path, base)));
            }
            if languages::all().any(|language| language.declares_a_plugin(path, base)) {
                layout.plugins.insert(path.clone());
            }
            layout.declarers.extend(Declarer::of(path, || (base.read)(path)));
        }
        layout
    }

    /// In these folders tests have no settled names. Elsewhere, what reads as one may be a product's tools for testing.
    fn is_the_first_test(&self, path: &str, base: TreeFiles<'_>) -> bool {
        let takes_any_name = |folder: &str| pattern!(r"(^|/)(specs?|src/test)$").is_match(folder);
        folders(path).any(|folder| takes_any_name(folder) && !self.test_folders.contains(folder))
            && languages::of(path).is_some_and(|it| it.reading(path, &base.text(path)) == Reading::Test)
    }

    /// Whether a file of the base is taken for a test's helper by its text alone, and so may as well be product.
    pub fn is_doubtful_helper(&self, path: &str, old: &str) -> bool {
        let reading = languages::reading(path, old);
        !self.is_test_as_read(path, old, reading) && (reading == Reading::Helper || self.uses_a_framework(path, old))
    }

    /// Whatever its name, since no list of names is complete.
    fn uses_a_framework(&self, path: &str, text: &str) -> bool {
        let Some(language) = languages::of(path) else { return false };
        let marks = language.conventions().project_files;
        let project = folders(path).filter(|folder| self.folders.projects.contains(*folder)).max_by_key(|it| it.len());
        !marks.split(' ').any(|name| self.plugins.contains(&joined(project.unwrap_or_default(), name)))
            && language.uses_a_framework(path, text)
    }

    pub fn is_test(&self, path: &str, text: &str) -> bool {
        self.is_test_as_read(path, text, languages::reading(path, text))
    }

    fn is_test_as_read(&self, path: &str, text: &str, reading: Reading) -> bool {
        let is_a_projects =
            |folder: &str, name: &str| file_name(folder) == name && self.folders.projects.contains(folder_of(folder));
        let is_in_test_folder =
            folders(path).any(|folder| self.test_folders.contains(folder) || is_a_projects(folder, "test"));
        let is_placed_as_test = is_in_test_folder || paths::supports_tests(path);
        let looks_like_test = match reading {
            Reading::Test => true,
            Reading::Product => folders(path).any(|folder| is_a_projects(folder, "tests")),
            Reading::Misnamed => is_placed_as_test,
            Reading::Helper | Reading::Unclear => is_placed_as_test || paths::has_test_name(path),
        };
        let has_examples = text.contains("```") || text.contains("~~~");
        let declares = |file: &Declarer| file.has_module(path) || (has_examples && file.has_document(path));
        looks_like_test || self.declarers.iter().any(declares)
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        self.all_folders.iter().any(|own| Path::new(own).starts_with(folder))
    }

    pub fn is_loaded_by_runner(&self, path: &str) -> bool {
        self.loaded.contains(path)
    }

    pub fn configures_checks(&self, path: &str) -> bool {
        paths::configures_checks(path) || self.behind_check_settings.contains(path)
    }

    pub fn shadows_runner(&self, path: &str) -> bool {
        languages::all().any(|language| language.shadows_runner(path, &self.folders))
    }
}
