//! Decides on a child whose tests have passed. An error or a timeout of the child's rejects it.

use std::path::{Path, PathBuf};
use std::thread;

use super::archive::{Row, Verdict};
use super::builds::{Builds, Failure, Replies};
use super::paired::{PairedTest, Side, SideResult, USUAL_COST};
use super::proxy::Proxy;
use super::replay::Replay;
use super::sequential::{Aim, Decision, Score};
use super::{Evolve, policy};
use crate::config::Settings;
use crate::eval::{self, Task};
use crate::files::temporary_folder;
use crate::git::{Mode, Store};
use crate::journal::Runs;
use crate::model;
use crate::reflection::Reflection;
use crate::types::text::{count, list};
use crate::types::threads::joined;
use crate::types::{CommitId, Context, Event, Outcome, Result, Status};
use crate::workspace::Workspace;

pub(super) struct Ruling {
    pub verdict: Verdict,
    pub why: String,
    pub table: Vec<Row>,
}

pub(super) struct Judge<'a> {
    pub evolve: &'a Evolve,
    pub settings: &'a Settings,
    pub builds: &'a Builds<'a>,
    pub workspace: Workspace,
    /// What the proposer was shown.
    pub reflections: &'a [Reflection],
    /// Whether those may be quoted in public.
    pub may_quote: bool,
}

/// The child's binary, and the parent's once it is needed.
struct Binaries<'a> {
    child: PathBuf,
    parent: Option<PathBuf>,
    base: &'a CommitId,
}

impl Judge<'_> {
    pub fn rule(&self, outcome: &Outcome) -> Result<Ruling> {
        let mut table = Vec::new();
        let (verdict, why) = self.weigh(outcome, &mut table)?.unwrap_or_else(|failure| (Verdict::Rejected, failure));
        Ok(Ruling { verdict, why, table })
    }

    fn weigh(&self, outcome: &Outcome, table: &mut Vec<Row>) -> Result<Result<(Verdict, String), Failure>> {
        let (Status::Verified, Some(commit), Some(tests)) = (outcome.status, &outcome.commit, &outcome.tests) else {
            return Ok(Err(format!("Its run ended as {}. {}", outcome.status, outcome.summary)));
        };
        let base = &CommitId::new(&outcome.base);
        let commit = &CommitId::new(commit);
        if let Some(objection) = self.objection(base, commit)? {
            return Ok(Err(objection));
        }
        table.push(Row::new("The tests that pass on the parent", "pass", "pass"));
        let regressions: Vec<_> = tests.fixed.iter().filter(|id| tests.new.contains(id)).collect();
        table.extend(regressions.iter().take(10).map(|id| Row::new(&format!("New test {id}"), "fails", "passes")));
        let touches = |is_such: fn(&str) -> bool| outcome.files.iter().any(|path| is_such(path));
        if regressions.is_empty() && !touches(policy::is_strategy) {
            return Ok(Err("No new test fails on the parent and passes on the child.".into()));
        }
        let mut binaries = match self.build_and_replay(base, commit, table)? {
            Ok(binaries) => binaries,
            Err(failure) => return Ok(Err(failure)),
        };
        let mended = format!("It passes {} that the parent fails.", count(regressions.len(), "new test"));
        if !touches(policy::is_strategy) {
            return Ok(Ok((Verdict::Accepted, mended)));
        }
        // A test can pin any wording of a prompt, so there it shows nothing.
        if regressions.is_empty() || touches(policy::is_prompt) {
            return self.measure(&mut binaries, Aim::Better, table);
        }
        let measured = self.measure(&mut binaries, Aim::NoWorse, table)?;
        Ok(measured.map(|(verdict, why)| (verdict, format!("{mended} {why}"))))
    }

    /// The gate has said this already, unless the child came from elsewhere.
    fn objection(&self, base: &CommitId, commit: &CommitId) -> Result<Option<String>> {
        let store = &self.workspace.store;
        let bounds = policy::bounds();
        let before = store.tree_of(base)?;
        let after = store.tree_of(commit)?;
        for change in store.changes(&before, &after)? {
            let [old, new] = [&before, &after].map(|tree| store.read(tree, &change.path));
            let old = old?;
            let new = new?;
            if let Some(why) = bounds.objection(&change.path, old.as_deref(), new.as_deref()) {
                return Ok(Some(why));
            }
            if !self.may_quote && self.quotes(&new.unwrap_or_default(), &old.unwrap_or_default()) {
                return Ok(Some(format!(
                    "{} quotes a reflection from another repository. --allow-quotes permits that.",
                    change.path
                )));
            }
        }
        Ok(None)
    }

    /// Whether `new` gains a telling line of the task, the failure or the diff that a reflection holds.
    fn quotes(&self, new: &[u8], old: &[u8]) -> bool {
        let new = String::from_utf8_lossy(new);
        let old = String::from_utf8_lossy(old);
        let lines = self.reflections.iter().flat_map(|reflection| reflection.story().lines());
        let mut telling = lines.map(|line| line.trim_start_matches(['+', '-']).trim()).filter(|line| line.len() >= 40);
        telling.any(|line| new.contains(line) && !old.contains(line))
    }

    /// The parent is built, and gets its replays, while the child is built.
    fn build_and_replay<'a>(
        &self,
        base: &'a CommitId,
        commit: &CommitId,
        table: &mut Vec<Row>,
    ) -> Result<Result<Binaries<'a>, Failure>> {
        let replays = Replay::of(self.reflections, &Runs(self.settings.home.runs()), self.builds)?;
        let mut parent = None;
        let (child, by_the_parent) = thread::scope(|scope| {
            let parents_turn = scope.spawn(|| {
                let solves = |(_, replay): &(_, Option<Replay>)| {
                    let Some(replay) = replay else { return Ok(false) };
                    Ok(replay.is_solved_by(self.parent(&mut parent, base)?, self.builds)? == Ok(true))
                };
                replays.iter().map(solves).collect::<Result<Vec<_>>>()
            });
            let child = self.builds.build(&self.workspace, commit, Side::Child);
            (child, joined(parents_turn))
        });
        let child = match child? {
            Ok(child) => child,
            Err(failure) => return Ok(Err(failure)),
        };
        for ((id, replay), parent_solves) in replays.iter().zip(by_the_parent?) {
            let what = format!("Replay of reflection {id}");
            let Some(replay) = replay else {
                table.push(Row::new(&what, "cannot be replayed", "cannot be replayed"));
                continue;
            };
            self.builds.session.observer.see(Event::Note(&what));
            let child_solves = match replay.is_solved_by(&child, self.builds)? {
                Ok(solves) => solves,
                Err(failure) => return Ok(Err(format!("On {id}: {failure}"))),
            };
            let word = |solves| if solves { "solved" } else { "not solved" };
            table.push(Row::new(&what, word(parent_solves), word(child_solves)));
            if parent_solves && !child_solves {
                return Ok(Err("It fails a replay that the parent solves.".into()));
            }
        }
        Ok(Ok(Binaries { child, parent, base }))
    }

    fn measure(
        &self,
        binaries: &mut Binaries<'_>,
        aim: Aim,
        table: &mut Vec<Row>,
    ) -> Result<Result<(Verdict, String), Failure>> {
        let evolve = self.evolve;
        let session = self.builds.session;
        let unmeasured = |why: &str| Ok(Ok((Verdict::Unmeasured, format!("It is unmeasured: {why}."))));
        let model = match model::connect(self.settings.model.as_deref(), self.settings, &(), &session.cancel) {
            Ok(model) if !model.name().starts_with("replay:") => model,
            _ => return unmeasured("only a live model can show that a change of prompt or strategy helps"),
        };
        if !self.workspace.reaches_ports() {
            return unmeasured("without user namespaces, a sandboxed child cannot be lent the model");
        }
        let exported = temporary_folder("agent-evolve-")?;
        let suite =
            evolve.suite.clone().map_or_else(|| export(&self.workspace.store, binaries.base, exported.path()), Ok)?;
        let mut tasks = if suite.is_dir() || evolve.suite.is_some() { eval::load(&suite)? } else { Vec::new() };
        let was_seen = |task: &Task| {
            self.reflections
                .iter()
                .any(|shown| shown.text.contains(&task.text.trim()[..task.text.trim().floor_char_boundary(2000)]))
        };
        tasks.retain(|task| !was_seen(task));
        if tasks.is_empty() || evolve.judge_pairs == 0 {
            return unmeasured("there is no held-out task to run");
        }
        let proxy = Proxy::start(model, evolve.judge_cost, USUAL_COST, &session.cancel)?;
        let mut failure = None;
        let test = PairedTest { evolve, tasks: &tasks, aim, observer: &*session.observer };
        let measured = test.run(|task, side| {
            let solved =
                match self.run_side(binaries, side, task, evolve.options.limits.steps(), Replies::Live(&proxy))? {
                    Ok(solved) => solved,
                    Err(why) => {
                        failure = Some(why);
                        return Ok(SideResult::Stop);
                    }
                };
            let (steps, usage) = proxy.spent_by_the_run();
            Ok(if proxy.is_spent() {
                SideResult::Stop
            } else {
                SideResult::Scored(Score { solved: solved.into(), steps, usage })
            })
        })?;
        if let Some(failure) = failure {
            return Ok(Err(failure));
        }
        table.extend_from_slice(&measured.rows);
        if measured.decision.is_some_and(Decision::accepts) {
            Ok(Ok((Verdict::Accepted, measured.sentence())))
        } else if aim == Aim::NoWorse && measured.is_open() {
            unmeasured("the paired test did not show that nothing is lost")
        } else {
            Ok(Err(measured.sentence()))
        }
    }

    /// Whether that side solves `task`. A parent that crashes has only failed.
    fn run_side(
        &self,
        binaries: &mut Binaries<'_>,
        side: Side,
        task: &Task,
        steps: u32,
        replies: Replies<'_>,
    ) -> Result<Result<bool, Failure>> {
        if side == Side::Child {
            let solved = self.builds.solves(&binaries.child, task, steps, replies)?;
            return Ok(solved.map_err(|failure| format!("On {}: {failure}", list(&[&task.id], 1))));
        }
        let parent = self.parent(&mut binaries.parent, binaries.base)?;
        Ok(Ok(self.builds.solves(parent, task, steps, replies)?.unwrap_or(false)))
    }

    /// The parent's binary, which is built the first time.
    fn parent<'a>(&self, built: &'a mut Option<PathBuf>, base: &CommitId) -> Result<&'a Path> {
        let binary = match built.take() {
            Some(binary) => binary,
            None => self.builds.build(&self.workspace, base, Side::Parent)?.context("judge the child")?,
        };
        Ok(built.insert(binary))
    }
}

/// Writes the suite of `commit` into `folder`, and returns where it is.
fn export(store: &Store, commit: &CommitId, folder: &Path) -> Result<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    for entry in store.listing(&store.tree_of(commit)?)?.under(policy::SUITE.trim_end_matches('/')) {
        let mode = match entry.mode {
            Mode::File => 0o644,
            Mode::Executable => 0o755,
            Mode::Symlink | Mode::Submodule => continue,
        };
        let file = folder.join(entry.path);
        let bytes = store.blob(entry.id)?;
        std::fs::create_dir_all(file.parent().unwrap_or(folder))
            .and_then(|()| std::fs::write(&file, bytes))
            .and_then(|()| std::fs::set_permissions(&file, std::fs::Permissions::from_mode(mode)))
            .context(format!("write {}", file.display()))?;
    }
    Ok(folder.join(policy::SUITE))
}
