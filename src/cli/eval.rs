//! `agent eval` and its subcommands.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::eval_args::{Action, EvalArgs, SuiteArgs};
use super::eval_report::{self as report, Bar};
use super::output::Output;
use super::{mine, signals, surroundings};
use crate::eval::{self, Clones, Grading, Results, Runner, Task};
use crate::types::{Cancel, Error, ErrorKind, Options, Result, Status};

pub(super) fn run(arguments: EvalArgs, dir: &Path, output: Output) -> Result<u8> {
    let EvalArgs { action, suite, options } = arguments;
    let cancel = Cancel::default();
    signals::forward_to(&cancel)?;
    if action.is_some() && (options != Options::default() || suite != SuiteArgs::default()) {
        return Err(Error::usage(
            "what comes before the subcommand would have no effect",
            "put its own flags after it",
        ));
    }
    match action {
        None if suite.validate => validate(&suite, &options, dir, &cancel, output),
        None => measure(&suite, options, dir, &cancel, output),
        Some(Action::Mine(arguments)) => mine::run(arguments, dir, &cancel, output),
        Some(Action::Merge { files, out, predictions, grades }) => {
            merge(&files, &grades, out.as_deref(), predictions.as_deref(), output)
        }
        Some(Action::Compare { a, b }) => {
            let comparison = eval::compare(&Results::read(&a)?, &Results::read(&b)?)?;
            output.result(&comparison, |paint| report::comparison(&comparison, paint)).map(|()| 0)
        }
    }
}

/// The tasks that are asked for, over all shards.
fn planned(arguments: &SuiteArgs, options: &Options) -> Result<Vec<Task>> {
    let suite = arguments.suite.as_deref().unwrap_or(Path::new("evals"));
    let refuse = |cause: &str, hint: &str| Err(Error::usage(cause, hint));
    let tasks = if suite.is_file() || suite.extension().is_some_and(|kind| kind == "json" || kind == "jsonl") {
        if arguments.validate {
            return refuse("SWE-bench instances are not graded here", "validate them with the SWE-bench harness");
        }
        if arguments.predictions.is_none() && arguments.out.is_none() {
            return refuse("the patches for SWE-bench would be lost", "name a file for them with --predictions");
        }
        if let Some(folder) = arguments.repos.as_ref().filter(|folder| !folder.is_dir()) {
            return refuse(&format!("there is no folder {}", folder.display()), "give --repos a folder of clones");
        }
        let host = arguments.clone_from.as_deref().map_or(Clones::Images, Clones::Host);
        eval::load_instances(suite, &arguments.repos.as_deref().map_or(host, Clones::Folder))?
    } else {
        if arguments.predictions.is_some() || arguments.repos.is_some() || arguments.clone_from.is_some() {
            return refuse(
                "--predictions, --repos and --clone-from are for SWE-bench",
                "name a file of instances as SUITE",
            );
        }
        if options.checks.test.is_some() {
            return refuse("each task has its own test command", "leave out --test, or change task.toml");
        }
        eval::load(suite)?
    };
    eval::select(tasks, &arguments.only)
}

fn measure(arguments: &SuiteArgs, options: Options, dir: &Path, cancel: &Cancel, output: Output) -> Result<u8> {
    let planned = planned(arguments, &options)?;
    let (repo, settings) = surroundings(dir)?;
    let checkout = repo.map(|repo| repo.root);
    let out = arguments.out.as_deref();
    let predictions = arguments.predictions.as_deref();
    let bar = Arc::new(Bar::default());
    let runner = Runner::new(settings.env, options, checkout, bar.clone())?;
    let mut results = runner.begin(&planned, out, cancel)?;
    // A file that cannot be written is found before a token is spent.
    results.save(out, predictions)?;
    let tasks = Runner::remaining(&results, arguments.share_of(planned));
    bar.start(tasks.len(), results.tasks.iter().filter(|record| !record.is_outage()).count());
    let ending = runner.run(&tasks, arguments.jobs(), &mut results, cancel, |results, record| {
        bar.advance(Some(report::record(record)));
        results.save(out, predictions)
    });
    bar.finish();
    let code = match ending {
        Err(error) if error.kind() == ErrorKind::Interrupted => Status::Interrupted.exit_code(),
        Err(error) => return Err(error),
        Ok(()) if results.totals().errors > 0 => Status::Error.exit_code(),
        Ok(()) => 0,
    };
    let next = match out {
        _ if code == 0 => None,
        Some(_) => Some("The same command goes on with what is left."),
        None => Some("With --out FILE, the same command would go on with what is left."),
    };
    output.result(&results.to_json(), |paint| report::results(&results, next, paint)).map(|()| code)
}

fn validate(arguments: &SuiteArgs, options: &Options, dir: &Path, cancel: &Cancel, output: Output) -> Result<u8> {
    let tasks = arguments.share_of(planned(arguments, options)?);
    let env = &surroundings(dir)?.1.env;
    let bar = Bar::default();
    let mut all = Vec::new();
    bar.start(tasks.len(), 0);
    let work = |task: &Task, cancel: &Cancel| Grading { env, options, cancel }.validate(task);
    eval::in_parallel(&tasks, arguments.jobs(), cancel, work, |validation| {
        bar.advance(Some(report::validation(&validation)));
        all.push(validation);
        Ok(())
    })?;
    bar.finish();
    all.sort_by(|a, b| a.id.cmp(&b.id));
    let valid = all.iter().filter(|one| one.flaw.is_none()).count();
    output
        .result(&json!({"total": all.len(), "valid": valid, "tasks": all}), |paint| report::validations(&all, paint))?;
    Ok(u8::from(valid < all.len()))
}

fn merge(
    files: &[PathBuf],
    grades: &[PathBuf],
    out: Option<&Path>,
    predictions: Option<&Path>,
    output: Output,
) -> Result<u8> {
    let (first, rest) =
        files.split_first().ok_or_else(|| Error::usage("no results are named", "name each shard's file"))?;
    let mut results = Results::read(first)?;
    rest.iter().try_for_each(|file| results.merge(Results::read(file)?, file))?;
    grades.iter().try_for_each(|file| eval::take_grades(&mut results, file))?;
    results.save(out, predictions)?;
    output.result(&results.to_json(), |paint| report::results(&results, None, paint))?;
    let totals = results.totals();
    let is_whole = totals.errors == 0 && totals.grader_errors == 0 && totals.missing.is_empty();
    Ok(if is_whole { 0 } else { Status::Error.exit_code() })
}
