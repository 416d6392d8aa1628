fn main() -> std::process::ExitCode {
    stigmergy_mcp::__main()
}
