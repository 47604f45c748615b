use calc::{calculate, Error};

#[test]
fn binding() {
    for (text, value) in
        [("2*3^2", 18), ("2^3^2", 512), ("-2^2", -4), ("(-2)^3", -8), ("2^--2*3", 12), ("0^0", 1), ("8/2/2", 2)]
    {
        assert_eq!(calculate(text), Ok(value), "{text}");
    }
}

#[test]
fn errors() {
    assert_eq!(calculate("2^-1"), Err(Error::NegativeExponent));
    assert_eq!(calculate("2^"), Err(Error::Syntax));
    assert_eq!(calculate("2^63"), Err(Error::Overflow));
    assert_eq!(calculate("2^4294967296"), Err(Error::Overflow));
}

#[test]
fn results_that_fit() {
    for (text, value) in [("(-2)^63", i64::MIN), ("1^4294967296", 1), ("0^4294967296", 0), ("(-1)^4294967297", -1)] {
        assert_eq!(calculate(text), Ok(value), "{text}");
    }
}
