//! Finds the agent's own repository, or fetches it.

use std::path::Path;

use crate::config::{Installation, OWN_COMMIT, own_release};
use crate::git::Repo;
use crate::task::Session;
use crate::types::secrets::without_logins;
use crate::types::{Error, ErrorKind, Event, Result, digest};

const HINT: &str = "run this in a clone of it, or name one with -C, or set `evolve.repository` to its folder or URL: \
    `agent config set evolve.repository URL`; to improve this repository's AGENTS.md instead, use --lessons";

pub(crate) struct OwnSource {
    pub repo: Repo,
    /// The commit of the running program, where the checkout that it was installed from has moved on.
    pub base: Option<String>,
}

impl OwnSource {
    /// The one around the current folder, else the one that the settings name, else the one that this program came from.
    pub fn find(session: &Session) -> Result<Self> {
        let at = |folder: &Path| Repo::discover(folder, &session.cancel).ok().filter(is_the_agents);
        let missing = |why: String| Error::usage(format!("the agent's own repository is not here, {why}"), HINT);
        if let Some(repo) = at(&session.dir) {
            return Ok(Self { repo, base: None });
        }
        let installation = Installation::find();
        let commit = match &installation {
            Some(Installation::Git { commit, .. }) => Some(commit.as_str()),
            _ => OWN_COMMIT,
        };
        match (session.settings()?.evolve.repository, &installation) {
            (Some(place), _) if is_a_url(&place) => fetch(session, &place, commit),
            (Some(folder), _) => {
                let repo = at(Path::new(&folder)).ok_or_else(|| missing(format!("nor in {folder}")))?;
                Ok(Self { repo, base: None })
            }
            (None, Some(Installation::Git { url, .. })) => fetch(session, url.as_str(), commit),
            (None, Some(Installation::Checkout(folder))) => {
                let why = format!("nor in {}, which this program was installed from", folder.display());
                let repo = at(folder).ok_or_else(|| missing(why))?;
                let own = commit.map_or(Ok(None), |commit| repo.commit_of(commit))?;
                let base = if own == repo.commit_of("HEAD")? { None } else { own.map(Into::into) };
                Ok(Self { repo, base })
            }
            (None, None) => match own_release().as_deref().and_then(|release| release.split_once('@')) {
                Some((name, tag)) => fetch(session, &format!("https://github.com/{name}"), commit.or(Some(tag))),
                None => Err(missing("and this build does not know where it is published".into())),
            },
        }
    }
}

/// As in git, `host:path` is one unless a slash comes before the colon.
fn is_a_url(place: &str) -> bool {
    place.split_once(':').is_some_and(|(start, _)| !start.contains('/'))
}

/// Into a folder that lasts, since it gets the branches.
fn fetch(session: &Session, url: &str, revision: Option<&str>) -> Result<OwnSource> {
    let folder = session.home()?.archive().join("source").join(digest(url));
    let shown = without_logins(url);
    let at = revision.map(|revision| format!(" at {revision:.12}")).unwrap_or_default();
    session.observer.see(Event::Note(&format!("The source is {shown}{at}, in {}", folder.display())));
    let repo = Repo::own_clone(url, &folder, &session.cancel)
        .and_then(|repo| repo.move_own_clone_to(revision).map(|()| repo))
        .map_err(|error| match error.kind() {
            ErrorKind::Interrupted => error,
            _ => Error::usage(format!("cannot fetch the agent's own repository from {shown}: {error}"), HINT),
        })?;
    if !is_the_agents(&repo) {
        return Err(Error::usage(format!("{shown} is not the agent's own repository"), HINT));
    }
    Ok(OwnSource { repo, base: None })
}

fn is_the_agents(repo: &Repo) -> bool {
    let table = |path| String::from_utf8(repo.file_at("HEAD", path).ok()??).ok()?.parse::<toml::Table>().ok();
    let name =
        table("Cargo.toml").and_then(|manifest| Some(manifest.get("package")?.get("name")?.as_str()?.to_owned()));
    name.is_some_and(|name| name == env!("CARGO_PKG_NAME"))
        || table("agent.toml").is_some_and(|settings| settings.contains_key("evolve"))
}
