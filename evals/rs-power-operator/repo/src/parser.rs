use crate::lexer::Token;
use crate::Error;

pub enum Expr {
    Number(i64),
    Negate(Box<Expr>),
    Binary(char, Box<Expr>, Box<Expr>),
}

type Tokens = std::iter::Peekable<std::vec::IntoIter<Token>>;
type Parsed = Result<Expr, Error>;

pub fn parse(tokens: Vec<Token>) -> Parsed {
    let mut tokens = tokens.into_iter().peekable();
    let expr = sum(&mut tokens)?;
    tokens.next().map_or(Ok(expr), |_| Err(Error::Syntax))
}

fn take(tokens: &mut Tokens, symbols: &str) -> Option<char> {
    symbols.chars().find(|&symbol| tokens.next_if_eq(&Token::Symbol(symbol)).is_some())
}

fn chain(tokens: &mut Tokens, symbols: &str, operand: fn(&mut Tokens) -> Parsed) -> Parsed {
    let mut left = operand(tokens)?;
    while let Some(symbol) = take(tokens, symbols) {
        left = Expr::Binary(symbol, Box::new(left), Box::new(operand(tokens)?));
    }
    Ok(left)
}

fn sum(tokens: &mut Tokens) -> Parsed {
    chain(tokens, "+-", |tokens| chain(tokens, "*/", signed))
}

fn signed(tokens: &mut Tokens) -> Parsed {
    match take(tokens, "-") {
        Some(_) => Ok(Expr::Negate(Box::new(signed(tokens)?))),
        None => atom(tokens),
    }
}

fn atom(tokens: &mut Tokens) -> Parsed {
    match tokens.next() {
        Some(Token::Number(n)) => Ok(Expr::Number(n)),
        Some(Token::Symbol('(')) => {
            let inner = sum(tokens)?;
            take(tokens, ")").map(|_| inner).ok_or(Error::Syntax)
        }
        _ => Err(Error::Syntax),
    }
}
