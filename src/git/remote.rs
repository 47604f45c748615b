use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::branches::heads;
use super::program::{Git, line};
use super::{Repo, Store};
use crate::process::Finished;
use crate::types::{CommitId, Error, Result};

const WORKFLOWS_DIFFER: &str = "this token may not push a commit whose .github/workflows differ from the default \
    branch's, even if only that branch changed them. Ask again, so that the work starts from its new tip, or use a token \
    with the `workflow` permission";

/// A remote of the user's repository, reached as git would reach it.
#[derive(Debug, Clone)]
pub(crate) struct Remote {
    /// What to call it in a message.
    pub name: String,
    /// What to call it for git: its name, or its URL if it has none.
    address: String,
    /// After `insteadOf`.
    pub url: String,
    pub push_url: String,
    /// Before `insteadOf`.
    written_url: Option<String>,
    /// Sent to the remote over HTTP(S) before the user's own credentials are tried.
    pub token: Option<String>,
    /// Whether someone is there to type a passphrase.
    pub attended: bool,
}

impl Remote {
    /// The remote that `branch` follows, else `origin`, else the only one.
    pub fn of(repo: &Repo, branch: Option<&str>) -> Result<Self> {
        let mut names: Vec<_> = repo.remotes().collect();
        names.dedup();
        let followed = branch.and_then(|branch| repo.setting(&format!("branch.{branch}.remote")));
        let only = if let [name] = names[..] { Some(name) } else { None };
        match [followed, Some("origin"), only].into_iter().flatten().find(|name| names.contains(name)) {
            Some(name) => Self::named(repo, name),
            None => Err(Error::usage(
                "the repository has no remote to push to",
                "add one with `git remote add origin URL`, or leave out --pr, --push and --issue",
            )),
        }
    }

    pub fn named(repo: &Repo, name: &str) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            address: name.into(),
            url: repo.git.text(&["remote", "get-url", "--", name])?,
            push_url: repo.git.text(&["remote", "get-url", "--push", "--", name])?,
            written_url: repo.setting(&format!("remote.{name}.url")).map(Into::into),
            token: None,
            attended: false,
        })
    }

    /// The URL that names the owner and the repository. `insteadOf` may expand a shorthand, or lead to a mirror.
    pub fn repository_url(&self) -> &str {
        self.written_url.as_deref().filter(names_a_host).unwrap_or(&self.url)
    }

    /// The repository `OWNER/NAME` on the same server, reached by the same means as a push to this one.
    pub fn sibling(&self, repo: &Repo, full_name: &str) -> Result<Self> {
        let pushed_to = repo.setting(&format!("remote.{}.pushurl", self.name)).filter(names_a_host);
        let address = beside(pushed_to.unwrap_or(self.repository_url()), full_name);
        let url = repo.git.text(&["ls-remote", "--get-url", "--", &address])?;
        let token = if web_origin(&url) == web_origin(&self.url) { self.token.clone() } else { None };
        let name = full_name.into();
        let push_url = url.clone();
        Ok(Self { name, address, url, push_url, written_url: None, token, attended: self.attended })
    }

    /// Every branch there, with its commit.
    pub fn branches(&self, repo: &Repo) -> Result<Vec<(String, CommitId)>> {
        let listed = self.talk(repo, &repo.git, &["ls-remote", "--heads", "--", &self.address])?;
        if !listed.succeeded() {
            return Err(Error::outside(format!("cannot reach the remote {}: {}", self.name, complaint(&listed)))
                .with_hint("check that `git fetch` works, or set GITHUB_TOKEN"));
        }
        Ok(heads(&line(&listed.stdout)))
    }

    /// What a local branch is called there: its own name, unless only the branch that it follows exists.
    pub fn name_for(&self, repo: &Repo, branch: &str) -> Result<String> {
        let setting = |name: &str| repo.setting(&format!("branch.{branch}.{name}"));
        let followed = setting("merge").and_then(|name| name.strip_prefix("refs/heads/"));
        match followed.filter(|followed| *followed != branch && setting("remote") == Some(&self.name)) {
            Some(followed) if !self.branches(repo)?.iter().any(|(name, _)| name == branch) => Ok(followed.into()),
            _ => Ok(branch.into()),
        }
    }

    /// How many commits lead to `commit` that the remote's `branch`, whose tip is `tip`, does not have.
    pub fn lacks(&self, store: &Store, branch: &str, tip: &CommitId, commit: &CommitId) -> Result<usize> {
        let beyond = |known: &str| -> Result<Option<usize>> {
            let counted = store.git.text_if_any(&["rev-list", "--count", commit, &format!("^{known}"), "--"])?;
            Ok(counted.and_then(|count| count.parse().ok()))
        };
        if tip == commit {
            return Ok(0);
        }
        if let Some(count) = beyond(tip)? {
            return Ok(count);
        }
        // The remote has moved on. Its commits go to our own store, and none of the user's refs change.
        let fetched = self.try_fetch(&store.repo, &store.git, &format!("refs/heads/{branch}"), &[])?;
        beyond(tip)?
            .ok_or_else(|| Error::outside(format!("cannot fetch {branch} from {}: {}", self.name, complaint(&fetched))))
    }

    /// Fetches the commits of `head` here and of `base` on its remote, as far back as where they parted. Returns both tips.
    pub fn fetch_pair(&self, repo: &Repo, head: &str, base: (&Self, &str)) -> Result<[CommitId; 2]> {
        let (upstream, base) = base;
        let tips = [self.fetch_branch(repo, head)?, upstream.fetch_branch(repo, base)?];
        upstream.deepen_until_they_meet(repo, &format!("refs/heads/{base}"), &tips)?;
        self.deepen_until_they_meet(repo, &format!("refs/heads/{head}"), &tips)?;
        Ok(tips)
    }

    /// Returns its tip. No ref moves.
    pub fn fetch_branch(&self, repo: &Repo, branch: &str) -> Result<CommitId> {
        let found = self.branches(repo)?.into_iter().find(|(name, _)| name == branch);
        let (_, tip) = found.ok_or_else(|| Error::outside(format!("{} has no branch {branch}", self.name)))?;
        if !repo.has_commit(&tip) {
            self.fetch(repo, &format!("refs/heads/{branch}"), &[])?;
        }
        Ok(tip)
    }

    /// Fetches `head` of a pull request, which may come from a fork, and the branch `base`, as far back as where they
    /// parted. Returns the tip of `base`.
    pub fn fetch_pull(&self, repo: &Repo, number: u64, head: &CommitId, base: &str) -> Result<CommitId> {
        let base_tip = self.fetch_branch(repo, base)?;
        // After a forced push, only its id leads to the commit.
        for source in [&format!("refs/pull/{number}/head"), &**head] {
            if !repo.has_commit(head) {
                self.fetch(repo, source, &[])?;
            }
        }
        let tips = [head.clone(), base_tip.clone()];
        self.deepen_until_they_meet(repo, &format!("refs/heads/{base}"), &tips)?;
        self.deepen_until_they_meet(repo, head, &tips)?;
        Ok(base_tip)
    }

    fn deepen_until_they_meet(&self, repo: &Repo, source: &str, [one, other]: &[CommitId; 2]) -> Result<()> {
        if repo.common_dir.join("shallow").exists() && repo.merge_base(one, other)?.is_none() {
            self.fetch(repo, source, &["--unshallow"])?;
        }
        Ok(())
    }

    fn fetch(&self, repo: &Repo, source: &str, depth: &[&str]) -> Result<()> {
        self.expect_success("the fetch", self.try_fetch(repo, &repo.git, source, depth)?)
    }

    fn try_fetch(&self, repo: &Repo, git: &Git, source: &str, depth: &[&str]) -> Result<Finished> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap="];
        let args = [&fetch, depth, &["--", &self.address, source]].concat();
        self.talk(repo, git, &args)
    }

    /// The branches there that had `commit` when they were last fetched. It may have been purged since.
    pub fn last_seen_with(&self, repo: &Repo, commit: &CommitId) -> Result<Vec<String>> {
        let place = format!("refs/remotes/{}/", self.name);
        let seen = repo.git.text(&["for-each-ref", "--format=%(refname)", "--contains", commit, &place])?;
        Ok(seen.lines().filter_map(|name| name.strip_prefix(&place)).map(Into::into).collect())
    }

    /// The last of the commits up to `commit` that `branch` there had at any fetch or push.
    pub fn fork_point(&self, repo: &Repo, branch: &str, commit: &CommitId) -> Result<Option<CommitId>> {
        let tracking = format!("refs/remotes/{}/{branch}", self.name);
        Ok(repo.git.text_if_any(&["merge-base", "--fork-point", &tracking, commit])?.map(CommitId::new))
    }

    /// Creates `branch` there, or advances it from `parent`. One that someone else has made or moved meanwhile stays.
    pub fn push(&self, repo: &Repo, commit: &CommitId, branch: &str, parent: Option<&CommitId>) -> Result<()> {
        // `pre-push` has run in the sandbox, where LFS could upload nothing.
        if repo.common_dir.join("lfs/objects").is_dir() && repo.setting("filter.lfs.clean").is_some() {
            self.expect_success(
                "the LFS upload",
                self.talk(repo, &repo.git, &["lfs", "push", &self.address, commit])?,
            )?;
        }
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", parent.map_or("", |parent| parent));
        let refspec = format!("{commit}:refs/heads/{branch}");
        let push =
            ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", &lease, "--", &self.address, &refspec];
        let pushed = self.talk(repo, &repo.git, &push)?;
        if parent.is_some() && !pushed.succeeded() && pushed.complaint().contains("(stale info)") {
            return Err(Error::outside(format!("someone else changed {branch} meanwhile, so nothing was pushed"))
                .with_hint("ask again, to start from their commit"));
        }
        let is_about_workflows = pushed.complaint().contains("to create or update workflow");
        self.expect_success("the push", pushed)
            .map_err(|error| if is_about_workflows { error.with_hint(WORKFLOWS_DIFFER) } else { error })
    }

    fn expect_success(&self, what: &str, finished: Finished) -> Result<()> {
        if finished.succeeded() {
            return Ok(());
        }
        let error = Error::outside(format!("{what} to {} failed:\n{}", self.name, complaint(&finished)));
        let hint = "set GITHUB_TOKEN, or set up a credential helper or an SSH agent";
        Err(if lacks_credentials(&finished) { error.with_hint(hint) } else { error })
    }

    fn talk(&self, repo: &Repo, git: &Git, args: &[&str]) -> Result<Finished> {
        let run = |git: &Git| git.process(args).timeout(Duration::from_secs(900)).run(&git.cancel);
        let mut git = git.clone().attended(self.attended);
        if !self.attended {
            let own_ssh = ["GIT_SSH_COMMAND", "GIT_SSH"].iter().any(|name| std::env::var_os(name).is_some());
            if !own_ssh && repo.setting("core.sshcommand").is_none() {
                git = git.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
            }
        }
        // Git ignores the variable by which the API's client is given a private authority.
        let has_own = std::env::var_os("GIT_SSL_CAINFO").is_some()
            || repo.settings().any(|(key, _)| key.starts_with("http.") && key.ends_with(".sslcainfo"));
        if !has_own && let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) {
            git = git.env("GIT_SSL_CAINFO", file);
        }
        if let Some(with_token) = self.with_token(&git) {
            let tried = run(&with_token)?;
            if tried.succeeded() || !lacks_credentials(&tried) {
                return Ok(tried);
            }
        }
        run(&git)
    }

    /// The token travels in the environment, so that it is in no command line and no file.
    fn with_token(&self, git: &Git) -> Option<Git> {
        let ours = web_origin(&self.url)?;
        let header =
            format!("Authorization: Basic {}", STANDARD.encode(format!("x-access-token:{}", self.token.as_ref()?)));
        let mut count: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        let mut git = git.clone().env("GIT_TERMINAL_PROMPT", "0");
        for url in [&self.url, &self.push_url].into_iter().filter(|url| web_origin(url).as_ref() == Some(&ours)) {
            // The empty value drops a header that actions/checkout left: a second one would be refused.
            for value in ["", &header] {
                git = git.env(format!("GIT_CONFIG_KEY_{count}"), format!("http.{url}.extraheader"));
                git = git.env(format!("GIT_CONFIG_VALUE_{count}"), value);
                count += 1;
            }
        }
        Some(git.env("GIT_CONFIG_COUNT", count.to_string()))
    }
}

fn lacks_credentials(finished: &Finished) -> bool {
    let said = finished.complaint();
    let refusals = [
        "could not read Username",
        "could not read Password",
        "Authentication failed",
        "error: 401",
        "error: 403",
        "not found",
        "(publickey",
    ];
    refusals.iter().any(|refusal| said.contains(refusal))
}

/// Without git's remark on the stand-in that keeps it from prompting.
fn complaint(finished: &Finished) -> String {
    finished.complaint().replace("error: unable to read askpass response from 'false'\n", "")
}

fn names_a_host(url: &&str) -> bool {
    url.contains("://") || url.contains('@')
}

fn web_origin(url: &str) -> Option<url::Origin> {
    url::Url::parse(url).ok().filter(|url| url.scheme().starts_with("http")).map(|url| url.origin())
}

/// `url` with another owner and name at its end.
fn beside(url: &str, full_name: &str) -> String {
    let owner = url.trim_end_matches('/').rsplit_once('/').map_or(url, |(owner, _)| owner);
    format!("{}{full_name}.git", owner.trim_end_matches(|c| c != '/' && c != ':'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_fork_is_reached_as_its_parent_is() {
        for start in ["https://me@git.example:8443/under/", "ssh://git@git.example/", "git@work:", "work:"] {
            for end in ["acme/shop", "acme/shop.git/"] {
                assert_eq!(super::beside(&format!("{start}{end}"), "asha/mine"), format!("{start}asha/mine.git"));
            }
        }
    }
}
