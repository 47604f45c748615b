//! Measures the agent: suites of tasks, run through the real pipeline and graded by tests that it never saw.

mod compare;
mod grade;
mod image;
pub(crate) mod mine;
mod predictions;
mod results;
mod runner;
mod stage;
mod statistics;
mod swe_bench;
mod task;

pub(crate) use compare::{Comparison, compare};
pub(crate) use grade::{Grading, Validation};
pub(crate) use predictions::take_grades;
pub(crate) use results::{Record, Results};
pub(crate) use runner::{Runner, Shard, in_parallel, select};
pub(crate) use stage::Stage;
pub(crate) use swe_bench::{Clones, load_instances};
pub(crate) use task::{File, Task, load};
