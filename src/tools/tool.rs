//! What a tool is, and what it may use.

use super::arguments::{self, Arguments, Parameter};
use crate::gate::{Gate, Hooks, Review, Stop, Surprises, WorkingCopy};
use crate::journal::Held;
use crate::mcp::Servers;
use crate::proof::Prover;
use crate::types::text::list;
use crate::types::{Cancel, Image, Message, Observer, PlanStep, ToolCall, ToolSpec, TreeId};

pub(super) struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The first one is what a person is shown of a call.
    pub parameters: &'static [Parameter],
    pub run: Run,
}

pub(super) enum Run {
    /// It changes nothing, so several can run at once.
    Reads(fn(&Reading<'_, '_>, &Arguments<'_>) -> Result<Answer, Stop>),
    Acts(fn(&mut Context<'_, '_>, &Arguments<'_>) -> Result<String, Stop>),
    /// It needs the model, a person or the proof, so its caller runs it.
    Asks,
}

impl Tool {
    pub fn spec(&self) -> ToolSpec {
        let parameters = arguments::schema(self.parameters);
        ToolSpec { name: self.name.into(), description: self.description.trim().into(), parameters }
    }
}

impl Run {
    pub fn with(
        &self,
        context: &mut Context<'_, '_>,
        call: &ToolCall,
        arguments: &Arguments<'_>,
    ) -> Result<Answer, Stop> {
        match self {
            Self::Reads(read) => {
                let Context { copy, gate, cancel, context_budget, .. } = context;
                copy.provide_named_dependencies(std::slice::from_ref(call))?;
                read(&Reading { copy, gate, cancel, context_budget: *context_budget }, arguments)
            }
            Self::Acts(act) => act(context, arguments).map(Answer::from),
            Self::Asks => Err(Stop::Refused("There is nobody to ask here.".into())),
        }
    }
}

pub(crate) struct Answer {
    pub text: String,
    pub images: Vec<Image>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

/// What a call that only reads may use.
pub(crate) struct Reading<'c, 'r> {
    pub copy: &'c WorkingCopy,
    pub gate: &'c Gate<'r>,
    pub cancel: &'c Cancel,
    /// The bytes that its result may take.
    pub context_budget: usize,
}

/// What one call may use.
pub(crate) struct Context<'c, 'r> {
    pub copy: &'c mut WorkingCopy,
    pub gate: &'c mut Gate<'r>,
    pub hooks: Option<&'c Hooks>,
    pub prover: &'c Prover,
    pub servers: &'c Servers,
    pub observer: &'c dyn Observer,
    pub cancel: &'c Cancel,
    pub context_budget: usize,
    /// The tree that the model saw when it wrote the call.
    pub tree_at_reply: &'c TreeId,
    /// What the model has been shown.
    pub history: &'c [Message],
    pub effects: CallEffects,
}

/// What a call leaves for the journal, beside its answer.
#[derive(Default)]
pub(crate) struct CallEffects {
    /// A command that has run and whose change waits for approval. It comes back in when the run is resumed.
    pub held: Option<Held>,
    /// The end of the output of a command that was interrupted.
    pub printed_until_stopped: Option<String>,
    pub new_plan: Option<Vec<PlanStep>>,
    pub moved_to_ignored: Vec<String>,
    /// The new paths that git ignores.
    pub ignored: Vec<String>,
}

impl Context<'_, '_> {
    /// Puts what has changed in the checkout through the gate, and adds to `output` what the model would not expect.
    pub(super) fn admit_changes(&mut self, output: &mut String) -> Result<Review, Stop> {
        let mut surprises = Surprises::default();
        let admitted = self.gate.admit_changes(self.copy, &mut surprises);
        let Surprises { moved, absorbed, ignored } = surprises;
        for (paths, words) in [
            (&moved, "Moved to where git ignores them, so a commit would delete"),
            (&absorbed, "A commit cannot hold a repository, so the .git was removed from"),
            (&ignored, "New, and ignored by git, so neither tested nor committed"),
        ] {
            if !paths.is_empty() {
                *output += &format!("\n{words}: {}", list(paths, 20));
            }
        }
        // What was moved there is news enough.
        if moved.is_empty() {
            self.effects.ignored.extend(ignored);
        }
        self.effects.moved_to_ignored.extend(moved);
        admitted
    }
}
