/// A pattern that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::types::text::pattern($text));
        &*PATTERN
    }};
}
pub(crate) use pattern;
