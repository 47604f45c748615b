//! Two results, paired task by task.

use std::collections::BTreeSet;

use serde::Serialize;

use super::statistics::sign_test;
use super::{Record, Results};
use crate::types::{Error, Result};

const LEVEL: f64 = 0.05;

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    pub differences: Vec<String>,
    pub pairs: usize,
    /// Tasks that one side lacks, could not run, or had in another form.
    pub unpaired: Vec<String>,
    pub passed_a: usize,
    pub passed_b: usize,
    pub only_a: Vec<String>,
    pub only_b: Vec<String>,
    pub p: f64,
    pub significant: bool,
    pub replayed: bool,
    pub steps: Option<Shift>,
    pub tokens: Option<Shift>,
    pub cost_usd: Option<Shift>,
    pub seconds: Option<Shift>,
}

/// The means of one figure, and the sign test on which side had less of it in each pair.
#[derive(Debug, Serialize)]
pub(crate) struct Shift {
    pub a: f64,
    pub b: f64,
    pub p: f64,
    pub significant: bool,
}

pub(crate) fn compare(a: &Results, b: &Results) -> Result<Comparison> {
    let is_pair = |(a, b): &(&Record, &Record)| a.digest == b.digest && a.verdict().and(b.verdict()).is_some();
    let pairs: Vec<_> = a.tasks.iter().filter_map(|one| Some((one, b.get(&one.id)?))).filter(is_pair).collect();
    if pairs.is_empty() {
        return Err(Error::usage("the two results have no graded task in common", "run both on the same suite"));
    }
    let with = |verdicts: (bool, bool)| -> Vec<String> {
        let found = pairs.iter().filter(|(a, b)| a.passed.zip(b.passed) == Some(verdicts));
        found.map(|(a, _)| a.id.clone()).collect()
    };
    let both = with((true, true)).len();
    let only_a = with((true, false));
    let only_b = with((false, true));
    let ids: BTreeSet<_> = a.tasks.iter().chain(&b.tasks).map(|record| &record.id).collect();
    let p = sign_test(only_a.len(), only_b.len());
    Ok(Comparison {
        differences: a.differences(b),
        pairs: pairs.len(),
        unpaired: ids.into_iter().filter(|id| pairs.iter().all(|(a, _)| a.id != **id)).cloned().collect(),
        passed_a: both + only_a.len(),
        passed_b: both + only_b.len(),
        only_a,
        only_b,
        p,
        significant: p < LEVEL,
        replayed: a.is_replayed() || b.is_replayed(),
        steps: shift(&pairs, |record| Some(record.steps.into())),
        tokens: shift(&pairs, |record| Some(record.usage.input_tokens as f64 + record.usage.output_tokens as f64)),
        cost_usd: shift(&pairs, |record| record.usage.cost_usd),
        seconds: shift(&pairs, |record| Some(record.seconds)),
    })
}

/// `None` if the figure is unknown for any run.
fn shift(pairs: &[(&Record, &Record)], figure: fn(&Record) -> Option<f64>) -> Option<Shift> {
    let figures: Vec<_> = pairs.iter().map(|(a, b)| figure(a).zip(figure(b))).collect::<Option<_>>()?;
    let (a, b) = figures.iter().fold((0.0, 0.0), |sums, (a, b)| (sums.0 + a, sums.1 + b));
    let p = sign_test(figures.iter().filter(|(a, b)| a < b).count(), figures.iter().filter(|(a, b)| a > b).count());
    Some(Shift { a: a / pairs.len() as f64, b: b / pairs.len() as f64, p, significant: p < LEVEL })
}
