//! Agent Skills: folders with a `SKILL.md`, in the repository's base commit and in the user's home.

mod header;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::files::read_within;
use crate::git::{Listed, Mode, Store};
use crate::types::text::from_saved;
use crate::types::{Context, Error, Result, TreeId, limits};
use header::Header;

/// The shared place first, then each agent's own.
const FOLDERS: [&str; 6] =
    [".agents/skills", ".claude/skills", ".codex/skills", ".gemini/skills", ".github/skills", ".cursor/skills"];
const FILE: &str = "SKILL.md";

pub(crate) struct Skill {
    /// That of its folder, which the format requires it to have.
    pub name: String,
    place: Place,
}

enum Place {
    Repository(String),
    User(PathBuf),
}

/// Where skills are looked for.
pub(crate) struct Skills<'a> {
    pub store: &'a Store,
    pub base_tree: &'a TreeId,
    /// The folder for the agent's own.
    pub own: PathBuf,
}

impl Skills<'_> {
    /// The repository's, and then those of the user's that have other names.
    pub fn all(&self) -> Result<Vec<Skill>> {
        let mut skills = self.of_repository()?;
        let home = dirs::home_dir().map(|home| FOLDERS.map(|folder| home.join(folder)));
        for folder in [self.own.clone()].into_iter().chain(home.into_iter().flatten()) {
            let mut inside: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
            inside.sort();
            for path in inside.into_iter().filter(|path| path.join(FILE).is_file()) {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                skills.push(Skill { name, place: Place::User(path) });
            }
        }
        let mut names = std::collections::HashSet::new();
        skills.retain(|skill| names.insert(skill.name.clone()));
        Ok(skills)
    }

    fn of_repository(&self) -> Result<Vec<Skill>> {
        let Self { store, base_tree, .. } = *self;
        let listing = store.listing(base_tree)?;
        let mut skills = Vec::new();
        for folder in FOLDERS {
            let Some(folder) = store.resolve(base_tree, Path::new(folder))? else { continue };
            let mut by_name = BTreeMap::new();
            for Listed { path, mode, .. } in listing.under(&folder) {
                let Some(rest) = path.strip_prefix(&folder).and_then(|rest| rest.strip_prefix('/')) else { continue };
                match rest.split_once('/') {
                    Some((name, FILE)) => by_name.insert(name, Some(format!("{folder}/{name}"))),
                    None if mode == Mode::Symlink => by_name.insert(rest, store.resolve(base_tree, path.as_ref())?),
                    _ => None,
                };
            }
            for (name, real) in by_name.into_iter().filter_map(|(name, real)| Some((name, real?))) {
                if store.entry(base_tree, &format!("{real}/{FILE}"))?.is_some() {
                    skills.push(Skill { name: name.into(), place: Place::Repository(real) });
                }
            }
        }
        Ok(skills)
    }

    /// `None` for a skill that only a person may start.
    pub fn description(&self, skill: &Skill) -> Result<Option<String>> {
        let (path, bytes) = match &skill.place {
            Place::Repository(folder) => {
                let path = format!("{folder}/{FILE}");
                let bytes = self.store.read_settings(self.base_tree, &path)?.unwrap_or_default();
                (PathBuf::from(path), bytes)
            }
            Place::User(folder) => {
                let path = folder.join(FILE);
                let bytes = read_within(&path, limits::SETTINGS)?.context(format!("read {}", path.display()))?;
                (path, bytes)
            }
        };
        let Header { description, is_for_people } = Header::of(&from_saved(&bytes)).ok_or_else(|| {
            let hint = "start it with three lines: ---, description: WHEN TO USE IT, and ---";
            Error::usage(format!("{} has no description", path.display()), hint)
        })?;
        Ok(if is_for_people { None } else { Some(description) })
    }

    /// Each with its path in the skill's folder. A link is left out, since it could lead anywhere.
    pub fn files(&self, skill: &Skill) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        let mut total = 0;
        let mut add = |path: &Path, bytes: Vec<u8>| {
            total += bytes.len() as u64;
            files.push((path.to_string_lossy().into_owned(), bytes));
            limits::SKILL.check(&format!("the skill {}", skill.name), total)
        };
        match &skill.place {
            Place::Repository(folder) => {
                for Listed { path, .. } in self.store.listing(self.base_tree)?.under(folder) {
                    if let Ok(inner) = Path::new(path).strip_prefix(folder)
                        && let Some(bytes) = self.store.read(self.base_tree, path)?
                    {
                        add(inner, bytes)?;
                    }
                }
            }
            Place::User(folder) => {
                // Its own `.gitignore` counts, and no other.
                let walk = WalkBuilder::new(folder).parents(false).git_global(false).require_git(false).build();
                for entry in walk.flatten() {
                    let Ok(inner) = entry.path().strip_prefix(folder) else { continue };
                    if entry.file_type().is_some_and(|kind| kind.is_file()) || inner == Path::new(FILE) {
                        let bytes = read_within(entry.path(), limits::SKILL)?;
                        add(inner, bytes.context(format!("read {}", entry.path().display()))?)?;
                    }
                }
            }
        }
        Ok(files)
    }
}
