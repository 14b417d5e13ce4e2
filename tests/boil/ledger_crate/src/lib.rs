//! A small account book: the Rust subject that boil's tests damage and repair.

pub mod money;

use money::Money;

#[derive(Default)]
pub struct Ledger {
    entries: Vec<Money>,
}

impl Ledger {
    /// Books an amount such as "12.50".
    pub fn book(&mut self, amount: &str) -> Option<()> {
        self.entries.push(Money::parse(amount)?);
        Some(())
    }

    pub fn balance(&self) -> Money {
        Money(self.entries.iter().map(|entry| entry.0).sum())
    }

    pub fn largest(&self) -> Option<i64> {
        self.entries.iter().map(|entry| entry.0).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_up() {
        let mut ledger = Ledger::default();
        ledger.book("12.50");
        ledger.book("0.75");
        assert_eq!(ledger.balance().to_string(), "13.25");
    }

    #[test]
    fn refuses_words() {
        assert!(Ledger::default().book("a lot").is_none());
    }
}
