//! The library's API. What its docs show is promised.

mod cancel;
mod events;
mod task;

pub use cancel::CancelHandle;
pub use events::Event;
pub use task::Task;
