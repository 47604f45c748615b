//! A model behind an HTTP API: what every provider shares, which is when to try again and what to tell the user.

use reqwest::RequestBuilder;
use serde_json::Value;

use super::catalogue::Facts;
use super::endpoint::Endpoint;
use super::failure::{Failure, Kind};
use super::history::{self, Refused};
use super::interface::{Model, ModelError, Request};
use super::retry::{RetryPolicy, TIMEOUT_VARIABLE};
use super::transport::{self, Silence, Transport};
use super::turn::ReplySink;
use super::{calls, pictures, printed};
use crate::net;
use crate::prompts::{self, fill};
use crate::types::text::{clip, fenced};
use crate::types::{Cancel, Effort, Error, Event, Message, Observer, Reply, Result, Usage};

/// The field with which a paused turn goes on. Only Gemini pauses one.
pub(super) const CONTINUATION: &str = "continuationToken";
const MOST_PARTS: usize = 16;
const BAD_CALL_BYTES: usize = 2000;

/// What one reply may spend.
pub(super) struct Allowance {
    /// In tokens.
    pub output: u64,
    pub effort: Option<Effort>,
}

/// One wire format.
pub(super) trait Wire: Send {
    type Reader<'a>: ReplySink<'a>;
    const HEADERS: &'static [(&'static str, &'static str)] = &[];
    const PICTURES_IN_RESULTS: bool = false;
    /// The words by which an error blames the reasoning that was sent back.
    const THOUGHT_WORDS: &'static [&'static str] = &[];

    /// The path under the base URL.
    fn route(&self) -> &str;
    fn authorize(&self, request: RequestBuilder, key: &str) -> RequestBuilder {
        request.bearer_auth(key)
    }
    /// The same request must give the same bytes, or the provider's cache misses.
    fn body(&self, request: &Request<'_>, allowance: &Allowance) -> Value;
    fn reader<'a>(&self, observer: &'a dyn Observer) -> Self::Reader<'a> {
        ReplySink::new(observer)
    }
    /// Notes in a reply what it answers, where its reasoning holds for that request alone.
    fn bind(&self, _: &mut Reply, _: &Request<'_>) {}
    /// For a server that may not report an overflow. `_counted` is its count of the input, and 0 before it is asked.
    fn check_size(&self, _: &Request<'_>, _counted: u64) -> Result<(), Failure> {
        Ok(())
    }
    /// Changes, for good, something that `_failure` names, and says what. Each change is made at most once.
    fn adapt(&mut self, _failure: &Failure, _: &Request<'_>) -> Option<String> {
        None
    }
}

pub(super) struct Remote<W> {
    name: String,
    wire: W,
    endpoint: Endpoint,
    transport: Transport,
    retry_policy: RetryPolicy,
    facts: Facts,
    effort: Option<Effort>,
    refused: Refused,
    /// Known from the start to take no pictures.
    is_blind: bool,
    reports_cost: bool,
}

impl<W: Wire> Remote<W> {
    pub fn new(name: &str, wire: W, endpoint: Endpoint, retry_policy: RetryPolicy, facts: Facts) -> Result<Self> {
        let transport = Transport::new(endpoint.url(wire.route()), endpoint.is_local())?;
        let name = name.into();
        let refused = Refused::default();
        let reports_cost = endpoint.is_at("openrouter.ai");
        Ok(Self {
            name,
            wire,
            endpoint,
            transport,
            retry_policy,
            facts,
            effort: None,
            refused,
            is_blind: false,
            reports_cost,
        })
    }

    pub fn blind_if(self, is_blind: bool) -> Self {
        Self { is_blind, ..self }
    }

    /// A side request is short, and is not waited for long.
    fn allowance(&self, is_step: bool) -> Allowance {
        let wanted = if is_step { self.effort.clone() } else { self.effort.as_ref().map(Effort::at_most_low) };
        let effort = wanted.filter(|level| !self.refused.efforts.contains(level));
        Allowance { output: self.facts.output(effort.as_ref()), effort }
    }

    fn post(&self, body: &Value) -> RequestBuilder {
        let post = self.transport.post(body);
        let mut post = W::HEADERS.iter().fold(post, |post, (name, value)| post.header(*name, *value));
        if let Some(key) = &self.endpoint.key {
            post = self.wire.authorize(post, key);
        }
        post.headers(self.endpoint.headers.clone())
    }

    async fn attempt(
        &mut self,
        request: &Request<'_>,
        silence: Silence,
        observer: &dyn Observer,
    ) -> Result<Reply, Failure> {
        if self.is_blind && pictures::all(request.messages).count() > 0 {
            return Err(Failure::new(Kind::NoPictures, "the model does not support pictures"));
        }
        self.wire.check_size(request, 0)?;
        let mut reader = self.wire.reader(observer);
        let earlier_parts = self.read_turn(request, silence, &mut reader).await?;
        let cache_writes = reader.cache_writes();
        let mut reply = reader.finish(&self.name);
        self.wire.check_size(request, reply.usage.input_tokens)?;
        self.wire.bind(&mut reply, request);
        settle(&mut reply, request);
        self.reports_cost |= reply.usage.cost_usd.is_some();
        reply.usage.cost_usd = reply.usage.cost_usd.or_else(|| self.facts.cost(&reply.usage, cache_writes));
        for part in earlier_parts {
            // Each part is paid for in full, but the input stands for the size of the context, and so counts once.
            let cost_usd = self.facts.cost(&part, 0);
            reply.usage.add(&Usage { output_tokens: part.output_tokens, cost_usd, ..Usage::default() });
        }
        Ok(Reply { model: self.name.clone(), ..reply })
    }

    /// Has a paused turn go on while its allowance lasts. Gives what each part but the last has used.
    async fn read_turn<'a>(
        &self,
        request: &Request<'_>,
        silence: Silence,
        reader: &mut impl ReplySink<'a>,
    ) -> Result<Vec<Usage>, Failure> {
        let allowance = self.allowance(request.step.is_some());
        let mut body = self.wire.body(request, &allowance);
        let mut parts: Vec<Usage> = Vec::new();
        loop {
            transport::exchange(self.post(&body), silence, reader).await?;
            let Some((token, usage)) = reader.pause() else { return Ok(parts) };
            let output = parts.iter().fold(usage.output_tokens, |sum, part| sum.saturating_add(part.output_tokens));
            if body[CONTINUATION] == token || output >= allowance.output || parts.len() + 1 >= MOST_PARTS {
                return Ok(parts);
            }
            body[CONTINUATION] = token.into();
            parts.push(usage);
            reader.reopen();
        }
    }

    /// Learns from `failure`. If the request is worth making again at once, says what will differ.
    fn adapt(&mut self, failure: &Failure, request: &Request<'_>) -> Option<String> {
        let Allowance { output: reserved, effort } = self.allowance(request.step.is_some());
        if failure.kind == Kind::Overflow {
            self.facts.context = Some(failure.context_size()?);
            let output = self.facts.output(effort.as_ref());
            let may_fit = output < reserved && failure.blames_reserved_output();
            return if may_fit { Some(format!("with room for {output} tokens of output")) } else { None };
        }
        if failure.blames_one_picture()
            && let Some(picture) = pictures::most_likely_refused(request.messages, failure)
        {
            self.refused.pictures.push(picture.clone());
            return Some(format!("without {}", pictures::describe(picture)));
        }
        if failure.blames_pictures() && pictures::all(request.messages).count() > 0 {
            self.refused.all_pictures = true;
            return Some("with a note in the place of each picture".into());
        }
        if let Some(effort) = effort
            && failure.blames_effort()
        {
            if effort.is_above_high() && failure.names("high") {
                self.effort = Some(Effort::high());
                return Some(format!("with the effort `high` for `{effort}`"));
            }
            let change = format!("without the effort `{effort}`");
            self.refused.efforts.push(effort);
            return Some(change);
        }
        if failure.kind != Kind::Invalid {
            return None;
        }
        if W::THOUGHT_WORDS.iter().any(|word| failure.names(word)) && history::natives(request.messages).count() > 0 {
            self.refused.natives.extend(history::natives(request.messages).cloned());
            return Some("without its earlier reasoning".into());
        }
        let outside = request.tools.iter().map(|tool| &tool.name).filter(|name| name.contains("__"));
        if let Some(name) = outside.filter(|name| failure.message.contains(*name)).max_by_key(|name| name.len()) {
            self.refused.tools.push(name.clone());
            return Some(format!("without the tool {name}"));
        }
        self.wire.adapt(failure, request)
    }

    fn give_up(&self, failure: &Failure, retried: u32) -> ModelError {
        let tries = if retried > 0 { format!(" after {} tries", retried + 1) } else { String::new() };
        let place = self.endpoint.shown();
        let cause = self.endpoint.describe(failure);
        let error = Error::outside(format!("{} at {place} failed{tries}: {cause}", self.name));
        let hint = match failure.kind {
            Kind::Overflow if self.retry_policy.has_fallback && failure.names("TPM") => {
                "the account's tokens per minute are too few for this request".into()
            }
            Kind::Overflow => return ModelError::Overflow(error.with_hint("use a model with a larger context")),
            Kind::BadCall => {
                return ModelError::BadCalls(error.with_hint("use a model that is better at calling tools"));
            }
            Kind::Silent => format!("if the model is only slow, set {TIMEOUT_VARIABLE} to more seconds"),
            _ => {
                self.endpoint.hint(failure).unwrap_or("check that the model supports tool calls, or use another".into())
            }
        };
        ModelError::Failed(error.with_hint(hint))
    }
}

impl<W: Wire> Model for Remote<W> {
    fn name(&self) -> &str {
        &self.name
    }

    fn window(&self) -> Option<u64> {
        self.facts.window(self.allowance(true).effort.as_ref())
    }

    fn has_price(&self) -> bool {
        self.facts.price.is_some() || self.reports_cost
    }

    fn set_effort(&mut self, effort: Option<Effort>) {
        self.effort = effort;
    }

    fn complete(
        &mut self,
        request: &Request<'_>,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<Reply, ModelError> {
        let retry_policy = match request.step {
            Some(_) => self.retry_policy.for_step(self.effort.as_ref()),
            None => self.retry_policy.for_side_request(),
        };
        let mut retried = 0;
        let mut correction = None;
        loop {
            let mut messages = history::fitted(request.messages, &self.name, &self.refused, W::PICTURES_IN_RESULTS);
            messages.extend(correction.clone());
            let tools: Vec<_> =
                request.tools.iter().filter(|tool| !self.refused.tools.contains(&tool.name)).cloned().collect();
            let fitted = Request { messages: &messages, tools: &tools, ..*request };
            let failure = match net::wait(cancel, self.attempt(&fitted, retry_policy.silence, observer))? {
                Ok(mut reply) => {
                    calls::settle_ids(&mut reply.calls, request);
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let change = self.adapt(&failure, &fitted);
            let warn = |next: &str| {
                observer.see(Event::Warning(&format!("{}: {next}", self.name)));
            };
            let cause = self.endpoint.describe(&failure);
            if let Some(change) = change {
                warn(&format!("{cause}; trying again {change}"));
                continue;
            }
            if failure.kind == Kind::BadCall {
                let call = failure.bad_call().map(|call| fenced("", &clip(&call, BAD_CALL_BYTES))).unwrap_or_default();
                correction =
                    Some(Message::user(fill(prompts::BAD_CALL, &[("cause", &cause), ("call", &call)]).trim_end()));
            }
            let pause = retry_policy.pause(&failure, retried).ok_or_else(|| self.give_up(&failure, retried))?;
            warn(&format!("{cause}; trying again in {:.1} s", pause.as_secs_f64()));
            cancel.sleep(pause)?;
            retried += 1;
        }
    }
}

/// What is done to every reply, whatever its wire format.
pub(super) fn settle(reply: &mut Reply, request: &Request<'_>) {
    printed::drop_thinking(reply);
    printed::recover(reply, request.tools, request.messages);
    calls::distrust_cut_call(reply);
    calls::drop_what_is_too_deep(reply);
}
