use turnstile::{Gate, Plan};

#[test]
fn a_burst_then_a_rest() {
    let mut gate = Gate::new(Plan { per_second: 2, burst: 3 });
    assert_eq!([0, 0, 0, 0, 1000].map(|now| gate.admit("a", now)), [true, true, true, false, true]);
    assert!(gate.admit("b", 1000));
    gate.block("b");
    assert!(!gate.admit("b", 9000));
}
