use turnstile::{Gate, Plan};

#[test]
fn the_rate_does_not_depend_on_how_often_one_asks() {
    for (per_second, every) in [(2, 100), (2, 300), (3, 1), (7, 90), (300, 2)] {
        let mut gate = Gate::new(Plan { per_second, burst: 3 });
        let admitted = (0..=90_000).step_by(every).filter(|&now| gate.admit("a", now)).count() as u64;
        assert!(admitted.abs_diff(3 + 90 * per_second) <= 1, "{admitted} at {per_second}/s, every {every} ms");
    }
}

#[test]
fn a_rest_earns_only_the_burst() {
    let mut gate = Gate::new(Plan { per_second: 2, burst: 3 });
    gate.admit("a", 0);
    assert_eq!((60_000..60_050).filter(|&now| gate.admit("a", now)).count(), 3);
}
