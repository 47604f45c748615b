use std::fmt::{self, Display};

use super::secrets::redact;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Wrong usage or set-up.
    Usage,
    /// Something outside failed: the disk, git, the model's API or GitHub.
    Outside,
    /// The user asked the run to stop.
    Interrupted,
}

/// A failure, worded for a person: the cause, then the next step.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    hint: Option<String>,
}

impl Error {
    pub(crate) fn usage(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, cause: cause.into(), hint: Some(hint.into()) }
    }

    /// For a stored file that a later release wrote.
    pub(crate) fn newer_format(name: impl Display, version: impl Display, newest: impl Display) -> Self {
        Self::usage(
            format!("{name} has format version {version}, and this agent reads up to {newest}"),
            "install a newer agent",
        )
    }

    pub(crate) fn outside(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Outside, cause: cause.into(), hint: None }
    }

    pub(crate) fn interrupted() -> Self {
        Self { kind: ErrorKind::Interrupted, cause: "interrupted".into(), hint: None }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn cause(&self) -> String {
        redact(&self.cause).into_owned()
    }

    pub(crate) fn hint(&self) -> Option<String> {
        Some(redact(self.hint.as_ref()?).into_owned())
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&redact(&self.cause))?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhint: {}", redact(hint)))
    }
}

/// `unwrap`, and `?` in `main`, print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.kind)
            .field("cause", &redact(&self.cause))
            .field("hint", &self.hint.as_deref().map(redact))
            .finish()
    }
}

impl std::error::Error for Error {}

/// Says what was being done when a lower layer failed.
pub(crate) trait Context<T> {
    /// `doing` completes "cannot …".
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| Error::outside(format!("cannot {doing}: {error}")))
    }
}
