//! How long a model is waited for, and how often it is tried again.

use std::time::Duration;

use super::failure::{Failure, Kind};
use super::transport::Silence;
use crate::config::Env;
use crate::types::{Effort, Error, Result};

pub(super) const TIMEOUT_VARIABLE: &str = "AGENT_MODEL_TIMEOUT";
/// The pause doubles this often, to about a minute.
const MOST_DOUBLINGS: u32 = 7;
/// Some providers say nothing while their model thinks.
const THINKING: Duration = Duration::from_secs(900);

#[derive(Debug, Clone, Copy)]
pub(super) struct RetryPolicy {
    pub retries: u32,
    /// They take about five minutes.
    pub retries_when_busy: u32,
    /// Doubles with each retry.
    pub first_pause: Duration,
    /// A server that asks for a longer pause is given up on.
    pub longest_pause: Duration,
    pub silence: Silence,
    /// Whether the user has set that.
    pub is_silence_fixed: bool,
    pub has_fallback: bool,
}

impl RetryPolicy {
    pub fn from_env(env: &Env) -> Result<Self> {
        // Local servers are silent while they read a long prompt, and some while they write a whole call.
        let mut silence = Silence { first: Duration::from_secs(300), idle: Duration::from_secs(180) };
        if let Some(value) = env.get(TIMEOUT_VARIABLE) {
            let seconds = value.parse::<u32>().ok().filter(|seconds| *seconds > 0).ok_or_else(|| {
                let hint = "set it to the whole seconds for which the model may stay silent, such as 600";
                Error::usage(format!("{TIMEOUT_VARIABLE} is not a positive whole number"), hint)
            })?;
            let limit = Duration::from_secs(seconds.into());
            silence = Silence { first: limit, idle: limit };
        }
        Ok(Self {
            retries: 6,
            retries_when_busy: 10,
            first_pause: Duration::from_millis(500),
            longest_pause: Duration::from_secs(120),
            silence,
            is_silence_fixed: env.get(TIMEOUT_VARIABLE).is_some(),
            has_fallback: false,
        })
    }

    /// For a model that another can relieve.
    pub fn with_fallback(self) -> Self {
        Self { retries: 2, retries_when_busy: 2, longest_pause: Duration::from_secs(10), has_fallback: true, ..self }
    }

    pub fn for_step(self, effort: Option<&Effort>) -> Self {
        if self.is_silence_fixed || !effort.is_some_and(Effort::is_high_or_more) {
            return self;
        }
        Self { silence: Silence { first: THINKING, idle: THINKING }, ..self }
    }

    pub fn for_side_request(self) -> Self {
        let minute = Duration::from_secs(60);
        let silence = Silence { first: self.silence.first.min(minute), idle: self.silence.idle.min(minute) };
        Self { retries: 1, retries_when_busy: 1, longest_pause: Duration::from_secs(5), silence, ..self }
    }

    /// The pause before the next try, or `None` to give up.
    pub fn pause(&self, failure: &Failure, retried: u32) -> Option<Duration> {
        let retries = match failure.kind {
            Kind::Busy => self.retries_when_busy,
            Kind::Transient => self.retries,
            // Nothing is gained by waiting.
            Kind::BadCall if retried < self.retries => return Some(Duration::ZERO),
            // Most often a wrong address, which the user should hear of soon.
            Kind::Unreachable => self.retries / 2,
            // Each of these has already cost minutes.
            Kind::Silent => self.retries / 3,
            _ => 0,
        };
        let backoff = (self.first_pause * 2u32.pow(retried.min(MOST_DOUBLINGS))).mul_f64(1.0 + fastrand::f64() / 4.0);
        let pause = failure.retry_after.map_or(backoff, |asked| asked.max(self.first_pause));
        if retried < retries && pause <= self.longest_pause { Some(pause) } else { None }
    }
}
