//! The native host: a command line, and a daemon that joins the crates beside it. It knows no
//! Memo action. `docs/architecture.md` shows how the parts fit together.

mod allocator;
mod built_in;
mod cli;
mod daemon;
mod settings;

fn main() -> std::process::ExitCode {
    allocator::configure();
    cli::main()
}
