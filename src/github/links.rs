//! Links to the files of one commit.

use url::Url;

use super::client::GitHub;
use crate::types::{CommitId, Lines};

pub(crate) struct FileLinks(Url);

impl FileLinks {
    /// `repository` is the address of its page.
    pub fn new(repository: &str, commit: &CommitId) -> Option<Self> {
        let mut url = Url::parse(repository).ok().filter(|url| url.scheme().starts_with("http"))?;
        url.set_username("").and(url.set_password(None)).ok()?;
        url.path_segments_mut().ok()?.pop_if_empty().extend(["blob", commit]);
        Some(Self(url))
    }

    /// Fit to stand between the brackets of a Markdown link.
    pub fn to(&self, Lines { path, start_line, end_line }: &Lines) -> String {
        let mut url = self.0.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path.split('/'));
        }
        let end = if end_line > start_line { format!("-L{end_line}") } else { String::new() };
        let url = url.as_str().replace('(', "%28").replace(')', "%29").replace('&', "%26");
        format!("{url}#L{start_line}{end}")
    }
}

impl GitHub {
    /// A pull request's commits are found in this repository, though they come from a fork.
    pub fn file_links(&self, commit: &CommitId) -> Option<FileLinks> {
        FileLinks::new(&self.web_url(), commit)
    }
}
