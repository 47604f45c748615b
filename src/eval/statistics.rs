//! How much a small sample can show.

/// The normal quantile for 95%.
const Z: f64 = 1.959_963_984_540_054;

/// The 95% Wilson score interval of a rate.
pub(super) fn wilson(passed: usize, total: usize) -> Option<[f64; 2]> {
    let n = total as f64;
    let rate = passed as f64 / total as f64;
    let centre = rate + Z * Z / (2.0 * n);
    let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    let ends = [centre - spread, centre + spread].map(|end| (end / (1.0 + Z * Z / n)).clamp(0.0, 1.0));
    if total > 0 { Some(ends) } else { None }
}

/// The two-sided p of the exact sign test: how often a fair coin splits at least this unevenly.
/// On the tasks that only one side passed, this is McNemar's exact test.
pub(super) fn sign_test(one: usize, other: usize) -> f64 {
    let n = (one + other) as f64;
    // In logarithms, since 2^-n is zero for a large suite.
    let mut term = -n * std::f64::consts::LN_2;
    let mut tail = 0.0;
    for k in (0..=one.min(other)).map(|k| k as f64) {
        tail += term.exp();
        term += ((n - k) / (k + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}
