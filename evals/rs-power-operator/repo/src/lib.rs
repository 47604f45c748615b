mod eval;
mod lexer;
mod parser;

#[derive(Debug, PartialEq)]
pub enum Error {
    Syntax,
    Overflow,
    DivisionByZero,
}

pub fn calculate(text: &str) -> Result<i64, Error> {
    eval::eval(&parser::parse(lexer::tokens(text)?)?)
}
