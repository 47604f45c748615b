/// Shell text that a command goes on to run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nested {
    pub text: String,
    /// Where it runs.
    pub folder: String,
    /// The file that holds it.
    pub file: Option<String>,
}
