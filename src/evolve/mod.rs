//! Turns reflections into proven changes to the agent itself. `docs/evolve.md` gives the rules.

mod archive;
mod builds;
mod causes;
mod cycle;
mod judge;
mod lessons;
mod own_source;
mod paired;
mod policy;
mod proxy;
mod replay;
mod sequential;
mod setting;
mod stages;
mod watch;
mod words;

pub(crate) use archive::{Archive, Attempt, Row, Verdict};
pub(crate) use causes::is_passed_over;
pub(crate) use cycle::{Cycle, judge_revision, run};
pub(crate) use lessons::{Learnt, Round, learn};
pub(crate) use own_source::OwnSource;
pub(crate) use setting::{Evolve, Sessions};
pub(crate) use watch::watch;
