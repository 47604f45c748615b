/// Lines count from 0.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub definitions: Vec<Definition>,
    /// Each other name in the code, with its line. Comments and strings have none.
    pub uses: Vec<(String, usize)>,
    /// Whether the language is known.
    pub is_code: bool,
    /// Functions and classes, the outer before the inner.
    pub(super) blocks: Vec<Chunk>,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub name: String,
    /// What it lies in, as `Outer.Inner`. Empty at the top of a file.
    pub scope: String,
    pub line: usize,
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Chunk {
    pub lines: std::ops::Range<usize>,
    /// Such as `Cart.total`.
    pub symbol: Option<String>,
}
