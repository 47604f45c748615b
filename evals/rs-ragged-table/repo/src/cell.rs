/// Pads the text, or cuts it and marks the cut.
pub fn fit(text: &str, width: usize) -> String {
    if text.len() > width {
        format!("{}~", &text[..width - 1])
    } else {
        format!("{text}{}", " ".repeat(width - text.len()))
    }
}
