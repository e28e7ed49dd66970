fn main() -> std::process::ExitCode {
    memo_host::cli::main()
}
