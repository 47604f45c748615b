//! Records as spans, named by OpenTelemetry's semantic conventions for generative AI.

use serde_json::json;

use super::collector::Collector;
use super::content;
use super::span::{Caller, Kind, Span, Value, id};
use crate::journal::{Entry, Record, State};
use crate::trace::timeline::{Moment, spent};
use crate::types::{Reason, Result, Status, Usage};

const AGENT: &str = env!("CARGO_PKG_NAME");

pub(super) struct Tracer<'a> {
    state: State,
    /// What every id is derived from. A run's id alone has too few random letters for a shared collector.
    seed: String,
    caller: Option<Caller>,
    collector: &'a Collector,
}

impl<'a> Tracer<'a> {
    pub fn new(entries: &[Entry], caller: Option<Caller>, collector: &'a Collector) -> Result<Self> {
        let state = State::of(entries)?;
        let seed = format!("{} {}", state.start.run, entries[0].at.to_rfc3339());
        Ok(Self { state, seed, caller, collector })
    }

    /// The spans since the last ending but one. So those of a process that was killed go out with the next.
    pub fn spans(&self, moments: &[Moment<'_>]) -> Vec<Span> {
        let earlier = &moments[..moments.len().saturating_sub(1)];
        let sent =
            earlier.iter().rposition(|moment| matches!(moment.record, Record::Finished(_))).map_or(0, |at| at + 1);
        let mut spans = Vec::new();
        for stretch in moments[sent..].chunk_by(|_, next| !next.follows_pause) {
            let next = moments.get(stretch[stretch.len() - 1].index + 1).map(|next| next.record);
            let root = self.invocation(stretch, next);
            let mut children = Vec::new();
            // Backwards, since a call's result comes after the steps of its delegate.
            let mut call = root.id;
            for moment in stretch.iter().rev() {
                let Some(child) = self.child(moment, &moments[..moment.index]) else { continue };
                if matches!(moment.record, Record::ToolResult { .. }) {
                    call = child.id;
                }
                children.push(Span { parent: Some(if moment.is_aside() { call } else { root.id }), ..child });
            }
            // A chat's command may be an invocation in which nothing happens. The first is the parent of the rest.
            if !children.is_empty() || stretch[0].index == 0 || next.is_none() {
                spans.extend([root].into_iter().chain(children.into_iter().rev()));
            }
        }
        spans
    }

    fn span(&self, moment: &Moment<'_>, name: String, langsmith_kind: &str) -> Span {
        let mut span = Span {
            trace: self.caller.map_or_else(|| id(&self.seed), |caller| caller.trace),
            id: id(&format!("{} record {}", self.seed, moment.index)),
            parent: None,
            name,
            kind: Kind::Internal,
            began: moment.began,
            ended: moment.ended,
            attributes: Vec::new(),
            error: None,
        };
        span.set("gen_ai.conversation.id", &*self.state.start.run);
        if self.collector.is_langsmith {
            span.set("langsmith.span.kind", langsmith_kind);
        }
        span
    }

    fn operation(&self, moment: &Moment<'_>, operation: &str, on: &str, langsmith_kind: &str) -> Span {
        let mut span = self.span(moment, format!("{operation} {on}").trim_end().into(), langsmith_kind);
        span.set("gen_ai.operation.name", operation);
        span
    }

    fn set_content(&self, span: &mut Span, name: &str, value: serde_json::Value) {
        if self.collector.takes_content {
            span.set(name, content::attribute(value));
        }
    }

    /// Why something failed may quote the code, so it counts as content.
    fn fail(&self, span: &mut Span, kind: &str, why: &str) {
        span.fail(kind, &content::text(if self.collector.takes_content { why } else { kind }));
    }

    /// One stretch of work, from a start, a resumption or a person's turn to the next pause.
    fn invocation(&self, stretch: &[Moment<'_>], next: Option<&Record>) -> Span {
        let first = &stretch[0];
        let last = &stretch[stretch.len() - 1];
        let id_at = |index: usize| id(&format!("{} invocation {index}", self.seed));
        let mut span = Span {
            id: id_at(first.index),
            parent: self.caller.map(|caller| caller.span).or(if first.index > 0 { Some(id_at(0)) } else { None }),
            ended: last.ended.max(first.began),
            ..self.operation(first, "invoke_agent", AGENT, "chain")
        };
        span.set("gen_ai.agent.name", AGENT);
        span.set("gen_ai.agent.version", self.state.start.agent_version.as_str());
        set_model(&mut span, last.model);
        // LangSmith adds up the children, and would count these twice.
        if !self.collector.is_langsmith {
            set_usage(&mut span, &spent(stretch));
        }
        let asked = if let Record::Said { text, .. } = first.record { text } else { self.state.task() };
        self.set_content(&mut span, "gen_ai.input.messages", json!([content::from_user(asked)]));
        let Record::Finished(outcome) = last.record else {
            if matches!(next, Some(Record::Resumed { .. } | Record::Rewound { .. })) {
                self.fail(&mut span, "stopped", "The process died.");
            }
            return span;
        };
        let status = outcome.status.to_string();
        span.set("agent.status", status.as_str());
        span.set("agent.reasons", Value::Texts(outcome.reasons.iter().map(Reason::to_string).collect()));
        self.set_content(&mut span, "gen_ai.output.messages", content::last_word(&outcome.summary));
        if matches!(outcome.status, Status::Failed | Status::Error) {
            self.fail(&mut span, &outcome.reasons.first().map_or(status, Reason::to_string), &outcome.summary);
        }
        span
    }

    fn child(&self, moment: &Moment<'_>, earlier: &[Moment<'_>]) -> Option<Span> {
        let mut span;
        match moment.record {
            Record::Reply(reply) | Record::Aside(reply) => {
                let own = if moment.is_cross_check { "cross_check" } else { "step" };
                span = self.chat(moment, if moment.is_aside() { "delegate" } else { own })?;
                span.set("gen_ai.response.finish_reasons", Value::Texts(vec![content::finish_reason(reply).into()]));
                // The whole history in every span would grow with the square of the steps.
                let since =
                    earlier.rsplit(|moment| matches!(moment.record, Record::Reply(_) | Record::Aside(_))).next()?;
                for moment in since {
                    if let Record::Briefed { system, .. } = moment.record {
                        self.set_content(&mut span, "gen_ai.system_instructions", content::parts(system));
                    }
                }
                let input = since.iter().filter_map(|moment| content::input(moment.record)).collect();
                self.set_content(&mut span, "gen_ai.input.messages", input);
                self.set_content(&mut span, "gen_ai.output.messages", content::output(reply));
            }
            Record::Compacted { notes, .. } => {
                span = self.chat(moment, "compaction")?;
                self.set_content(&mut span, "gen_ai.output.messages", content::last_word(notes));
            }
            Record::Diagnosis { text, .. } => {
                span = self.chat(moment, "diagnosis")?;
                self.set_content(&mut span, "gen_ai.output.messages", content::last_word(text));
            }
            Record::ToolResult { call_id, name, text, .. } | Record::AsideResult { call_id, name, text } => {
                span = self.operation(moment, "execute_tool", name, "tool");
                if !moment.is_aside() {
                    span.began = moment.opened;
                }
                span.set("gen_ai.tool.name", name.as_str());
                span.set("gen_ai.tool.type", "function");
                span.set("gen_ai.tool.call.id", call_id.as_str());
                if let Some(call) = moment.call {
                    self.set_content(&mut span, "gen_ai.tool.call.arguments", json!(call.arguments));
                }
                if self.collector.takes_content {
                    span.set("gen_ai.tool.call.result", Value::Text(content::text(text)));
                }
                if matches!(moment.record, Record::ToolResult { rejected: true, .. }) {
                    self.fail(&mut span, "rejected", text);
                } else if moment.call.is_some_and(|call| call.malformed.is_some()) {
                    self.fail(&mut span, "malformed_arguments", text);
                }
            }
            Record::Checked(report) => {
                span = self.span(moment, "checks".into(), "chain");
                span.set("agent.status", Value::Text(report.status().to_string()));
                if let Some(failure) = &report.failure {
                    self.fail(&mut span, "checks_failed", failure);
                }
            }
            _ => return None,
        }
        span.set("agent.step", Value::Whole(moment.step.into()));
        Some(span)
    }

    /// `None` if no model was asked.
    fn chat(&self, moment: &Moment<'_>, purpose: &str) -> Option<Span> {
        let mut span = Span { kind: Kind::Client, ..self.operation(moment, "chat", split(moment.model).1, "llm") };
        span.set("agent.purpose", purpose);
        set_model(&mut span, moment.model);
        set_usage(&mut span, moment.record.usage()?);
        Some(span)
    }
}

/// The provider, by the conventions' name for it, and the model.
fn split(model: &str) -> (&str, &str) {
    match model.split_once(':').unwrap_or((model, model)) {
        ("gemini", name) => ("gcp.gemini", name),
        ("replay", _) => ("replay", "replay"),
        named => named,
    }
}

fn set_model(span: &mut Span, model: &str) {
    if !model.is_empty() {
        let (provider, name) = split(model);
        span.set("gen_ai.provider.name", provider);
        span.set("gen_ai.request.model", name);
    }
}

fn set_usage(span: &mut Span, usage: &Usage) {
    span.set("gen_ai.usage.input_tokens", Value::Whole(usage.input_tokens));
    span.set("gen_ai.usage.cache_read.input_tokens", Value::Whole(usage.cached_tokens));
    span.set("gen_ai.usage.output_tokens", Value::Whole(usage.output_tokens));
    if let Some(cost) = usage.cost_usd {
        span.set("agent.cost_usd", Value::Real(cost));
    }
}
