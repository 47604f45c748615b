use crate::Error;

#[derive(PartialEq)]
pub enum Token {
    Number(i64),
    Symbol(char),
}

pub fn tokens(text: &str) -> Result<Vec<Token>, Error> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        tokens.push(match first {
            '0'..='9' => Token::Number(rest[..digits].parse().map_err(|_| Error::Overflow)?),
            '+' | '-' | '*' | '/' | '(' | ')' => Token::Symbol(first),
            _ => return Err(Error::Syntax),
        });
        rest = rest[digits.max(1)..].trim_start();
    }
    Ok(tokens)
}
