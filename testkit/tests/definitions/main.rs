//! The op definitions, against tools that know nothing of them.

mod harness;
