//! A change that is being proved: its checks, its facts, and the trees that the verdict may ask for.

use super::check::Check;
use super::compare::owned;
use super::facts::{CheckFacts, CheckKind, Difference, Facts, Reference, Tree};
use super::test_files::{FileChange, TestFiles, command_runs_doctests, is_documentation, test_runs_doctests};
use super::variants::{Sides, Variants};
use crate::config::Rules;
use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::{HiddenFailure, Step};
use crate::ecosystem::suite::Suite;
use crate::ecosystem::tree::folder_of;
use crate::ecosystem::{CheckFiles, NewSuite, is_linter, makes_a_project, new_commands, new_suites};
use crate::git::{Change, Entry, Mode, Store};
use crate::types::{Result, TreeId};
use crate::workspace::StoredTree;

pub(super) struct Candidate<'a> {
    store: &'a Store,
    base: StoredTree<'a>,
    base_tree: &'a TreeId,
    tree: &'a TreeId,
    pub changes: Vec<Change>,
    pub checks: Vec<Check>,
    pub test_files: TestFiles,
    /// Those of all the checks.
    check_files: CheckFiles,
    detects_suites: bool,
}

/// An earlier tree whose tests count, and its mixtures with the change.
pub(super) struct Earlier {
    pub tree: TreeId,
    pub variants: Variants,
}

impl<'a> Candidate<'a> {
    pub fn new(store: &'a Store, rules: &Rules, base_tree: &'a TreeId, tree: &'a TreeId) -> Result<Self> {
        let base = StoredTree::open(store, base_tree)?;
        let changes = store.changes(base_tree, tree)?;
        let changed: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let checks = Check::all(rules, &base, &changed)?;
        let (others, suites): (Vec<_>, Vec<_>) = checks.iter().partition(|check| check.kind == CheckKind::Other);
        let files_of = |checks: &[&Check]| CheckFiles::of(checks.iter().map(|check| &check.steps), base.files());
        let check_files = files_of(&Vec::from_iter(&checks));
        let other_files = if others.is_empty() { None } else { Some(files_of(&others)) };
        let test_files = TestFiles::with(files_of(&suites), other_files, base.files());
        Ok(Self {
            store,
            base,
            base_tree,
            tree,
            changes,
            checks,
            test_files,
            check_files,
            detects_suites: rules.detected_in.is_some(),
        })
    }

    pub fn compare_with(&self, tree: &TreeId) -> Result<(Earlier, Difference)> {
        let changes =
            if tree == self.base_tree { self.changes.clone() } else { self.store.changes(tree, self.tree)? };
        let added = changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone());
        let kept: Vec<_> = added.filter(|path| self.is_named_by_a_check(path)).collect();
        let sides = Sides {
            store: self.store,
            test_files: &self.test_files,
            before: tree,
            after: self.tree,
            changes: &changes,
            kept: &kept,
        };
        let (variants, difference) = sides.mix()?;
        Ok((Earlier { tree: tree.clone(), variants }, difference))
    }

    /// A file that a check would pick up without naming it, or that shadows its runner, gets no such favour.
    fn is_named_by_a_check(&self, path: &str) -> bool {
        let is_started =
            self.checks.iter().any(|check| check.kind == CheckKind::MainSuite && check.command.contains(path));
        self.check_files.names(path, self.base.files()) && (is_started || !self.test_files.steers_runner(path))
    }

    /// What is known before anything has run.
    pub fn facts(&self, from_base: Difference) -> Result<Facts> {
        Ok(Facts {
            new_suites: self.new_suites(&from_base)?,
            checks: self.checks.iter().map(|check| self.facts_of(check, &from_base)).collect(),
            base_has_tests: self.base.files().paths.iter().any(|path| self.test_files.is_test_source(path, "")),
            wraps_doctests: !from_base.files_losing_examples.is_empty() && self.wraps_doctests(),
            from_base,
            ..Facts::default()
        })
    }

    fn wraps_doctests(&self) -> bool {
        let base = self.base.files();
        let mut tests = base.paths.iter().filter(|path| self.test_files.is_test_source(path, ""));
        let mut steps = self.checks.iter().flat_map(|check| &check.steps.list);
        steps.any(|step| command_runs_doctests(&step.command.texts()))
            || tests.any(|path| test_runs_doctests(path, &base.text(path)))
    }

    /// For [`Facts::new_suites`].
    fn new_suites(&self, difference: &Difference) -> Result<Vec<NewSuite>> {
        if !self.detects_suites || self.checks.iter().all(|check| check.kind == CheckKind::Other) {
            return Ok(Vec::new());
        }
        let paths_where = |keep: fn(&&Change) -> bool| self.changes.iter().filter(keep).map(|it| it.path.as_str());
        let paths = owned(paths_where(|change| change.before.is_none() || makes_a_project(&change.path)));
        let added = paths_where(|change| change.before.is_none()).filter(|it| self.test_files.is_test_source(it, ""));
        let tests = owned(added.chain(difference.new_tests.iter().map(|test| test.path.as_str())));
        let changed = StoredTree::open(self.store, self.tree)?;
        let user_root = &self.store.repo.root;
        let roots = [&self.base, &changed].map(|tree| Project { files: tree.files(), folder: "", user_root });
        let commands = Vec::from_iter(self.checks.iter().map(|check| check.command.as_str()));
        let mut suites = new_suites(roots, &paths, &tests, &commands);
        let altered = new_commands(roots, &owned(paths_where(|_| true)));
        suites.extend(altered.into_iter().map(|command| NewSuite { command, test_files: Vec::new() }));
        Ok(suites)
    }

    fn facts_of(&self, check: &Check, difference: &Difference) -> CheckFacts {
        let files = CheckFiles::of([&check.steps], self.base.files());
        let mut facts = CheckFacts {
            command: check.command.clone(),
            kind: check.kind,
            covered: check.covered.clone(),
            stops_at_a_failure: check.suite.as_ref().is_some_and(|suite| !suite.ends_with_its_runner()),
            runs_other_programs: check.suite.as_ref().is_some_and(Suite::runs_other_programs),
            is_a_placeholder: check.steps.is_a_placeholder(),
            has_a_runner: check.suite.as_ref().is_some_and(Suite::has_a_runner),
            has_other_runner: check.steps.list.iter().any(Step::starts_other_runner),
            may_run_tests: files.may_run_tests(),
            runs_a_linter: check.steps.list.iter().any(is_linter),
            may_hide_a_failure: !check.steps.hidden_failures.is_empty(),
            ..CheckFacts::default()
        };
        for Change { path, before, .. } in &self.changes {
            let Some(Entry { mode: mode @ (Mode::File | Mode::Executable), .. }) = before else { continue };
            let is_restored =
                if check.kind == CheckKind::Other { files.covers(path) } else { !difference.unrestored.contains(path) };
            if is_documentation(path) && *mode != Mode::Executable {
                continue;
            }
            // Of a manifest, only some keys belong to a check.
            let is_named = files.names_as_its_own(path) && !self.test_files.steers_runner(path);
            if is_named || (is_restored && (files.covers(path) || files.runs(path))) {
                facts.changed_scripts.push(path.clone());
            }
            if is_restored {
                continue;
            }
            if files.may_run(path, *mode == Mode::Executable) {
                facts.may_run.push(path.clone());
            } else if files.may_load(path) {
                facts.may_load.push(path.clone());
            }
        }
        facts
    }

    /// `unit` is a file of the base, or a Go package, whose name ends with its folder.
    pub fn declares_tests(&self, unit: &str) -> bool {
        let base = self.base.files();
        let has_tests = |path: &str| {
            let file = FileChange { path: path.into(), before: None, after: Some(base.text(path).into_bytes()) };
            !self.test_files.split(&[file]).new_tests.is_empty()
        };
        if base.has(unit) {
            return has_tests(unit);
        }
        let is_folder = |folder: &&str| base.paths.iter().any(|path| folder_of(path) == *folder);
        let folder = unit.match_indices('/').map(|(at, _)| &unit[at + 1..]).find(is_folder).unwrap_or("");
        let mut files = base.paths.iter().filter(|path| folder_of(path) == folder && path.ends_with("_test.go"));
        files.any(|path| has_tests(path))
    }

    /// The id of `tree`, and the check as it is run there.
    pub fn make(&self, tree: &Tree, check: &Check, base: &Earlier, frozen: &Earlier) -> Result<(TreeId, Check)> {
        let earlier = |reference: &Reference| if *reference == Reference::Base { base } else { frozen };
        let id = match tree {
            Tree::Change => None,
            Tree::Before(reference) => Some(earlier(reference).tree.clone()),
            Tree::Overlay(reference) => earlier(reference).variants.overlay.clone(),
            Tree::Reverse(reference) => earlier(reference).variants.reverse.clone(),
            Tree::Unmarked => base.variants.unmarked.clone(),
            Tree::NarrowOverlay(place) => base.variants.narrow_overlays.get(*place).cloned(),
            Tree::CheckOverlay => base.variants.check_overlay.clone(),
            Tree::CheckOverlayWith(paths) => {
                let Variants { overlay, check_overlay, .. } = &base.variants;
                // A module of Rust has to stay while the file that declares it does.
                let is_removed = |change: &Change| change.after.is_none() && !change.path.ends_with(".rs");
                let restored = self.store.changes(self.tree, overlay.as_ref().unwrap_or(self.tree))?.into_iter();
                let entries: Vec<_> = restored
                    .filter(|it| is_removed(it) || paths.contains(&it.path))
                    .map(|it| (it.path, it.after))
                    .collect();
                Some(self.store.with_entries(check_overlay.as_ref().unwrap_or(self.tree), &entries)?)
            }
            Tree::Emptied(path) => Some(self.with_text(self.tree, path, "")?),
            // To a shell this is a failure, and in any other language a syntax error.
            Tree::Broken(paths) => {
                Some(paths.iter().try_fold(self.tree.clone(), |tree, path| self.with_text(&tree, path, "exit 1\n"))?)
            }
            Tree::Reverted(paths) => {
                let changes = self.changes.iter().filter(|change| paths.contains(&change.path));
                let entries: Vec<_> = changes.map(|change| (change.path.clone(), change.before.clone())).collect();
                Some(self.store.with_entries(self.tree, &entries)?)
            }
            Tree::Fresh(tree) => return self.make(tree, check, base, frozen),
            Tree::Unfiltered(tree) => return self.unfiltered(self.make(tree, check, base, frozen)?.0, check),
        };
        Ok((id.unwrap_or_else(|| self.tree.clone()), check.clone()))
    }

    fn unfiltered(&self, mut tree: TreeId, check: &Check) -> Result<(TreeId, Check)> {
        let mut command = Some(check.command.clone());
        for HiddenFailure { file, filters } in &check.steps.hidden_failures {
            if file.is_empty() {
                command = command.and_then(|command| failing_before(filters, &command));
                continue;
            }
            let text = String::from_utf8_lossy(&self.store.read(&tree, file)?.unwrap_or_default()).into_owned();
            match failing_before(filters, &text) {
                Some(text) => tree = self.with_text(&tree, file, &text)?,
                None => command = None,
            }
        }
        // Where the filters cannot be found, nothing shows that they hide no failure.
        Ok((tree, Check::new(command.as_deref().unwrap_or("false"), check.kind, self.base.files())))
    }

    fn with_text(&self, tree: &TreeId, path: &str, text: &str) -> Result<TreeId> {
        let mode = self.store.entry(self.base_tree, path)?.map_or(Mode::File, |entry| entry.mode);
        let entry = Entry { mode, id: self.store.write_blob(text.as_bytes())? };
        self.store.with_entries(tree, &[(path.into(), Some(entry))])
    }
}

/// `script`, such that it ends when the command before `filters` fails. `sh` and `make` may have no `pipefail`.
fn failing_before(filters: &str, script: &str) -> Option<String> {
    // A makefile's variables and JSON's escapes can spell the filter's arguments otherwise.
    let program = filters.split(['|', ' ']).find(|word| !word.trim().is_empty())?;
    let start = &filters[..filters.find(program)? + program.len()];
    let found = [filters, start].into_iter().find(|text| script.contains(text))?;
    Some(script.replace(found, &format!(" >.agent-output || exit 1; cat .agent-output{found}")))
}
