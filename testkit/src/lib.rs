//! Drivers for the real tools that Plumb is tested against. A missing tool is a failure.

pub mod tool;
pub mod vulkan;
