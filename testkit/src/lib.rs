//! Drivers for the real tools that Plumb is tested against. A missing tool is a failure.

mod job;
pub mod programs;
pub mod runner;
pub mod tool;
pub mod values;
pub mod vulkan;

pub use job::{Job, functions, lanes};
