//! A span, and the ids that place it.

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

pub(super) type Attributes = Vec<(String, Value)>;

#[derive(Clone)]
pub(super) enum Value {
    Text(String),
    Whole(u64),
    Real(f64),
    Texts(Vec<String>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// The numbers are OTLP's.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Internal = 1,
    Client = 3,
}

pub(super) struct Span {
    pub trace: [u8; 16],
    pub id: [u8; 8],
    pub parent: Option<[u8; 8]>,
    pub name: String,
    pub kind: Kind,
    pub began: DateTime<Utc>,
    pub ended: DateTime<Utc>,
    pub attributes: Attributes,
    pub error: Option<String>,
}

impl Span {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.attributes.push((name.into(), value.into()));
    }

    pub fn fail(&mut self, kind: &str, message: &str) {
        self.set("error.type", kind);
        self.error = Some(message.into());
    }
}

/// The span of the program that started the agent.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub trace: [u8; 16],
    pub span: [u8; 8],
    pub is_sampled: bool,
}

impl Caller {
    /// Reads a W3C `traceparent`. As that standard asks, a wrong one counts as none.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-');
        let ([version], trace, span, [flags]) =
            (unhex(parts.next()?)?, unhex(parts.next()?)?, unhex(parts.next()?)?, unhex(parts.next()?)?);
        let is_valid = version != 0xff && (version > 0 || parts.next().is_none()) && trace != [0; 16] && span != [0; 8];
        if is_valid { Some(Self { trace, span, is_sampled: flags & 1 == 1 }) } else { None }
    }
}

/// The same seed always gives the same id.
pub(super) fn id<const BYTES: usize>(seed: &str) -> [u8; BYTES] {
    let digest = Sha256::digest(seed);
    std::array::from_fn(|at| digest[at])
}

fn unhex<const BYTES: usize>(text: &str) -> Option<[u8; BYTES]> {
    let digits: Vec<_> = text.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let byte = |at: usize| (digits[2 * at] * 16 + digits[2 * at + 1]) as u8;
    if digits.len() == 2 * BYTES { Some(std::array::from_fn(byte)) } else { None }
}
