//! New trees and commits, made with no checkout.

use std::path::Path;

use super::program::{Git, line, output_of};
use super::{Entry, Store};
use crate::types::{CommitId, Context, Mail, Result, TreeId};

const BOT: [(&str, &str); 2] = [("name", "agent"), ("email", "agent@users.noreply.github.com")];

impl Store {
    /// The tree that `change` makes of `tree` through a throwaway index, unless it fails.
    pub(super) fn derive(&self, tree: &TreeId, change: impl FnOnce(&Git) -> Result<()>) -> Result<TreeId> {
        self.with_index(|git, _| git.bytes(&["read-tree", tree]).and_then(|_| change(git)))
    }

    /// The tree of a throwaway index, which `fill` gets the path of.
    pub(super) fn with_index(&self, fill: impl FnOnce(&Git, &Path) -> Result<()>) -> Result<TreeId> {
        let folder = tempfile::tempdir_in(&self.objects).context("create a temporary index")?;
        let index = folder.path().join("index");
        let git = self.git.clone().env("GIT_INDEX_FILE", &index).env("GIT_WORK_TREE", &self.repo.root);
        fill(&git, &index)?;
        git.text(&["write-tree"]).map(TreeId::new)
    }

    /// `tree` with these paths set or removed.
    pub fn with_entries(&self, tree: &TreeId, edits: &[(String, Option<Entry>)]) -> Result<TreeId> {
        if edits.is_empty() {
            return Ok(tree.clone());
        }
        if edits.iter().all(|(path, _)| path.split('/').all(is_surely_valid)) {
            return self.edit_tree(tree, edits);
        }
        let edits = edits.iter().map(|(path, entry)| (path.as_str(), entry.as_ref()));
        self.derive(tree, |git| git.update_index(edits, tree.len()))
    }

    /// The id of the folder `name` in `tree`.
    pub fn folder(&self, tree: &TreeId, name: &str) -> Result<Option<String>> {
        self.git.text_if_any(&["rev-parse", "--verify", "--quiet", &format!("{tree}:{name}/")])
    }

    /// Stores exactly these bytes, through no filter.
    pub fn write_blob(&self, bytes: &[u8]) -> Result<String> {
        self.git.feed(&["hash-object", "-w", "--no-filters", "--stdin"], bytes).map(|id| line(&id))
    }

    /// Makes a commit of exactly `tree`, signed as git would sign it, and hands its objects to the user's repository.
    pub fn commit(
        &self,
        tree: &TreeId,
        parents: &[&CommitId],
        message: &str,
        author: Option<&Mail>,
        attended: bool,
    ) -> Result<CommitId> {
        let sign = if self.repo.is_on("commit.gpgsign") { "-S" } else { "--no-gpg-sign" };
        let args = commit_tree(sign, tree, parents);
        let mut git = self.as_committer().attended(attended);
        if let Some(Mail { author, email, date, .. }) = author {
            git = git.env("GIT_AUTHOR_NAME", author).env("GIT_AUTHOR_EMAIL", email).env("GIT_AUTHOR_DATE", date);
        }
        let made = git.process(&args).input(message).run(&self.git.cancel)?;
        let commit = line(&output_of(&args, made).map_err(|error| match sign {
            "-S" => error.with_hint("commit.gpgSign is on: make the signing key usable, as by adding it to an agent"),
            _ => error,
        })?);
        let had: String = parents.iter().map(|parent| format!("^{parent}\n")).collect();
        let pack = self.git.feed(&["pack-objects", "--revs", "--stdout", "--quiet"], format!("{commit}\n{had}"))?;
        self.repo.git.feed(&["unpack-objects", "-q"], pack)?;
        Ok(CommitId::new(commit))
    }

    /// A commit that only serves a merge or a test run. The user's repository never gets it.
    pub fn trial_commit(&self, tree: &TreeId, parents: &[&CommitId]) -> Result<CommitId> {
        // A check may lint the message.
        let made = self.as_committer().feed(&commit_tree("--no-gpg-sign", tree, parents), "chore: try this tree\n")?;
        Ok(CommitId::new(line(&made)))
    }

    /// As `NAME <ADDRESS>`.
    pub fn committer(&self) -> Result<String> {
        let identity = self.as_committer().text(&["var", "GIT_COMMITTER_IDENT"])?;
        Ok(identity.split_inclusive('>').next().unwrap_or_default().into())
    }

    /// `message` as `git commit -m` tidies it.
    pub fn tidy_message(&self, message: &[u8]) -> Result<String> {
        let strips_comments = self.repo.setting("commit.cleanup") == Some("strip");
        let args: &[&str] = if strips_comments { &["stripspace", "--strip-comments"] } else { &["stripspace"] };
        Ok(String::from_utf8_lossy(&self.git.feed(args, message)?).into_owned())
    }

    fn as_committer(&self) -> Git {
        let unset = |part: &str| {
            self.repo.setting(&format!("user.{part}")).is_none_or(str::is_empty)
                && (part != "email" || std::env::var_os("EMAIL").is_none())
        };
        // `user.*` is git's last resort, so the environment and `author.*` still win over the bot.
        let bot = BOT.iter().filter(|(part, _)| unset(part)).map(|(part, value)| format!("user.{part}={value}"));
        self.git.clone().config(bot)
    }
}

/// Whether git takes this name on any system. Of the others, only an index can tell.
fn is_surely_valid(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.is_ascii()
        && !["", ".", ".."].contains(&name.as_str())
        && (!name.contains("git") || [".github", ".gitignore"].contains(&name.as_str()))
}

fn commit_tree<'a>(sign: &'a str, tree: &'a TreeId, parents: &[&'a CommitId]) -> Vec<&'a str> {
    let parents = parents.iter().flat_map(|parent| ["-p", &***parent]);
    ["commit-tree", sign].into_iter().chain(parents).chain([&**tree]).collect()
}
