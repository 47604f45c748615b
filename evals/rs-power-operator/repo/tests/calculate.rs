use calc::{calculate, Error};

#[test]
fn precedence() {
    assert_eq!(calculate("10 - 2 - 3 * -(1 + 1)"), Ok(14));
}

#[test]
fn errors() {
    assert_eq!(calculate("1 / 0"), Err(Error::DivisionByZero));
    assert_eq!(calculate("(1"), Err(Error::Syntax));
}
