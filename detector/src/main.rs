//! The `omr-detector` command.

fn main() -> std::process::ExitCode {
    zcash_omr_detector::cli::main()
}
