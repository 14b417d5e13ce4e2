use std::fmt;

const CENTS: i64 = 100;

/// An amount in cents.
#[derive(Debug, Clone, Copy)]
pub struct Money(pub i64);

impl Money {
    pub fn parse(text: &str) -> Option<Money> {
        let (whole, cents) = text.split_once('.')?;
        Some(Money(number(whole)? * CENTS + number(cents)?))
    }

    pub fn with_interest(self, percent: i64) -> Money {
        Money(self.0 + share(self.0, percent))
    }
}

impl fmt::Display for Money {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{:02}", self.0 / CENTS, self.0 % CENTS)
    }
}

fn number(digits: &str) -> Option<i64> {
    digits.parse().ok()
}

fn share(cents: i64, percent: i64) -> i64 {
    cents * percent / 100
}
