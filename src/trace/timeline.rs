//! Each record with what only its neighbours can tell: when it began, what it answers and what it changed.

use std::collections::HashSet;
use std::time::Duration;

use chrono::{DateTime, Utc};

use crate::journal::{Entry, Record, State, standing};
use crate::types::{Result, ToolCall, TreeId, Usage};

pub(super) struct Moment<'a> {
    /// Its place in the journal, which never changes.
    pub index: usize,
    pub record: &'a Record,
    pub began: DateTime<Utc>,
    pub ended: DateTime<Utc>,
    /// As `began`, but a `delegate` call begins before the delegate's own steps.
    pub opened: DateTime<Utc>,
    /// The number of the latest reply.
    pub step: u32,
    /// The model of the latest reply.
    pub model: &'a str,
    /// The call that a result answers.
    pub call: Option<&'a ToolCall>,
    /// The trees before and after, if they differ.
    pub change: Option<(TreeId, TreeId)>,
    /// Whether `record` is one of the cross-check's own.
    pub is_cross_check: bool,
    /// Whether a rewind has dropped it.
    pub is_dropped: bool,
    /// Whether the run was at rest before it.
    pub follows_pause: bool,
}

impl Moment<'_> {
    pub fn took(&self) -> Duration {
        (self.ended - self.began).to_std().unwrap_or_default()
    }

    pub fn is_aside(&self) -> bool {
        matches!(self.record, Record::Aside(_) | Record::AsideResult { .. })
    }
}

pub(super) fn spent(moments: &[Moment<'_>]) -> Usage {
    let mut total = Usage::default();
    moments.iter().filter_map(|moment| moment.record.usage()).for_each(|usage| total.add(usage));
    total
}

pub(super) fn moments(entries: &[Entry]) -> Result<Vec<Moment<'_>>> {
    let kept: HashSet<_> = standing(entries).into_iter().map(std::ptr::from_ref).collect();
    let mut step = 0;
    let mut model = "";
    let mut calls = &[][..];
    let mut tree = TreeId::default();
    let mut aside_calls = &[][..];
    let mut moments: Vec<Moment<'_>> = Vec::new();
    for (index, Entry { at, record, .. }) in entries.iter().enumerate() {
        let is_dropped = !kept.contains(&std::ptr::from_ref(record));
        let is_cross_check = matches!(record, Record::CrossCheck { .. });
        let record = record.without_nesting();
        let mut call = None;
        let mut after = None;
        match record {
            Record::Reply(reply) => {
                (step, model, calls) = (step + u32::from(!is_cross_check), &reply.model, &reply.calls)
            }
            Record::ToolResult { call_id, tree, .. } => {
                call = calls.iter().find(|call| call.id == *call_id);
                after = Some(tree);
            }
            Record::Aside(reply) => (model, aside_calls) = (&reply.model, &reply.calls),
            Record::AsideResult { call_id, .. } => call = aside_calls.iter().find(|call| call.id == *call_id),
            Record::Accepted { tree }
            | Record::Undone { tree, .. }
            | Record::UserRan { tree, .. }
            | Record::HandEdited { tree, .. } => after = Some(tree),
            Record::Started(_) | Record::Rewound { .. } | Record::GaveUp { .. } | Record::Chose { .. } => {
                let state = State::of(&entries[..=index])?;
                step = state.spent.steps;
                tree = state.candidate.tree;
            }
            _ => {}
        }
        let change = after
            .filter(|after| **after != tree && !is_cross_check)
            .map(|after| (std::mem::replace(&mut tree, after.clone()), after.clone()));
        let busy = moments.last().filter(|last| !is_pause(last.record, record));
        // The clock may have been set back.
        let began = busy.map_or(*at, |last| last.ended.min(*at));
        moments.push(Moment {
            index,
            record,
            began,
            opened: busy.filter(|last| last.is_aside()).map_or(began, |last| last.opened),
            ended: *at,
            step,
            model,
            call,
            change,
            is_cross_check,
            is_dropped,
            follows_pause: busy.is_none(),
        });
    }
    Ok(moments)
}

/// Whether the time between two records was a person's, and not the run's.
fn is_pause(earlier: &Record, later: &Record) -> bool {
    match (earlier, later) {
        (Record::Finished(_), _) => true,
        (Record::Rewound { .. }, Record::Resumed { .. }) => false,
        (_, Record::Answered(_)) => false,
        (_, later) => later.is_a_persons(),
    }
}
