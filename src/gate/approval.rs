//! Who says yes: the policy hooks first, then whoever is there.

use super::Stop;
use super::hook_checkout::HookCheckout;
use crate::types::{Approval, Approver, Cancel, Decision, Event, Observer, Result, TreeId};
use crate::workspace::Workspace;

pub(crate) struct Approvals<'a> {
    pub approver: Option<&'a mut Box<dyn Approver>>,
    /// `--yes`, or a "yes to all".
    pub all: bool,
    /// What `agent resume` decided. It holds only for the very thing that waited.
    pub decided: Option<(Approval, Decision)>,
    hooks: Option<(Vec<String>, HookCheckout)>,
    observer: &'a dyn Observer,
    cancel: &'a Cancel,
}

impl<'a> Approvals<'a> {
    pub fn new(workspace: &Workspace, observer: &'a dyn Observer, cancel: &'a Cancel) -> Result<Self> {
        let mut approvals = Self { all: false, ..Self::of_all(observer, cancel) };
        approvals.open_hooks(workspace)?;
        Ok(approvals)
    }

    pub fn open_hooks(&mut self, workspace: &Workspace) -> Result<()> {
        let commands: Vec<String> = workspace.rules.approval_hooks().cloned().collect();
        if !commands.is_empty() {
            let base = HookCheckout::new(workspace, self.cancel)?;
            commands.iter().try_for_each(|command| base.require_script("approval.hook", command))?;
            self.hooks = Some((commands, base));
        }
        Ok(())
    }

    /// Says yes to everything, and runs no hook.
    pub fn of_all(observer: &'a dyn Observer, cancel: &'a Cancel) -> Self {
        Self { approver: None, all: true, decided: None, hooks: None, observer, cancel }
    }

    /// Gives the diff that the user wants in its place, if there is one.
    pub(super) fn of_diff(&mut self, diff: &str, tree: Option<&TreeId>) -> Result<Option<String>, Stop> {
        self.show_and_run_hooks(diff)?;
        self.ask(Approval::Diff(diff.into()), tree, self.hooks.is_some())
    }

    /// [`Self::of_diff`] once more, since the user's own diff was turned down for that reason.
    pub(super) fn again(&mut self, why: &str, diff: &str, tree: Option<&TreeId>) -> Result<Option<String>, Stop> {
        self.observer
            .see(Event::Warning(&format!("Your edit of the diff was not taken, and is kept for another try. {why}")));
        self.ask(Approval::Diff(diff.into()), tree, false)
    }

    pub(super) fn show_and_run_hooks(&self, diff: &str) -> Result<(), Stop> {
        self.observer.see(Event::Diff(diff));
        self.by_hooks(diff)
    }

    pub(super) fn by_hooks(&self, diff: &str) -> Result<(), Stop> {
        let Some((commands, checkout)) = &self.hooks else { return Ok(()) };
        for command in commands {
            let judged = checkout.run(command, diff)?;
            if !judged.succeeded() {
                let said = judged.excerpt(4000);
                return Err(Stop::Rejected(format!(
                    "The policy hook rejected this change ({}).\n{said}",
                    judged.ending()
                )));
            }
        }
        Ok(())
    }

    pub(super) fn of_command(&mut self, line: &str) -> Result<(), Stop> {
        match self.ask(Approval::Command(line.into()), None, false)? {
            Some(_) => Err(Stop::rejected_by_user()),
            None => Ok(()),
        }
    }

    fn ask(&mut self, approval: Approval, tree: Option<&TreeId>, hook_approves: bool) -> Result<Option<String>, Stop> {
        let decision = match (self.decided.take_if(|(waited, _)| waited.is_same_as(&approval)), &mut self.approver) {
            (Some((_, decision)), _) => decision,
            _ if self.all => Decision::Approve,
            (None, Some(approver)) => approver.decide(&approval),
            (None, None) if hook_approves => Decision::Approve,
            (None, None) => Decision::Wait,
        };
        self.cancel.check()?;
        self.all |= decision == Decision::ApproveAll;
        match decision {
            Decision::Approve | Decision::ApproveAll => Ok(None),
            Decision::Amend(diff) => Ok(Some(diff)),
            Decision::Reject(why) if why.trim().is_empty() => Err(Stop::rejected_by_user()),
            Decision::Reject(why) => Err(Stop::Rejected(format!("The user rejected this: {why}"))),
            Decision::Wait => Err(Stop::Wait { approval, tree: tree.cloned() }),
        }
    }
}
