//! The test runs that a model asks for. They decide nothing.

use std::path::Path;
use std::sync::Mutex;

use super::check::Check;
use super::executor::{Job, TestExecutor};
use super::test_run::own_name;
use crate::ecosystem::suite::Scope;
use crate::types::text::{headline, list, pattern};
use crate::types::threads::lock;
use crate::types::{Cancel, Event, Observer, Result, TreeId};
use crate::workspace::{CheckoutOpener, PrivateCheckout, Role, Workspace};

const SOURCE_FILE: &str = r"^\S+\.(py|[cm]?[jt]sx?|rs|go|java|kt)$";

/// Runs a few tests while the proof's checkout is busy with all of the base's.
pub(super) struct SpareExecutor {
    /// `None` where two runs at once could disturb each other.
    opener: Option<CheckoutOpener>,
    opened: Mutex<Option<TestExecutor>>,
    cancel: Cancel,
}

impl SpareExecutor {
    pub fn beside(checkout: &PrivateCheckout, workspace: &Workspace, cancel: &Cancel) -> Self {
        let opener = if checkout.shell.shares_services() { None } else { Some(workspace.opener(Role::Trial)) };
        Self { opener, opened: Mutex::default(), cancel: cancel.clone() }
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut TestExecutor) -> Result<T>) -> Result<Option<T>> {
        let Some(opener) = &self.opener else { return Ok(None) };
        let mut opened = lock(&self.opened);
        let executor = match &mut *opened {
            Some(executor) => executor,
            None => opened.insert(TestExecutor::new(opener.open(&self.cancel)?, None, &self.cancel)),
        };
        work(executor).map(Some)
    }

    pub fn whole_output(&self, shown: &str) -> Option<String> {
        self.opened.try_lock().ok()?.as_ref()?.long_outputs.behind(shown)
    }
}

/// `filter` with its file named from the root, or each of the paths that it lists. The error is for the model.
pub(super) fn filters_in(filter: &str, paths: &[String]) -> Result<Vec<String>, String> {
    let paths = || paths.iter().map(Path::new);
    let with_whole_path = |text: &str| {
        let text = text.trim_start_matches("./");
        let (named, test) =
            text.split_at([text.find("::"), text.find(" > ")].into_iter().flatten().min().unwrap_or(text.len()));
        if named == "." || paths().any(|path| path.starts_with(named)) {
            return Ok(Some(if named == "." { String::new() } else { text.into() }));
        }
        let found: Vec<_> = paths().filter(|path| path.ends_with(named)).map(|path| path.to_string_lossy()).collect();
        match &found[..] {
            [only] => Ok(Some(format!("{only}{test}"))),
            [_, ..] => Err(format!("Nothing ran. Name one of these: {}", list(&found, 10))),
            [] if pattern(SOURCE_FILE).is_match(named) => Err(format!("Nothing ran: there is no file {named}.")),
            [] => Ok(None),
        }
    };
    let words: Vec<_> = filter.split_whitespace().collect();
    if words.len() > 1 && words.iter().all(|word| word.contains(['/', '.'])) {
        let each: Result<Option<Vec<_>>, _> = words.into_iter().map(with_whole_path).collect();
        if let Some(each) = each? {
            return Ok(each);
        }
    }
    // One bare word is a test's name, though a folder may be called the same.
    let is_a_name = !filter.contains(['/', '.']);
    Ok(vec![if is_a_name { None } else { with_whole_path(filter)? }.unwrap_or_else(|| filter.into())])
}

/// Gives what the model is told.
pub(super) fn try_out(
    executor: &mut TestExecutor,
    suites: &[Check],
    tree: &TreeId,
    filter: &str,
    observer: &dyn Observer,
) -> Result<String> {
    let scope = if filter.is_empty() { Scope::All } else { Scope::Filter(filter) };
    let tree_name =
        if filter.is_empty() { "the change".into() } else { format!("the change, for {}", headline(filter, 80)) };
    let mut answers = Vec::new();
    for check in suites {
        let job = Job { scope, ..Job::new(check, tree, &tree_name, observer) };
        let is_known = executor.finished(job)?.is_some();
        let run = executor.run(job)?;
        if is_known {
            observer.see(Event::CheckEnded { passed: run.passed(), has_unloaded: false, summary: &run.summary() });
        }
        let mut answer = if suites.len() > 1 { format!("`{}`: ", check.command) } else { String::new() };
        if run.passed() && run.ran_any() {
            answer += &run.summary();
        } else {
            observer.see(Event::Printed(&run.output));
            answer += &format!("{}\n[{}]", run.output.trim_end(), run.summary());
        }
        let cut_out: Vec<_> = run.failing().into_iter().filter(|id| !run.output.contains(own_name(id))).collect();
        if !cut_out.is_empty() {
            answer += &format!(" Also failing: {}.", list(&cut_out, 10));
        }
        if !filter.is_empty() && (!run.has_report() || executor.ignores_scope(job)?) {
            answer += " This runner takes no filter, so everything ran.";
        }
        answers.push(answer);
    }
    Ok(answers.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_from_the_root_or_refused_and_a_name_stays_as_it_is() {
        let paths = ["test/a.test.js", "tests/test_a.py", "tests/test_b.py", "tests/unit/test_b.py"];
        let paths = paths.map(String::from);
        for (filter, expected) in [
            ("a.test.js > adds up", "test/a.test.js > adds up"),
            ("./test_a.py::T::test_x[a b]", "tests/test_a.py::T::test_x[a b]"),
            ("test_a.py tests/test_b.py", "tests/test_a.py | tests/test_b.py"),
            ("tests/unit/", "tests/unit/"),
            ("./", ""),
            ("tests.test_a.T", "tests.test_a.T"),
            ("TestCart/empty", "TestCart/empty"),
            ("test_b.py", "Nothing ran. Name one of these: tests/test_b.py, tests/unit/test_b.py"),
            ("test_c.py", "Nothing ran: there is no file test_c.py."),
        ] {
            assert_eq!(filters_in(filter, &paths).map_or_else(|why| why, |each| each.join(" | ")), expected);
        }
    }
}
