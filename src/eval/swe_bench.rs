//! Reads SWE-bench's instances. Grading is its harness's job.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::Task;
use super::task::Source;
use crate::files::read_within;
use crate::types::limits::RESULTS;
use crate::types::text::{from_saved, pattern};
use crate::types::{Error, Result};

const GITHUB: &str = "https://github.com";
const FORMAT: &str =
    "give JSON Lines or a JSON array of instances, each with instance_id, repo, base_commit and problem_statement";

/// Where the instances' repositories come from.
pub(crate) enum Clones<'a> {
    Folder(&'a Path),
    /// The URL that `OWNER/NAME` is added to.
    Host(&'a str),
    /// An instance's image, or else GitHub.
    Images,
}

/// The reference patch, the hints and all that tells of the hidden tests are never read.
#[derive(Deserialize)]
struct Instance {
    instance_id: String,
    repo: String,
    base_commit: String,
    problem_statement: String,
    image: Option<String>,
}

pub(crate) fn load_instances(file: &Path, clones: &Clones<'_>) -> Result<Vec<Task>> {
    let wrong = |what: String| Error::usage(format!("{}: {what}", file.display()), FORMAT);
    let whole = file.canonicalize().map_err(|error| wrong(error.to_string()))?;
    let text = from_saved(&read_within(&whole, RESULTS)?.map_err(|error| wrong(error.to_string()))?);
    let values = serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<Value>, _>>();
    let values = values.map_err(|error| wrong(error.to_string()))?.into_iter().flat_map(|value| match value {
        Value::Array(values) => values,
        value => vec![value],
    });
    let is_name = pattern!(r"^\w[\w.-]*/\.?[\w-][\w.-]*$");
    let is_commit = pattern!("^[0-9a-f]{7,64}$");
    let is_image = pattern!(r"^[[:alnum:]][[:word:]./:@-]*$");
    let mut tasks = Vec::new();
    for (value, number) in values.zip(1..) {
        let Instance { instance_id: id, repo, base_commit: commit, problem_statement: text, image } =
            Instance::deserialize(value).map_err(|error| wrong(format!("instance {number}: {error}")))?;
        if !is_name.is_match(&repo) || !is_commit.is_match(&commit) {
            return Err(wrong(format!("{id} needs `repo` as OWNER/NAME and `base_commit` as a commit's hash")));
        }
        let mut task = match clones {
            Clones::Folder(folder) => {
                let mut task = Task::at_commit(id, text, "", None, &clone_in(folder, &repo), &commit);
                task.private.push(folder.into());
                task
            }
            Clones::Host(host) => fetched(id, text, host, &repo, commit),
            Clones::Images => {
                let image = image.filter(|name| !name.is_empty());
                if image.as_ref().is_some_and(|name| !is_image.is_match(name)) {
                    return Err(wrong(format!("{id} needs `image` as the name of a container image")));
                }
                Task { image, ..fetched(id, text, GITHUB, &repo, commit) }
            }
        };
        task.private.push(whole.clone());
        tasks.push(task);
    }
    tasks.sort_by(|a, b| a.id.cmp(&b.id));
    if let Some(pair) = tasks.windows(2).find(|pair| pair[0].id == pair[1].id) {
        return Err(wrong(format!("{} is there twice", pair[0].id)));
    }
    if tasks.is_empty() { Err(wrong("it holds no instances".into())) } else { Ok(tasks) }
}

fn fetched(id: String, text: String, host: &str, repo: &str, commit: String) -> Task {
    let local = Path::new(host.trim_start_matches("file://")).canonicalize().ok();
    let host = local.as_ref().map_or(host.to_string(), |folder| folder.display().to_string());
    let source = Source::Remote { url: format!("{}/{repo}", host.trim_end_matches('/')), commit };
    Task { private: Vec::from_iter(local), ..Task::new(id, text, source) }
}

/// One that is missing fails its own instances, and no others.
fn clone_in(folder: &Path, repo: &str) -> PathBuf {
    let names = [repo, &repo.replace('/', "__"), repo.rsplit('/').next().unwrap_or(repo)];
    let places = names.into_iter().flat_map(|name| [folder.join(name), folder.join(format!("{name}.git"))]);
    let mut clones = places.filter(|place| place.join(".git").exists() || place.join("HEAD").is_file());
    clones.next().unwrap_or_else(|| folder.join(repo))
}
