//! The `agent` command.

fn main() -> std::process::ExitCode {
    agent::run_command_line()
}
