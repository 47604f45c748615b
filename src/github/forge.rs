//! Which server is meant, and its token. The token goes only to github.com or to a server that the user named.

use std::time::Duration;

use url::{Position, Url};

use super::remote;
use crate::config::Env;
use crate::process::Process;
use crate::types::{Cancel, Error, Result};

const PUBLIC_API: &str = "https://api.github.com";

pub(super) struct Forge {
    pub api: Url,
    /// Where its pages and its repositories are.
    pub web: Url,
}

impl Forge {
    pub fn of_remote(remote_url: &str, host: &str, env: &Env, cancel: &Cancel) -> Result<Self> {
        if env.get("GITHUB_API_URL").is_some()
            || is_public(host)
            || remote::uses_ssh(remote_url) && ssh_host_name(host, cancel).is_some_and(|real| is_public(&real))
        {
            return Self::named(env);
        }
        cancel.check()?;
        Err(Error::usage(
            format!("the remote is on {host}, not on github.com"),
            format!("set GITHUB_API_URL to its API: https://{host}/api/v3 for Enterprise, /api/v1 for Gitea"),
        ))
    }

    fn named(env: &Env) -> Result<Self> {
        let token_source = env.source("GITHUB_TOKEN").or(env.source("GH_TOKEN")).unwrap_or("`gh auth token`");
        Self::at(env.endpoint("GITHUB_API_URL", Some(token_source))?.unwrap_or(PUBLIC_API)).ok_or_else(|| {
            Error::usage(
                "GITHUB_API_URL is not a plain HTTP(S) URL",
                "write it as https://HOST/api/v3, with no password or query, or unset it for github.com",
            )
        })
    }

    fn at(api_url: &str) -> Option<Self> {
        let api = Url::parse(api_url.trim_end_matches('/')).ok()?;
        let extras = !api.username().is_empty() || api.password().is_some() || !api[Position::AfterPath..].is_empty();
        if extras || !["https", "http"].contains(&api.scheme()) {
            return None;
        }
        let mut web = api.clone();
        web.set_path(api.path().rsplit_once("/api/").map_or("", |(root, _)| root));
        // GitHub's own clouds serve the API from a subdomain.
        let parent = api.host_str()?.strip_prefix("api.");
        if let Some(parent) = parent.filter(|parent| *parent == "github.com" || parent.ends_with(".ghe.com")) {
            web.set_host(Some(parent)).ok()?;
        }
        Some(Self { api, web })
    }

    /// The host, and the port if it is unusual.
    pub fn authority(&self) -> &str {
        self.web.authority()
    }
}

fn is_public(host: &str) -> bool {
    ["github.com", "www.github.com", "ssh.github.com"].contains(&host)
}

/// `ssh -G` only reads the user's configuration; it connects to nothing.
fn ssh_host_name(alias: &str, cancel: &Cancel) -> Option<String> {
    let settings = output_of(Process::new("ssh").args(["-G", "--", alias]), cancel)?;
    settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_ascii_lowercase)
}

pub(crate) fn token(env: &Env, host: &str, cancel: &Cancel) -> Option<String> {
    let set = env.get("GITHUB_TOKEN").or_else(|| env.get("GH_TOKEN")).map(String::from);
    set.or_else(|| output_of(Process::new("gh").args(["auth", "token", "--hostname", host]), cancel))
        .inspect(|token| crate::types::secrets::remember(token))
}

/// `None` when the program is missing, fails or prints nothing.
fn output_of(process: Process, cancel: &Cancel) -> Option<String> {
    let finished = process.timeout(Duration::from_secs(20)).run(cancel).ok()?;
    let text = String::from_utf8_lossy(&finished.stdout).trim().to_owned();
    if finished.succeeded() && !text.is_empty() { Some(text) } else { None }
}

/// Whether the token may authenticate a push to this URL. Scheme and port count: another port is another server.
pub(crate) fn token_may_go_to(remote_url: &str, env: &Env) -> bool {
    // This parser ends the host at a backslash and git's does not, so they would disagree about where it leads.
    if remote_url.contains('\\') {
        return false;
    }
    Url::parse(remote_url)
        .is_ok_and(|remote| Forge::named(env).is_ok_and(|forge| forge.web.origin() == remote.origin()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::github::tests::env;

    #[test]
    fn the_token_goes_only_to_the_named_server() {
        for (api, remote, allowed) in [
            ("", "https://github.com/a/b", true),
            ("https://api.github.com/", "https://me@GITHUB.com:443/a/b.git", true),
            ("https://api.acme.ghe.com", "https://acme.ghe.com/a/b", true),
            ("http://git.example:3000/api/v1", "http://git.example:3000/a/b", true),
            ("", "http://github.com/a/b", false),
            ("", "https://github.com.example/a/b", false),
            ("", "https://github.com@git.example/a/b", false),
            ("", "https://github.com\\@git.example/a/b", false),
            ("", "git@github.com:a/b", false),
            ("https://git.example/api/v3", "https://github.com/a/b", false),
            ("https://git.example/api/v3", "https://git.example:8443/a/b", false),
            ("nonsense", "https://github.com/a/b", false),
        ] {
            assert_eq!(token_may_go_to(remote, &env(&[("GITHUB_API_URL", api)])), allowed, "{api} {remote}");
        }
    }

    #[test]
    fn the_pages_are_found_from_the_api() {
        let web = |api| Forge::at(api).map(|forge| forge.web.to_string());
        assert_eq!(web(PUBLIC_API).unwrap(), "https://github.com/");
        assert_eq!(web("https://git.example/api/v3/").unwrap(), "https://git.example/");
        assert_eq!(web("https://example.org/gitea/api/v1").unwrap(), "https://example.org/gitea");
        for malformed in ["git.example/api/v3", "ftp://git.example", "https://a:b@git.example", "https://a.example?b"] {
            assert_eq!(web(malformed), None, "{malformed}");
        }
    }

    #[test]
    fn github_token_is_stronger_than_gh_token() {
        let found = |variables| token(&env(variables), "github.com", &Cancel::default()).unwrap();
        assert_eq!(found(&[("GH_TOKEN", "two"), ("GITHUB_TOKEN", "one")]), "one");
        assert_eq!(found(&[("GH_TOKEN", "two"), ("GITHUB_TOKEN", "")]), "two");
    }
}
