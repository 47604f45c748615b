use crate::parser::Expr;
use crate::Error;

pub fn eval(expr: &Expr) -> Result<i64, Error> {
    let value = match expr {
        Expr::Number(n) => Some(*n),
        Expr::Negate(inner) => eval(inner)?.checked_neg(),
        Expr::Binary(symbol, left, right) => match (symbol, eval(left)?, eval(right)?) {
            ('+', a, b) => a.checked_add(b),
            ('-', a, b) => a.checked_sub(b),
            ('*', a, b) => a.checked_mul(b),
            (_, _, 0) => return Err(Error::DivisionByZero),
            (_, a, b) => a.checked_div(b),
        },
    };
    value.ok_or(Error::Overflow)
}
