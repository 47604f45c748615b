//! Finding a model of the Hugging Face hub on this computer, and downloading it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Client, StatusCode};

use super::encoder::{self, CONFIG, Encoder, POOLING, TOKENIZER, VOCABULARY, VOCABULARY_CONFIG, WEIGHTS};
use crate::config::Env;
use crate::net;
use crate::types::{Cancel, Context, Error, Result};

const ENDPOINT: &str = "https://huggingface.co";
const SILENCE: Duration = Duration::from_secs(60);

pub(super) struct HubModel<'a> {
    name: &'a str,
    env: &'a Env,
    /// Where our own download goes. It is whole, or it is not there.
    folder: PathBuf,
}

impl<'a> HubModel<'a> {
    pub fn new(name: &'a str, env: &'a Env, downloads: &Path) -> Result<Self> {
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !name.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model)) {
            let hint = "set index.embeddings to OWNER/NAME, or to a folder that starts with /, ./ or ~/";
            return Err(Error::usage(format!("`{name}` is not the name of an embedding model"), hint));
        }
        Ok(Self { name, env, folder: downloads.join(name.replace('/', "--")) })
    }

    /// Our download, or else one by Hugging Face's own tools.
    pub fn find(&self) -> Option<PathBuf> {
        [Some(self.folder.clone()), self.snapshot()].into_iter().flatten().find(|folder| encoder::is_complete(folder))
    }

    fn snapshot(&self) -> Option<PathBuf> {
        let below = |variable, rest| self.env.get(variable).map(|folder| Path::new(folder).join(rest));
        let cache = below("HF_HUB_CACHE", "")
            .or_else(|| below("HF_HOME", "hub"))
            .or_else(|| below("XDG_CACHE_HOME", "huggingface/hub"))
            .or_else(|| below("HOME", ".cache/huggingface/hub"))?;
        let model = cache.join(format!("models--{}", self.name.replace('/', "--")));
        Some(model.join("snapshots").join(fs::read_to_string(model.join("refs/main")).ok()?.trim()))
    }

    pub fn download(&self, cancel: &Cancel, announce: &dyn Fn(&str)) -> Result<PathBuf> {
        let offline = self.env.get("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        if ["1", "on", "yes", "true"].contains(&offline.as_str()) {
            let cause = format!("the embedding model {} is not on this computer, and HF_HUB_OFFLINE is set", self.name);
            return Err(Error::usage(cause, "unset it, and run `agent index`"));
        }
        announce(self.name);
        let storing = format!("store a model in {}", self.folder.display());
        let downloads = self.folder.parent().unwrap_or(&self.folder);
        let draft = fs::create_dir_all(downloads).and_then(|()| tempfile::tempdir_in(downloads)).context(&storing)?;
        let fetched = net::wait(cancel, self.fetch_all(draft.path()))?;
        // A login page or a damaged file is not kept.
        fetched.and_then(|()| Encoder::load(draft.path())).map_err(|cause| {
            let hint = "check index.embeddings and HF_ENDPOINT; a private model needs HF_TOKEN";
            Error::usage(format!("cannot download the embedding model {}: {cause}", self.name), hint)
        })?;
        // Another process may have been quicker.
        if !encoder::is_complete(&self.folder) {
            let _ = fs::remove_dir_all(&self.folder);
            let moved = fs::rename(draft.path(), &self.folder);
            moved.or_else(|error| encoder::is_complete(&self.folder).then_some(()).ok_or(error)).context(&storing)?;
        }
        Ok(self.folder.clone())
    }

    async fn fetch_all(&self, folder: &Path) -> Result<(), String> {
        let client = net::client().read_timeout(SILENCE).build().map_err(|error| net::root_cause(&error))?;
        let fetch = |file| self.fetch(&client, file, folder);
        let need = async |file| fetch(file).await?.then_some(()).ok_or_else(|| format!("the hub has no {file} for it"));
        need(CONFIG).await?;
        fetch(POOLING).await?;
        encoder::shape(folder)?;
        if !fetch(TOKENIZER).await? {
            need(VOCABULARY).await?;
            fetch(VOCABULARY_CONFIG).await?;
        }
        need(WEIGHTS).await
    }

    /// Whether the model has that file.
    async fn fetch(&self, client: &Client, file: &str, folder: &Path) -> Result<bool, String> {
        let endpoint = self.env.get("HF_ENDPOINT").unwrap_or(ENDPOINT).trim_end_matches('/');
        let mut request = client.get(format!("{endpoint}/{}/resolve/main/{file}", self.name));
        // The client drops it at a redirect to another host.
        if let Some(token) = self.env.get("HF_TOKEN") {
            request = request.bearer_auth(token);
        }
        let broken = |error: reqwest::Error| format!("{file}: {}", net::root_cause(&error));
        let mut response = request.send().await.map_err(broken)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(false),
            status => return Err(format!("the hub answered {status} for {file}")),
        }
        let (path, unwritten) = (folder.join(file), |error| format!("cannot write {file}: {error}"));
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(unwritten)?;
        let mut copy = File::create(path).map_err(unwritten)?;
        while let Some(bytes) = response.chunk().await.map_err(broken)? {
            copy.write_all(&bytes).map_err(unwritten)?;
        }
        copy.sync_all().map(|()| true).map_err(unwritten)
    }
}
