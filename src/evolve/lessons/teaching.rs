//! From records to lessons: a run proposes them, the paired test judges them, and then they are published or dropped.

use super::super::sequential::Decision;
use super::super::setting::{folders, is_about};
use super::super::stages;
use super::current::{CurrentLessons, Learnt, is_unfinished};
use super::groups::{self, Group};
use super::measure::LessonsTest;
use super::memory::{HeldOut, Memory, Pending};
use super::proposal::{Dropped, Lesson, Round};
use super::records::{self, Record};
use crate::journal::{Runs, State};
use crate::prompts::{self, fill};
use crate::publish::last_words;
use crate::reflection::gather;
use crate::task::{self, Project, Run};
use crate::types::lessons::added;
use crate::types::likeness::{agree, are_alike};
use crate::types::text::{count, fenced, from_saved};
use crate::types::{Event, Outcome, Result, Status, Work};

const HOLD: &str = "It gets a branch once `agent evolve --lessons` has measured it.";
const UNDECIDED: &str = "Maintainers asked for these lessons, but the paired test showed no gain from them";
/// A run that is still unfinished after so many more tries makes way for a new one.
const MOST_RESUMED: u32 = 3;
/// Records on which so many runs have failed are not paid for again.
const MOST_FAILURES: u32 = 3;
const MOST_TURNED_DOWN_SHOWN: usize = 20;

impl CurrentLessons<'_> {
    /// Takes up the run that an earlier time left unfinished, unless `agent resume` has ended it.
    pub fn resume(&mut self, memory: &mut Memory) -> Result<Option<Learnt>> {
        let Some(mut pending) = memory.pending.clone() else { return Ok(None) };
        pending.tasks = HeldOut::of(self.evolve).or(pending.tasks);
        let entries = Runs(self.project.settings.home.runs()).read(&pending.run);
        let is_over = |state: State| {
            let is_held = state.restrictions.hold.is_some() && state.publication.commit.is_some();
            // Another machine may have opened a pull request since, or learnt from the same records.
            let is_overtaken = state.start.follow_up.map(|pull| pull.number) != self.open_number()
                || pending.shown.iter().any(|group| group.ids().all(|id| self.precedent.considered.contains(id)));
            is_overtaken || (!is_held && state.outcome.is_some_and(|outcome| !is_unfinished(&outcome)))
        };
        if pending.resumed >= MOST_RESUMED || entries.and_then(|entries| State::of(&entries)).map_or(true, is_over) {
            memory.pending = None;
            return memory.keep(&self.folder()).map(|()| None);
        }
        pending.resumed += 1;
        memory.pending = Some(pending.clone());
        memory.keep(&self.folder())?;
        let run = stages::resume(self.fresh_session()?, Some(pending.run.to_string()), &self.evolve.options)?;
        self.conclude(run, &pending, memory).map(Some)
    }

    /// `None` if no record is new.
    pub fn teach(&mut self, memory: &mut Memory) -> Result<Option<Learnt>> {
        self.precedent.considered.extend(memory.fruitless.iter().cloned());
        if !self.evolve.options.publishing.pr {
            self.precedent.considered.extend(memory.on_a_branch.iter().cloned());
        }
        let shown = groups::choose(self.records()?, &self.precedent);
        if shown.is_empty() {
            return Ok(None);
        }
        let considered: Vec<_> = shown.iter().flat_map(Group::ids).cloned().collect();
        let news = format!("Learning from {}, in {}", count(considered.len(), "record"), count(shown.len(), "group"));
        self.session.observer.see(Event::Note(&news));

        let text =
            fill(prompts::LESSONS, &[("more_rules", &self.more_rules()?), ("records", &groups::for_the_model(&shown))]);
        // What the pull request says if `agent resume` is the one to open it.
        let all = Lesson { text: String::new(), sources: groups::sources_of(&shown), is_guessed: false };
        let round = Round { lessons: vec![all], measure: "Not measured.".into(), considered, ..Round::default() };
        let mut session = self.fresh_session()?;
        let tasks = HeldOut::of(self.evolve);
        if tasks.is_some() {
            session.restrictions.hold = Some(HOLD.into());
        }
        let run = task::prepare(session, self.request(Work::Task { text }), self.options(&round)?)?;
        let pending = Pending { run: run.journal.state().start.run.clone(), shown, tasks, resumed: 0 };
        memory.pending = Some(pending.clone());
        memory.keep(&self.folder())?;
        self.conclude(run, &pending, memory).map(Some)
    }

    fn more_rules(&self) -> Result<String> {
        let mut rules = String::new();
        if let Some(line) = self.import()? {
            rules += &format!(
                "- A new AGENTS.md takes the place of the present instructions, so start it with the line `{line}`.\n"
            );
        }
        let refused: Vec<_> = self.precedent.turned_down_texts().into_iter().take(MOST_TURNED_DOWN_SHOWN).collect();
        if !refused.is_empty() {
            let list = fenced("", &refused.join("\n"));
            rules += &format!("- None of these, in any wording. The maintainers have turned them down:\n{list}\n");
        }
        Ok(rules)
    }

    /// Those of people first, and then the newest first.
    fn records(&self) -> Result<Vec<Record>> {
        let Project { settings, store, .. } = &self.project;
        let mut all = self.forge.as_ref().map_or(Ok(Vec::new()), |forge| forge.records(&self.session))?;
        let runs = Runs(settings.home.runs());
        for id in task::runs_in(&runs, &store.repo) {
            let Ok(entries) = runs.read(&id) else { continue };
            // A run with bounds is one of `agent evolve`.
            if let Some(state) = State::of(&entries).ok().filter(|state| state.restrictions.bounds.is_none()) {
                all.extend(records::of_run(&state, &entries));
            }
        }
        let mut reflections = gather(&folders(settings, &store.repo), &*self.session.observer);
        let own_task = prompts::LESSONS.lines().next().unwrap_or_default();
        reflections.retain(|it| is_about(it, &store.repo) && !it.text.contains(own_task));
        all.extend(reflections.iter().map(records::of_reflection));
        Ok(all)
    }

    fn conclude(&mut self, mut run: Run, pending: &Pending, memory: &mut Memory) -> Result<Learnt> {
        let (commit, outcome) = stages::up_to_the_commit(&mut run)?;
        let mut round =
            Round { considered: pending.shown.iter().flat_map(Group::ids).cloned().collect(), ..Round::default() };
        memory.failures = if outcome.status == Status::Failed { memory.failures + 1 } else { 0 };
        let mut is_fruitless = outcome.status == Status::NoChange || memory.failures >= MOST_FAILURES;
        let outcome = match commit {
            None => outcome,
            Some(commit) => match self.judge(&run, pending, &mut round)? {
                Ruling::Publish { doubt } => {
                    let outcome = stages::publish(&mut run, commit, doubt, self.proposal_with(&round).text()?)?;
                    if !is_unfinished(&outcome) {
                        self.note_published(&outcome, &round, memory)?;
                    }
                    outcome
                }
                Ruling::Reject => {
                    is_fruitless = true;
                    Outcome { status: Status::Failed, commit: None, summary: round.measure.clone(), ..outcome }
                }
            },
        };
        if is_fruitless {
            memory.failures = 0;
            memory.fruitless.extend(round.considered.iter().cloned());
        }
        if !is_unfinished(&outcome) {
            memory.pending = None;
        }
        memory.keep(&self.folder())?;
        Ok(Learnt { outcome, round })
    }

    /// Fills in `round`.
    fn judge(&self, run: &Run, Pending { shown, tasks, .. }: &Pending, round: &mut Round) -> Result<Ruling> {
        let state = run.journal.state();
        let Self { project: Project { store, settings, .. }, base, .. } = self;
        let without = store.read(state.start.first_tree(), &self.path)?;
        let with = store.read(&state.candidate.tree, &self.path)?.unwrap_or_default();
        let [old, new] = [without.as_deref().unwrap_or_default(), &with].map(from_saved);
        let cited = last_words::sources(state).unwrap_or_default();
        let mut records = shown.iter().flat_map(|group| &group.0);
        let has_objection = self.open_number().is_some_and(|open| records.any(|it| it.about.numbers.contains(&open)));
        for text in added(&new, &old) {
            let was_asked_for = has_objection && !added(&old, &new).iter().any(|line| agree(line, text));
            round.dropped.push(Dropped { text: text.into(), names: None, was_asked_for });
        }
        let earlier = self.proposal_with(round);
        for text in added(&old, &new) {
            let mut lesson = groups::trace(text, &cited, shown);
            let reworded = earlier.lessons().filter(|it| !new.contains(&it.text) && are_alike(&it.text, text));
            let inherited: Vec<_> =
                reworded.flat_map(|it| &it.sources).filter(|it| !lesson.sources.contains(it)).collect();
            lesson.sources.extend(inherited.into_iter().cloned());
            round.lessons.push(lesson);
        }

        let test = LessonsTest {
            evolve: self.evolve,
            session: &self.session,
            settings,
            repo: &store.repo,
            base,
            shown,
            without,
            with,
        };
        let measured = match test.run(tasks.as_ref())? {
            Ok(measured) => measured,
            Err(why) => {
                round.measure = format!("Not measured: {why}.");
                return Ok(Ruling::Publish { doubt: None });
            }
        };
        round.measure = measured.sentence();
        round.table.clone_from(&measured.rows);
        // Hidden tests cannot see a matter of style, so there the maintainers decide.
        let is_asked_for = shown
            .iter()
            .filter(|group| group.is_taught_by_people())
            .flat_map(Group::ids)
            .any(|id| round.lessons.iter().flat_map(|lesson| &lesson.sources).any(|source| source.id == *id));
        Ok(if measured.decision.is_some_and(Decision::accepts) {
            Ruling::Publish { doubt: None }
        } else if measured.is_open() && is_asked_for {
            Ruling::Publish { doubt: Some(UNDECIDED) }
        } else {
            Ruling::Reject
        })
    }
}

enum Ruling {
    Publish { doubt: Option<&'static str> },
    Reject,
}
