pub fn widths(rows: &[&[&str]], limit: usize) -> Vec<usize> {
    let mut widths = vec![0; rows.iter().map(|row| row.len()).max().unwrap_or(0)];
    for row in rows {
        for (width, text) in widths.iter_mut().zip(*row) {
            *width = text.len().clamp(*width, limit);
        }
    }
    widths
}
