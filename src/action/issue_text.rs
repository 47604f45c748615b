//! Which text of an issue counts. Its author can edit it with no access to the repository, so a later `/agent` goes on
//! with the text that a maintainer asked to have done. Only the label has it read again.

use super::event::Issue;
use crate::github::{GitHub, Pull};
use crate::publish::carryover;
use crate::types::{Carryover, IssueSnapshot, Result, digest};

/// `None` if it has been edited, and the earlier text was too long to keep.
pub(super) fn for_a_command(issue: &Issue, pull: Option<&Pull>, mark: &str, github: &GitHub) -> Result<Option<String>> {
    let now = issue.text.as_seen();
    let mut earlier = None;
    for comment in github.own_comments(issue.number, mark)? {
        let kept = carryover::find(comment.body.as_deref().unwrap_or_default(), issue.number)?;
        earlier = kept.and_then(|kept| kept.issue).or(earlier);
    }
    if let (None, Some(pull)) = (&earlier, pull) {
        earlier = carryover::read(pull)?.issue;
    }
    let Some(earlier) = earlier.filter(|earlier| earlier.digest != digest(&now)) else { return Ok(Some(now)) };
    let is_a_maintainers = issue.user.as_ref().map_or(Ok(false), |author| github.may_write(&author.login))?;
    Ok(if is_a_maintainers { Some(now) } else { earlier.text })
}

/// The hidden line by which a comment keeps it.
pub(super) fn line(issue: IssueSnapshot) -> Result<String> {
    carryover::line(Carryover { issue: Some(issue), ..Carryover::default() })
}
