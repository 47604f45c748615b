//! The system prompt and the first message. They are journalled once, so the prefix never changes.

use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::time::Duration;

use super::{Agent, attachments, conventions, house_rules, questions, retrieval, turns};
use crate::git::Store;
use crate::index::{File, Hit, Search};
use crate::journal::{Record, State};
use crate::model::Embedder;
use crate::prompts::{self, fill};
use crate::tools::overview;
use crate::types::text::list;
use crate::types::{Event, Merge, Options, Result, Work};

const OVERVIEW_BYTES: usize = 1500;
const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(10);

/// What the first message says of the repository.
pub(super) struct Survey {
    files: String,
    code: Option<String>,
    skills: Option<String>,
}

impl Agent<'_, '_> {
    /// A cold index is built from here on. `None` if the task gets no code.
    pub(super) fn begin_search(&self) -> Result<Option<Result<Search>>> {
        let state = self.journal.state();
        // The conflicts say where the work is, and the words of such a request do not.
        let has_conflicts = state.start.merge.as_ref().is_some_and(|merge| !merge.conflicts.is_empty());
        let has_no_words = matches!(&state.start.work, Work::Task { text } if text.is_empty());
        if state.options.no_retrieval || has_conflicts || has_no_words {
            return Ok(None);
        }
        let listing = self.copy.listing()?;
        let files = File::among(&listing, self.copy.shown(&listing));
        Ok(Some(self.copy.index.search_soon(files, state.task(), retrieval::HITS, self.cancel)))
    }

    /// A task can do without the index, so its failure is only a warning.
    pub(super) fn survey(&self, search: Option<Result<Search>>) -> Result<Survey> {
        let listing = self.copy.listing()?;
        let files = overview(&Vec::from_iter(self.copy.shown(&listing).map(|file| file.path)), OVERVIEW_BYTES);
        let skills = self.skills_in_words()?;
        let Some(search) = search else { return Ok(Survey { files, code: None, skills }) };
        let rerank = |hits: &mut [Hit]| self.rerank(self.journal.state().task(), hits);
        let code = search.and_then(|it| retrieval::likely_code(&self.copy.index, it, self.context_budget(), rerank));
        self.cancel.check()?;
        let code = code.inspect_err(|error| self.observer.see(Event::Warning(&error.to_string())));
        Ok(Survey { files, code: code.ok().flatten(), skills })
    }

    fn rerank(&self, task: &str, hits: &mut [Hit]) {
        let Some(model) = &self.settings.embeddings else { return };
        let reranked = Embedder::open(model, &self.settings.env, &self.settings.home).and_then(|embedder| {
            self.copy.index.rerank(task, hits, |query, chunks| {
                embedder.similarities_within(EMBEDDING_TIMEOUT, query, chunks, self.cancel)
            })
        });
        if let Err(error) = reranked
            && !self.cancel.is_cancelled()
        {
            self.observer.see(Event::Warning(&format!("the task goes on without embeddings: {error}")));
        }
    }
}

pub(super) fn compose(
    state: &State,
    store: &Store,
    survey: Survey,
    baseline: Option<&str>,
    context_budget: usize,
) -> Result<Record> {
    let role = match state {
        State { is_cross_check: true, .. } => prompts::CROSS_CHECK,
        State { options: Options { chat: true, .. }, .. } => prompts::CHAT,
        _ => prompts::SYSTEM,
    };
    let mut system = fill(role, &[("system", &format!("{OS} {ARCH}")), ("checks", &checks(state))]);
    let standing = house_rules::at_the_top(state, store, context_budget)?.into_iter().chain(survey.skills);
    system.extend(standing.map(|paragraph| format!("\n\n{paragraph}")));
    let task = fill(prompts::TASK, &[("task", &task(state)), ("files", &survey.files)]);
    let paragraphs = [task].into_iter().chain(survey.code).chain(after_the_task(state, store, baseline)?);
    Ok(Record::Briefed { system, text: paragraphs.collect::<Vec<_>>().join("\n\n") })
}

/// A worker finds the code by itself.
pub(super) fn compose_for_worker(state: &State, store: &Store, baseline: Option<&str>) -> Result<Record> {
    let mut system = fill(prompts::WORKER, &[("checks", &checks(state))]);
    // Each agent reads only the file with its own name, and some none under a preset.
    if let Some(guide) = store.instructions(&state.start.start_tree, Path::new(""))? {
        system += &format!("\n{}", fill(prompts::WORKER_RULES, &[("path", &guide.path)]));
    }
    let paragraphs = [task(state)].into_iter().chain(after_the_task(state, store, baseline)?);
    Ok(Record::Briefed { system, text: paragraphs.collect::<Vec<_>>().join("\n\n") })
}

fn checks(state: &State) -> String {
    let rules = &state.start.rules;
    let commands: Vec<_> = rules.test.iter().chain(&rules.extra).map(|command| format!("`{command}`")).collect();
    format!("Checks: {}", if commands.is_empty() { "none".into() } else { commands.join(", ") })
}

fn after_the_task(state: &State, store: &Store, baseline: Option<&str>) -> Result<Vec<String>> {
    let mut paragraphs = Vec::from_iter(baseline.map(|news| fill(prompts::BASELINE, &[("news", news)])));
    paragraphs.extend(state.attempts.last().map(|it| fill(prompts::EARLIER_ATTEMPT, &[("story", &it.lesson)])));
    paragraphs.extend(conventions::of(state, store)?);
    let Options { chat, tdd, plan, ref worker, .. } = state.options;
    let plan_only = if worker.is_some() && !chat { prompts::WORKER_PLAN } else { prompts::PLAN_ONLY };
    let takes_over = state.candidate.tree != *state.start.first_tree();
    for (is_wanted, prompt) in [(takes_over, prompts::TAKE_OVER), (tdd, prompts::TESTS_FIRST), (plan, plan_only)] {
        if is_wanted {
            paragraphs.push(fill(prompt, &[]));
        }
    }
    Ok(paragraphs)
}

/// With all that people have added to it.
fn task(state: &State) -> String {
    let start = &state.start;
    let mut task = match &start.closes {
        Some(issue) => format!("Issue {issue}: {}", state.task()),
        None => state.task().into(),
    };
    if let Some(pull) = &start.follow_up {
        let background = &start.thread.background;
        let number = &pull.number.to_string();
        task = fill(
            prompts::FOLLOW_UP,
            &[("number", number), ("title", &pull.title), ("background", background), ("request", &task)],
        );
    }
    let branch = start.base_branch.as_deref().unwrap_or_default();
    let mut merge = Vec::new();
    if let Some(Merge { conflicts, .. }) = &start.merge {
        merge.push(fill(prompts::MERGED, &[("branch", branch)]));
        if !conflicts.is_empty() {
            merge.push(fill(prompts::CONFLICTS, &[("branch", branch), ("paths", &list(conflicts, 50))]));
        }
    }
    let parts = [task, questions::answers_in_words(state), turns::wishes_in_words(state)]
        .into_iter()
        .chain(attachments::in_words(state))
        .chain(merge);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
