fn main() -> std::process::ExitCode {
    // SAFETY: nothing has run before it.
    unsafe { stigmergy_mcp::__main() }
}
