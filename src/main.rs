//! The `ampsim` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ampsim::run_command_line(std::env::args_os().collect()).into()
}
