//! The reviews of a pull request, and their inline comments.

use serde::Deserialize;

use super::client::GitHub;
use super::comments::Comment;
use super::visible;
use crate::types::text::{clip, fenced};
use crate::types::{ErrorKind, Result};

#[derive(Deserialize)]
pub(super) struct InlineComment {
    #[serde(flatten)]
    pub comment: Comment,
    pull_request_review_id: Option<u64>,
    path: String,
    start_line: Option<u64>,
    line: Option<u64>,
    original_line: Option<u64>,
    #[serde(default)]
    diff_hunk: String,
}

impl InlineComment {
    /// With the code that it is about.
    pub(super) fn place(&self) -> String {
        let lines = self.start_line.into_iter().chain(self.line.or(self.original_line));
        let lines: Vec<_> = lines.map(|number| number.to_string()).collect();
        let place = [visible::characters(&self.path), lines.join("-")].join(":");
        let code: Vec<_> = self.diff_hunk.lines().collect();
        let code = code[code.len().saturating_sub(4)..].join("\n");
        format!("{}\n{}", place.trim_end_matches(':'), fenced("diff", &clip(&code, 1000)))
    }
}

impl GitHub {
    /// A review's own words, without its inline comments.
    pub fn review(&self, number: u64, review: u64) -> Result<String> {
        let answer = self.get(&format!("/pulls/{number}/reviews/{review}"))?;
        Ok(answer.parse::<Comment>("read the review")?.words())
    }

    /// The inline comments of one review, each with its place and the code that it is about.
    pub fn inline_comments(&self, number: u64, review: u64) -> Result<Vec<String>> {
        let all = self.inline_comments_with(number, &[review])?;
        let own = all.iter().filter(|inline| inline.pull_request_review_id == Some(review));
        Ok(own.map(|inline| format!("{}\n{}", inline.place(), inline.comment.words())).collect())
    }

    /// At least those of `reviews`.
    pub(super) fn inline_comments_with(&self, number: u64, reviews: &[u64]) -> Result<Vec<InlineComment>> {
        let read = |route: &str| self.pages(&format!("/pulls/{number}{route}"), "read the review's comments");
        match read("/comments") {
            // Gitea has only these lists, in which GitHub gives no lines.
            Err(error) if error.kind() == ErrorKind::Usage => {
                let lists = reviews.iter().map(|review| read(&format!("/reviews/{review}/comments")));
                Ok(lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            all => all,
        }
    }
}
