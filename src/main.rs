fn main() -> std::process::ExitCode {
    lineup_lint::run()
}
