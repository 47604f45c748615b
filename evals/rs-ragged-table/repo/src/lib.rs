mod cell;
mod layout;

/// No column is wider than `limit`, which is at least 1.
pub fn table(rows: &[&[&str]], limit: usize) -> String {
    let widths = layout::widths(rows, limit);
    let line = |row: &&[&str]| {
        let cells = widths.iter().enumerate().map(|(at, &width)| cell::fit(row.get(at).unwrap_or(&""), width));
        format!("|{}|\n", cells.collect::<Vec<_>>().join("|"))
    };
    rows.iter().map(line).collect()
}
