//! What an evaluation found, as it is stored, resumed and merged.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::statistics::wilson;
use crate::files::{read_within, write_private};
use crate::journal::StoredOptions;
use crate::types::text::{from_saved, list};
use crate::types::{Context, Error, Options, Restrictions, Result, Status, Usage, limits};

const VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Results {
    version: u64,
    /// The model, the agent's version and every flag that is not at its default.
    pub arm: Map<String, Value>,
    /// The ids that were asked for, over all shards.
    pub planned: BTreeSet<String>,
    pub tasks: Vec<Record>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: String,
    pub digest: String,
    /// `None` where grading is left to another harness.
    pub passed: Option<bool>,
    pub status: Status,
    pub steps: u32,
    pub usage: Usage,
    pub seconds: f64,
    pub run: Option<String>,
    /// Why it did not pass.
    pub why: Option<String>,
    /// Kept only for another harness to grade.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    /// That harness gave no verdict. It counts as a failure, as it does there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grader_failed: bool,
    /// What its earlier runs had spent when an outage stopped them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_usage: Option<Usage>,
}

/// Figures that follow from the records. They are written for readers, and never read back.
#[derive(Debug, Serialize)]
pub(crate) struct Totals {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub missing: Vec<String>,
    pub rate: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// Of all planned tasks, with errors as failures. Only a live model has one, and only once all are graded.
    pub solve_rate: Option<f64>,
    pub solve_interval: Option<[f64; 2]>,
    pub grader_errors: usize,
    pub replayed: bool,
    pub verified: usize,
    pub verified_but_failed: usize,
    pub steps: u64,
    pub usage: Usage,
    pub lost_usage: Option<Usage>,
    pub seconds: f64,
}

impl Record {
    /// Something outside stopped the run short of a solution, so it shows nothing about the agent.
    pub fn is_outage(&self) -> bool {
        self.status == Status::Error && self.passed != Some(true)
    }

    fn spent_so_far(&self) -> Option<Usage> {
        let last = if self.steps > 0 { Some(self.usage) } else { None };
        sum(self.lost_usage.into_iter().chain(last))
    }

    pub fn verdict(&self) -> Option<bool> {
        if self.is_outage() { None } else { self.passed }
    }
}

impl Results {
    pub(super) fn new(model: &str, options: &Options) -> Result<Self> {
        let usual = json!(StoredOptions::default());
        let flags = StoredOptions::new(options, &Restrictions::default());
        let Value::Object(mut arm) = serde_json::to_value(flags).context("encode the flags")? else {
            return Err(Error::outside("cannot encode the flags"));
        };
        arm.retain(|name, value| name != "yes" && usual[name] != *value);
        arm.insert("model".into(), model.into());
        arm.insert("agent_version".into(), env!("CARGO_PKG_VERSION").into());
        Ok(Self { version: VERSION, arm, planned: BTreeSet::new(), tasks: Vec::new() })
    }

    pub fn read(file: &Path) -> Result<Self> {
        let wrong = |error: &dyn std::fmt::Display| {
            Error::usage(
                format!("cannot read results from {}: {error}", file.display()),
                "name a file that `agent eval --out` wrote",
            )
        };
        let bytes = read_within(file, limits::RESULTS)?.map_err(|error| wrong(&error))?;
        let value: Value = serde_json::from_str(&from_saved(&bytes)).map_err(|error| wrong(&error))?;
        if value["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(Error::usage(format!("{} was written by a newer agent", file.display()), "upgrade this one"));
        }
        Self::deserialize(value).map_err(|error| wrong(&error))
    }

    /// What `--json` prints and `--out` holds.
    pub fn to_json(&self) -> Value {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            totals: Totals,
            #[serde(flatten)]
            results: &'a Results,
        }
        json!(Whole { totals: self.totals(), results: self })
    }

    /// Writes the results and the SWE-bench predictions, each whole or not at all.
    pub fn save(&self, out: Option<&Path>, predictions: Option<&Path>) -> Result<()> {
        let write = |file: &Path, text: String| {
            let folder = file.parent().map_or(Ok(()), std::fs::create_dir_all);
            folder.and_then(|()| write_private(file, text)).context(format!("write {}", file.display()))
        };
        out.map_or(Ok(()), |file| write(file, format!("{:#}\n", self.to_json())))?;
        predictions.map_or(Ok(()), |file| write(file, self.predictions_for(file)))
    }

    /// The harness goes by the name of `file`: it reads one JSON value from `.json`, and lines from `.jsonl`.
    fn predictions_for(&self, file: &Path) -> String {
        let predictions = self.tasks.iter().filter(|record| !record.is_outage()).filter_map(|record| {
            let patch = record.patch.as_ref()?;
            Some(json!({"instance_id": record.id, "model_name_or_path": self.model(), "model_patch": patch}))
        });
        if file.extension().is_some_and(|kind| kind == "json") {
            return format!("{:#}\n", predictions.collect::<Value>());
        }
        predictions.map(|line| format!("{line}\n")).collect()
    }

    pub fn model(&self) -> &str {
        self.arm.get("model").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn is_replayed(&self) -> bool {
        let models = ["model", "escalate", "fallbacks"].iter().filter_map(|name| self.arm.get(*name));
        models.map(Value::to_string).any(|names| names.contains("\"replay:"))
    }

    /// How the two were run differently, as in `max_steps: 20 against the default`.
    pub(super) fn differences(&self, other: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.arm.keys().chain(other.arm.keys()).collect();
        let shown = |value: Option<&Value>| value.map_or("the default".into(), Value::to_string);
        let sides = names.into_iter().map(|name| (name, self.arm.get(name), other.arm.get(name)));
        sides
            .filter(|(_, a, b)| a != b)
            .map(|(name, a, b)| format!("{name}: {} against {}", shown(a), shown(b)))
            .collect()
    }

    pub(super) fn get(&self, id: &str) -> Option<&Record> {
        self.tasks.iter().find(|record| record.id == id)
    }

    pub(super) fn put(&mut self, record: Record) {
        self.tasks.retain(|other| other.id != record.id);
        let place = self.tasks.partition_point(|other| other.id < record.id);
        self.tasks.insert(place, record);
    }

    /// Keeps the cost of the run that `record` takes the place of.
    pub(super) fn put_new_run(&mut self, record: Record) {
        let lost_usage = self.get(&record.id).and_then(Record::spent_so_far);
        self.put(Record { lost_usage, ..record });
    }

    /// Takes in another shard, which came from `file`.
    pub fn merge(&mut self, other: Self, file: &Path) -> Result<()> {
        let differences = self.differences(&other);
        if !differences.is_empty() {
            let cause = format!("{} was run differently ({})", file.display(), list(&differences, 5));
            return Err(Error::usage(
                cause,
                "merge the shards of one evaluation; `agent eval compare` sets two side by side",
            ));
        }
        self.planned.extend(other.planned);
        for record in other.tasks {
            match self.get(&record.id).filter(|known| !known.is_outage()) {
                None => self.put(record),
                Some(known) if record.is_outage() || (&known.run, &known.digest) == (&record.run, &record.digest) => {}
                // Choosing between two tries would bend the rate.
                Some(_) => {
                    let cause = format!("{} has a second result for {}", file.display(), record.id);
                    return Err(Error::usage(cause, "merge shards that were made with the same N in --shard I/N"));
                }
            }
        }
        Ok(())
    }

    pub fn totals(&self) -> Totals {
        let count = |wanted: &dyn Fn(&Record) -> bool| self.tasks.iter().filter(|record| wanted(record)).count();
        let [passed, failed] = [true, false].map(|verdict| count(&|record| record.verdict() == Some(verdict)));
        let mut usage = Usage::default();
        self.tasks.iter().filter(|record| record.steps > 0).for_each(|record| usage.add(&record.usage));
        let missing: Vec<_> = self.planned.iter().filter(|id| self.get(id).is_none()).cloned().collect();
        let awaits_grades = self.tasks.iter().any(|record| record.passed.is_none() && !record.is_outage());
        let has_solve_rate = passed + failed > 0 && missing.is_empty() && !awaits_grades && !self.is_replayed();
        Totals {
            total: self.tasks.len(),
            passed,
            failed,
            errors: count(&Record::is_outage),
            missing,
            rate: if passed + failed > 0 { Some(passed as f64 / (passed + failed) as f64) } else { None },
            interval: wilson(passed, passed + failed),
            solve_rate: if has_solve_rate { Some(passed as f64 / self.tasks.len() as f64) } else { None },
            solve_interval: if has_solve_rate { wilson(passed, self.tasks.len()) } else { None },
            grader_errors: count(&|record| record.grader_failed),
            replayed: self.is_replayed(),
            verified: count(&|record| record.status == Status::Verified),
            verified_but_failed: count(&|record| record.status == Status::Verified && record.passed == Some(false)),
            steps: self.tasks.iter().map(|record| u64::from(record.steps)).sum(),
            usage,
            lost_usage: sum(self.tasks.iter().filter_map(|record| record.lost_usage)),
            seconds: self.tasks.iter().fold(0.0, |sum, record| sum + record.seconds),
        }
    }
}

fn sum(usages: impl Iterator<Item = Usage>) -> Option<Usage> {
    usages.reduce(|mut sum, more| {
        sum.add(&more);
        sum
    })
}
