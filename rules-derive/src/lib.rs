//! The macro that compiles proved rules into native matchers.
