//! What a git remote's URL names.

use std::fmt::{self, Display};

use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RepoName {
    /// In lower case, without a port. For SSH it may be an alias.
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl RepoName {
    /// `None` for a local path, and for a URL that does not end in an owner and a name.
    pub fn from_remote(url: &str) -> Option<Self> {
        let url = parse(url)?;
        let host = url.host_str().filter(|host| !host.starts_with('-'))?.to_ascii_lowercase();
        let path = url.path().trim_end_matches('/');
        let mut parts = path.strip_suffix(".git").unwrap_or(path).rsplit('/');
        let name = parts.next()?;
        let owner = parts.next()?;
        let plain = |part: &str| {
            !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if plain(owner) && plain(name) { Some(Self { host, owner: owner.into(), name: name.into() }) } else { None }
    }

    /// The API's path for this repository, followed by `rest`.
    pub(super) fn route(&self, rest: &str) -> String {
        format!("/repos/{self}{rest}")
    }
}

impl Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

pub(super) fn uses_ssh(remote: &str) -> bool {
    parse(remote).is_some_and(|url| url.scheme().contains("ssh"))
}

fn parse(remote: &str) -> Option<Url> {
    let remote = remote.trim();
    let url = if remote.contains("://") {
        Url::parse(remote).ok()?
    } else {
        // As in git, `host:path` is SSH unless a slash comes before the colon.
        let (host, path) = remote.split_once(':').filter(|(host, _)| !host.contains('/'))?;
        Url::parse(&format!("ssh://{host}/{path}")).ok()?
    };
    if ["https", "http", "ssh", "git", "git+ssh", "ssh+git"].contains(&url.scheme()) { Some(url) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_the_same_name() {
        let shop = RepoName { host: "github.com".into(), owner: "acme".into(), name: "shop.js".into() };
        for url in [
            "https://github.com/acme/shop.js",
            "https://GitHub.com/acme/shop.js.git/",
            "https://user:p%40ss@github.com:8443/acme/shop.js.git",
            "http://github.com/under/a/path/acme/shop.js/",
            "ssh://git@GitHub.com:22/acme/shop.js.git",
            "git@github.com:acme/shop.js.git",
            "github.com:/acme/shop.js\n",
        ] {
            assert_eq!(RepoName::from_remote(url).as_ref(), Some(&shop), "{url}");
        }
    }

    #[test]
    fn other_things_name_no_repository() {
        for url in [
            "",
            "/srv/acme/shop.git",
            "../a:b/acme/shop",
            "file://host/acme/shop",
            "https://github.com/shop",
            "https://github.com/acme/.git",
            "https://github.com/acme/sh%2Fop",
            "-option:acme/shop",
        ] {
            assert_eq!(RepoName::from_remote(url), None, "{url}");
        }
    }
}
