//! Where people and programs come in: the command line, the prompt, scripts, experiments, the
//! server, and the library's calls beyond SQL.

pub mod cli;
pub mod experiment;
pub mod library;
#[cfg(test)]
mod reference;
pub mod repl;
pub mod script;
pub mod server;

/// For a thread that runs requests. The engine's limits of depth are set for this much, which a
/// main thread has on Linux and macOS.
const STACK_BYTES: usize = 8 << 20;
