//! The tests that a file declares, and those that a change weakens.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::ecosystem::sources::{Call, Function, Functions, Sources};

/// One version of a file, with those of its functions that belong to the tests.
#[derive(Default)]
pub(super) struct Version<'a> {
    pub text: &'a str,
    functions: Functions,
    /// Indexes into the functions.
    by_name: BTreeMap<String, Vec<usize>>,
}

struct Assertion {
    /// With the call that leads to it, and without spaces.
    text: String,
    literals: Vec<String>,
    follows_return: bool,
}

impl<'a> Version<'a> {
    /// `test_code` is where in `text` the tests and their helpers are. `None` if the file cannot be parsed.
    pub fn read(sources: &dyn Sources, path: &str, text: &'a str, test_code: &[Range<usize>]) -> Option<Self> {
        if test_code.is_empty() {
            return Some(Self::default());
        }
        let mut functions = Functions::read(path, text, |node| sources.role(node))?;
        functions.all.retain(|function| test_code.iter().any(|range| range.contains(&function.range.start)));
        let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, function) in functions.all.iter().enumerate() {
            by_name.entry(function.name.clone()).or_default().push(index);
        }
        Some(Self { text, functions, by_name })
    }

    /// For a later version that cannot be parsed, in which no test is known to assert anything.
    pub fn without_assertions(&self) -> Self {
        let emptied = |function: &Function| Function { calls: Vec::new(), ..function.clone() };
        let functions = Functions { all: self.functions.all.iter().map(emptied).collect(), literals: Vec::new() };
        Self { text: self.text, functions, by_name: self.by_name.clone() }
    }

    pub fn tests(&self) -> impl Iterator<Item = &Function> {
        self.functions.all.iter().filter(|function| function.is_test)
    }

    /// Also those that are only named like tests.
    pub fn asserting_tests(&self) -> impl Iterator<Item = &Function> {
        let tests = self.functions.all.iter().filter(|it| it.is_test || it.name.starts_with("test"));
        tests.filter(|test| !self.assertions(test).is_empty())
    }

    pub fn words(&self, function: &Function) -> Vec<&str> {
        self.text[function.range.clone()].split_whitespace().collect()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Function> {
        self.by_name.get(name).into_iter().flatten().map(|index| &self.functions.all[*index])
    }

    pub fn namesakes(&self, function: &Function) -> Vec<&Function> {
        self.named(&function.name).filter(|other| other.scope == function.scope).collect()
    }

    /// The tests that `other` does not have. Of namesakes, the last ones.
    pub fn tests_beyond(&self, other: &Self) -> impl Iterator<Item = &Function> {
        self.tests().filter(|test| {
            let earlier =
                self.namesakes(test).iter().filter(|it| it.is_test && it.range.start < test.range.start).count();
            earlier >= other.namesakes(test).iter().filter(|namesake| namesake.is_test).count()
        })
    }

    /// The helper that `caller` means by a name: the nearest in sight, or else the first that a method call can reach.
    fn helper(&self, caller: &Function, name: &str) -> Option<&Function> {
        let helpers = || self.named(name).filter(|helper| !helper.is_test && helper.range != caller.range);
        let is_in_sight =
            |helper: &&Function| caller.scope.iter().chain([&caller.name]).take(helper.scope.len()).eq(&helper.scope);
        let nearest = helpers().filter(is_in_sight).max_by_key(|helper| helper.scope.len());
        if nearest.is_some() || caller.calls.iter().all(|call| call.callee != name) {
            return nearest;
        }
        helpers().find(|helper| !helper.is_nested)
    }

    /// Its own, and those of the helpers that it runs.
    fn assertions(&self, function: &Function) -> Vec<Assertion> {
        let mut found = Vec::new();
        for call in &function.calls {
            match self.helper(function, &call.callee) {
                Some(helper) => found.extend(self.reached(helper).iter().map(|inner| self.assertion(&[call, inner]))),
                None if call.is_assertion => found.push(self.assertion(&[call])),
                None => {}
            }
        }
        let uncalled = function.mentions.iter().filter(|name| function.calls.iter().all(|call| call.callee != **name));
        for helper in uncalled.filter_map(|name| self.helper(function, name)) {
            found.extend(self.reached(helper).iter().map(|inner| self.assertion(&[inner])));
        }
        found
    }

    /// The assertions that a helper can reach, each once.
    fn reached<'b>(&'b self, helper: &'b Function) -> Vec<&'b Call> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::from([helper.range.start]);
        let mut pending = vec![helper];
        while let Some(function) = pending.pop() {
            let is_own = |call: &&Call| call.is_assertion && self.helper(function, &call.callee).is_none();
            found.extend(function.calls.iter().filter(is_own));
            let names = function.calls.iter().map(|call| &call.callee).chain(&function.mentions);
            let helpers = names.filter_map(|name| self.helper(function, name));
            pending.extend(helpers.filter(|helper| seen.insert(helper.range.start)));
        }
        found
    }

    fn assertion(&self, calls: &[&Call]) -> Assertion {
        Assertion {
            text: calls.iter().flat_map(|call| self.text[call.range.clone()].split_whitespace()).collect(),
            literals: calls.iter().flat_map(|call| self.literals(&call.range)).map(String::from).collect(),
            follows_return: calls.iter().any(|call| call.follows_return),
        }
    }

    fn literals(&self, range: &Range<usize>) -> impl Iterator<Item = &str> {
        let all = &self.functions.literals;
        let from_start = &all[all.partition_point(|literal| literal.start < range.start)..];
        from_start.iter().take_while(|literal| literal.end <= range.end).map(|literal| &self.text[literal.clone()])
    }

    /// Whether a value stands in this test, or outside all tests, as in a table of cases.
    fn offers(&self, test: &Function, literal: &str) -> bool {
        let mut places = self.functions.literals.iter().filter(|place| self.text[(*place).clone()] == *literal);
        places.any(|place| {
            test.range.contains(&place.start) || !self.tests().any(|other| other.range.contains(&place.start))
        })
    }

    /// How often the tests of the file make each assertion.
    fn counts(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for assertion in self.tests().flat_map(|test| self.assertions(test)) {
            *counts.entry(assertion.text).or_default() += 1;
        }
        counts
    }
}

pub(super) struct ChangedFile<'a> {
    pub path: &'a str,
    pub before: Version<'a>,
    pub after: Version<'a>,
}

impl ChangedFile<'_> {
    /// As `path::name`.
    pub fn weakened_tests(&self) -> Vec<String> {
        let counts_after = self.after.counts();
        let mut dropped = self.before.counts();
        dropped.retain(|text, count| counts_after.get(text).is_none_or(|after| after < count));
        let mut found = Vec::new();
        for new in &self.after.functions.all {
            let mut olds = self.before.namesakes(new);
            let news = self.after.namesakes(new);
            if olds.len() == news.len() {
                olds = olds.into_iter().zip(news).filter(|(_, it)| it.range == new.range).map(|(old, _)| old).collect();
            }
            if !olds.is_empty() && olds.iter().all(|old| self.is_weaker(old, new, &dropped)) {
                found.push(format!("{}::{}", self.path, new.name));
            }
        }
        found.dedup();
        found
    }

    /// Whether most of a test's values are gone from the file, and none came in their place.
    fn has_lost_its_table(&self, old: &Function, new: &Function) -> bool {
        let values: BTreeSet<_> = self.before.literals(&old.range).collect();
        let lost =
            values.iter().filter(|value| self.after.literals(&(0..self.after.text.len())).all(|it| it != **value));
        let kept: BTreeSet<_> = self.after.literals(&new.range).collect();
        let is_shrunk = kept.is_subset(&values) && kept.len() < values.len();
        is_shrunk
            && self.after.literals(&new.range).count() * 2 < self.before.literals(&old.range).count()
            && lost.count() > 0
    }

    /// `dropped` holds the assertions that the file's tests now make less often.
    fn is_weaker(&self, old: &Function, new: &Function, dropped: &BTreeMap<String, usize>) -> bool {
        let before = self.before.assertions(old);
        let after = self.after.assertions(new);
        if !old.is_test {
            return !before.is_empty() && after.is_empty();
        }
        let has_lost_its_calls = new.calls.is_empty() && !old.calls.is_empty();
        if has_lost_its_calls || self.has_lost_its_table(old, new) {
            return true;
        }
        let certain = |all: &[Assertion]| all.iter().filter(|assertion| !assertion.follows_return).count();
        if certain(&before) == before.len() && certain(&after) < after.len().min(before.len()) {
            return true;
        }
        let is_in = |all: &[Assertion], one: &Assertion| all.iter().any(|other| other.text == one.text);
        let lost: Vec<&Assertion> = before.iter().filter(|assertion| dropped.contains_key(&assertion.text)).collect();
        if after.len() >= before.len() || lost.is_empty() {
            return false;
        }
        // Several assertions may have become one, or a loop, which still needs all their values.
        let is_rewritten = after.iter().any(|assertion| !is_in(&before, assertion));
        let mut values = lost.iter().flat_map(|assertion| &assertion.literals);
        !(is_rewritten && values.all(|value| self.after.offers(new, value)))
    }
}
