//! The files that people upload to an issue. No other address in its text is ever asked.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, LOCATION};
use url::Url;

use super::client::GitHub;
use super::visible;
use crate::net;
use crate::types::text::{clip, from_saved, headline, pattern};
use crate::types::{Attached, Attachment, Context, Image, Result};

const MOST_FETCHED: usize = 10;
const MOST_BYTES: usize = 10 << 20;
/// In base64 it is within the 5 MiB that every provider takes.
const PICTURE_BYTES: usize = 3_750_000;
const TEXT_BYTES: usize = 1 << 20;
const MOST_REDIRECTS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(30);

/// An upload as Gitea lists it, whether or not the text links to it.
#[derive(Debug, Clone, serde::Deserialize)]
pub(super) struct Asset {
    name: String,
    browser_download_url: String,
}

/// `text`, with a link to each of `assets` that it lacks.
pub(super) fn with_links(mut text: String, assets: Option<&[Asset]>) -> String {
    for Asset { name, browser_download_url: url } in assets.unwrap_or_default() {
        if !text.contains(url.rsplit('/').next().unwrap_or(url)) {
            text += &format!("\n\n[{}]({url})", visible::characters(name));
        }
    }
    text
}

impl GitHub {
    /// Those that `text` links to. One that cannot be had says why, and is no error.
    pub fn attachments(&self, text: &str) -> Result<Vec<Attachment>> {
        let mut urls: Vec<Url> = Vec::new();
        for found in pattern!(r#"(https?://[^\s<>()"'`\[\]]*[\w-])|\]\((/?attachments/[\w-]+)\)"#).captures_iter(text) {
            let (_, [address]) = found.extract();
            if let Some(url) = self.attachment_url(address).filter(|url| !urls.contains(url)) {
                urls.push(url);
            }
        }
        let mut attachments = Vec::new();
        for url in urls.iter().take(MOST_FETCHED) {
            let name = headline(url.path().rsplit('/').next().unwrap_or_default(), 100);
            attachments.push(Attachment { name, content: self.download(url)?.map_or_else(Attached::Unread, read) });
        }
        if urls.len() > MOST_FETCHED {
            let why = format!("only the first {MOST_FETCHED} are fetched");
            let name = format!("and {} more", urls.len() - MOST_FETCHED);
            attachments.push(Attachment { name, content: Attached::Unread(why) });
        }
        Ok(attachments)
    }

    fn attachment_url(&self, address: &str) -> Option<Url> {
        let web = &self.forge.web;
        let root = web.path().trim_end_matches('/');
        let mut url = match Url::parse(address) {
            Ok(url) => url,
            Err(_) => web.join(&format!("{root}/{}", address.trim_start_matches('/'))).ok()?,
        };
        url.set_query(None);
        url.set_fragment(None);
        let path = url.path().to_ascii_lowercase();
        if url.authority().contains('@') || ["%2f", "%5c"].iter().any(|slash| path.contains(slash)) {
            return None;
        }
        if url.origin() != web.origin() {
            let is_the_old_store = url.as_str().starts_with("https://user-images.githubusercontent.com/");
            return if is_the_old_store && web.host_str() == Some("github.com") { Some(url) } else { None };
        }
        let own = format!("/{}", self.repo).to_ascii_lowercase();
        let path = path.strip_prefix(&root.to_ascii_lowercase())?;
        let kinds = r"^/((user-attachments/)?(files/\d+/[^/]+|assets/(\d+/)?[\w-]+)|attachments/[\w-]+|storage/user/\d+/files/[\w-]+)$";
        if pattern(kinds).is_match(path.strip_prefix(&own).unwrap_or(path)) { Some(url) } else { None }
    }

    /// The inner error says why there are no bytes.
    fn download(&self, url: &Url) -> Result<Result<Vec<u8>, String>> {
        let client = net::client().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
        let client = client.build().context("set up HTTPS")?;
        net::wait(&self.cancel, async {
            let token = if url.origin() == self.forge.web.origin() { Some(&*self.token) } else { None };
            let mut response = follow(&client, url, token).await?;
            // A public file is refused to a token that was made for another repository.
            if token.is_some() && response.status().is_client_error() {
                response = follow(&client, url, None).await?;
            }
            body_of(response).await
        })
    }
}

/// Only the first request has the token.
async fn follow(client: &reqwest::Client, url: &Url, mut token: Option<&str>) -> Result<reqwest::Response, String> {
    let mut url = url.clone();
    for _ in 0..=MOST_REDIRECTS {
        let mut request = client.get(url.clone());
        if let Some(token) = token.take() {
            request = request.bearer_auth(token);
        }
        let response = request.send().await.map_err(|error| net::root_cause(&error))?;
        let target = response.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
        match target {
            Some(_) if !response.status().is_redirection() => return Ok(response),
            Some(target) if ["https", url.scheme()].contains(&target.scheme()) => url = target,
            Some(_) => return Err("it is redirected to an address that is not secure".into()),
            None => return Ok(response),
        }
    }
    Err("it is redirected too often".into())
}

async fn body_of(mut response: reqwest::Response) -> Result<Vec<u8>, String> {
    let is_a_page = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    match response.status().as_u16() {
        code @ (401 | 403 | 404 | 410) => return Err(format!("it is gone, or the token may not read it: HTTP {code}")),
        200 if is_a_page => return Err("the server gives a web page for it, as it does to ask for a login".into()),
        200 => {}
        code => return Err(format!("the server answers HTTP {code}")),
    }
    let too_large = || format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20);
    if response.content_length().is_some_and(|length| length > MOST_BYTES as u64) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| net::root_cause(&error))? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MOST_BYTES {
            return Err(too_large());
        }
    }
    Ok(bytes)
}

fn read(bytes: Vec<u8>) -> Attached {
    match Image::of(&bytes) {
        Some(_) if bytes.len() > PICTURE_BYTES => {
            Attached::Unread(format!("it is larger than the limit for a picture, {PICTURE_BYTES} bytes"))
        }
        Some(picture) => Attached::Picture(picture),
        None => match from_saved(&bytes) {
            text if text.contains('\0') => Attached::Unread("it is neither text nor a picture".into()),
            text => Attached::Text(visible::characters(&clip(&text, TEXT_BYTES))),
        },
    }
}
