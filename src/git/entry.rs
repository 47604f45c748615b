//! What a tree holds at a path, and how two trees differ there.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub mode: Mode,
    pub id: String,
}

/// One path that differs between two trees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Change {
    pub path: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Change {
    pub fn is_of_a_submodule(&self) -> bool {
        self.before.iter().chain(&self.after).any(|side| side.mode == Mode::Submodule)
    }

    pub(super) fn adds_or_removes(&self) -> bool {
        self.before.is_none() || self.after.is_none()
    }
}

impl Mode {
    pub(super) const ALL: [Self; 4] = [Self::File, Self::Executable, Self::Symlink, Self::Submodule];

    pub(super) fn parse(octal: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.octal() == octal)
    }

    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }
}

impl Entry {
    pub(super) fn parse(octal: &str, id: &str) -> Option<Self> {
        Some(Self { mode: Mode::parse(octal)?, id: id.into() })
    }
}

/// Whether `path` may stand for a name that is not UTF-8, and so cannot be found again by it.
pub(super) fn is_lossy(path: &str) -> bool {
    path.contains(char::REPLACEMENT_CHARACTER)
}
