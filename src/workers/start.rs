//! One start of a worker: from the prompt to its reply, and the files that it leaves.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::command::{Kind, TIMEOUT_VARIABLE, WorkerCommand};
use super::environment;
use super::presets::Invocation;
use crate::git::{Snapshot, Worktree, remove};
use crate::process::{Finished, Shell};
use crate::types::secrets::redact;
use crate::types::text::{clip, shell_word, strip_ansi};
use crate::types::{Cancel, Context, Effort, Error, Event, Observer, Result, TreeId};
use crate::workspace::PrivateCheckout;

/// On both streams together. Codex CLI prints all that it does.
const MOST_OUTPUT: usize = 32 << 20;
const OUTPUT_KEPT: usize = 1 << 20;
const REPLY_BYTES: usize = 20_000;
const QUOTED_BYTES: usize = 1500;

pub(crate) struct WorkerInput<'a> {
    pub prompt: &'a str,
    pub effort: Option<&'a Effort>,
    /// It holds `tree`.
    pub checkout: &'a PrivateCheckout,
    pub tree: &'a TreeId,
    /// Those beside the checkout that the prompt names.
    pub folders: &'a [PathBuf],
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

pub(crate) struct Ended {
    pub reply: Result<String>,
    pub left: Left,
}

/// Its files, however it ended.
pub(crate) enum Left {
    Whole(TreeId),
    /// Git cannot store them all. `part` has the small ones, in the folders that there were before.
    Unfit {
        why: String,
        part: TreeId,
    },
}

impl WorkerCommand {
    /// Whatever it has started is gone when this returns.
    pub fn start(&self, input: &WorkerInput<'_>) -> Result<Ended> {
        let mut env = environment::for_worker(&self.github_tokens);
        env.extend(input.effort.map(|level| ("AGENT_EFFORT".into(), level.as_str().into())));
        let mut own_folder = None;
        let line = match &self.kind {
            Kind::Line(line) => line.clone(),
            Kind::Preset { preset, program, model } => {
                let Invocation { arguments, variables, settings } =
                    preset.invocation(model.as_deref(), input.effort, input.folders);
                env.extend(variables.iter().map(|(name, value)| (name.to_string(), value.into())));
                if let Some((name, settings)) = settings {
                    let folder = input.checkout.worktree.dir.join(name);
                    let written = remove(&folder).and_then(|()| fs::create_dir(&folder));
                    written
                        .and_then(|()| fs::write(folder.join("settings.json"), settings.to_string()))
                        .context(format!("write {name}"))?;
                    own_folder = Some(name);
                }
                let words = [program.to_string_lossy().into_owned()].into_iter().chain(arguments);
                words.map(|word| shell_word(&word)).collect::<Vec<_>>().join(" ")
            }
        };
        let reply = self.run(&Shell::outside(&input.checkout.worktree.dir, env), &line, input);
        let left = self.left(input, own_folder)?;
        Ok(Ended { reply, left })
    }

    fn run(&self, shell: &Shell, line: &str, input: &WorkerInput<'_>) -> Result<String> {
        let stop = input.cancel.child();
        let printed = Cell::new(0);
        let watch = |bytes: &[u8]| {
            printed.set(printed.get() + bytes.len());
            if printed.get() > MOST_OUTPUT {
                stop.cancel();
            } else {
                input.observer.see(Event::Output(bytes));
            }
        };
        let process = shell.command(line).keeping(OUTPUT_KEPT).input(input.prompt).timeout(self.timeout);
        let finished = process.on_output(&watch).run(&stop);
        input.cancel.check()?;
        if printed.get() > MOST_OUTPUT {
            let cause = format!("{} printed more than {} MiB, and was ended", self.name, MOST_OUTPUT >> 20);
            return Err(Error::outside(cause).with_hint("have it print only its last reply; its work is kept"));
        }
        let finished = finished?;
        if !finished.succeeded() {
            return Err(self.failure(&finished));
        }
        let output = finished.text();
        let reply = if let Kind::Preset { preset, .. } = &self.kind { preset.reply_in(&output) } else { None };
        Ok(clip(redact(&reply.unwrap_or(output)).trim(), REPLY_BYTES).into())
    }

    /// Some say what is wrong on standard output.
    fn failure(&self, finished: &Finished) -> Error {
        let mut cause = format!("{} failed ({})", self.name, finished.ending());
        for stream in [&finished.stderr, &finished.stdout] {
            let text = redact(&strip_ansi(&String::from_utf8_lossy(stream))).into_owned();
            if !text.trim().is_empty() {
                cause += &format!("\n{}", clip(text.trim(), QUOTED_BYTES));
            }
        }
        let advice = match &self.kind {
            _ if finished.ran_out_of_time() => format!("if it is only slow, set {TIMEOUT_VARIABLE} to more seconds"),
            Kind::Preset { preset, .. } => format!("if it is not logged in, {}", preset.how_to_log_in()),
            Kind::Line(_) => "check that it is logged in, and that it works with its task on standard input".into(),
        };
        Error::outside(cause).with_hint(format!("{advice}; its work is kept"))
    }

    /// Nothing is read from the checkout's `.git`.
    fn left(&self, input: &WorkerInput<'_>, own_folder: Option<&str>) -> Result<Left> {
        let before = input.tree;
        // The work is kept after an interrupt too.
        let worktree = input.checkout.worktree.past_interrupts();
        if let Some(name) = own_folder {
            remove(&worktree.dir.join(name)).context(format!("remove {name}"))?;
            worktree.restore_path(name)?;
        }
        let tree = match worktree.snapshot_absorbing(&mut Vec::new())? {
            Snapshot::Tree(tree) => tree,
            Snapshot::Unchanged => return Ok(Left::Whole(before.clone())),
            Snapshot::Unfit(why) => {
                return Ok(Left::Unfit { why, part: storable_part(&worktree).unwrap_or_else(|_| before.clone()) });
            }
        };
        let Kind::Preset { preset, .. } = &self.kind else { return Ok(Left::Whole(tree)) };
        for path in worktree.added_since(before)? {
            let file = worktree.dir.join(&path);
            if file.symlink_metadata().is_ok_and(|found| preset.is_placeholder(&path, &found)) {
                remove(&file).context(format!("remove {path}"))?;
            }
        }
        worktree.snapshot()?;
        worktree.tree().map(Left::Whole)
    }
}

fn storable_part(worktree: &Worktree) -> Result<TreeId> {
    let tracked = worktree.files()?;
    let folders: HashSet<_> = tracked.paths.iter().map(|path| Path::new(path).parent()).collect();
    let is_small = |path: &str| worktree.dir.join(path).metadata().is_ok_and(|found| found.len() < 1 << 20);
    let modified = worktree.touched()?.into_iter().filter(|file| file.is_modified).map(|file| file.path);
    let mut paths: Vec<_> = modified.chain(worktree.new_files()?).collect();
    paths.retain(|path| folders.contains(&Path::new(path).parent()) && is_small(path));
    paths.truncate(1000);
    worktree.tree_with(&paths)
}
