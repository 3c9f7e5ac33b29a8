//! The op definitions, against tools that know nothing of them. Each test runs over whatever the dialect
//! files define.

mod case;
mod complex;
mod execution;
mod formats;
mod freedom;
mod harness;
mod libdevice;
mod moves;
mod peer;
mod poison;
mod syntax;
mod tosa;
mod vulkan;
