//! This process and the one that started it.

/// The arguments of the process that started this one, where the system tells them.
pub(crate) fn arguments_of_parent() -> Vec<String> {
    let bytes = raw_arguments_of_parent().unwrap_or_default();
    bytes.split(|byte| *byte == 0).map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

#[cfg(target_os = "linux")]
fn raw_arguments_of_parent() -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{}/cmdline", std::os::unix::process::parent_id())).ok()
}

/// macOS puts a count and the program's path before the arguments, and the environment after them.
#[cfg(target_os = "macos")]
fn raw_arguments_of_parent() -> Option<Vec<u8>> {
    // SAFETY: these calls take no pointer.
    let (parent, most_bytes) = unsafe { (libc::getppid(), libc::sysconf(libc::_SC_ARG_MAX)) };
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, parent];
    let mut size = usize::try_from(most_bytes).ok()?;
    let mut bytes = vec![0_u8; size];
    // SAFETY: `name` has three parts, and `bytes` has room for `size` bytes.
    let status = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &raw mut size, std::ptr::null_mut(), 0)
    };
    bytes.truncate(size);
    (status == 0).then_some(bytes)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn raw_arguments_of_parent() -> Option<Vec<u8>> {
    None
}

/// Starts a process of the lowest priority that has none of this one's streams, and that outlives it.
pub(crate) fn start_detached(command: &mut std::process::Command) -> std::io::Result<()> {
    use std::process::Stdio;

    #[cfg(unix)]
    // SAFETY: both calls are safe between `fork` and `exec`, and take no pointer.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::setsid();
            libc::setpriority(libc::PRIO_PROCESS, 0, 19);
            Ok(())
        });
    }
    #[cfg(windows)]
    {
        const NO_WINDOW_AND_IDLE_PRIORITY: u32 = 0x0800_0000 | 0x40;
        std::os::windows::process::CommandExt::creation_flags(command, NO_WINDOW_AND_IDLE_PRIORITY);
        keep_streams_from_children();
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

/// A child on Windows inherits these handles even when it is given others, and the client would wait for it to end.
#[cfg(windows)]
fn keep_streams_from_children() {
    use std::{
        io::{stderr, stdin, stdout},
        os::windows::io::{AsRawHandle, RawHandle},
    };

    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: the call changes only a flag, and fails on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Asking the kernel for memory, and giving it back, is a large part of a life as short as a hook's.
///
/// # Safety
/// No other thread may be running.
pub(crate) unsafe fn tune_allocator_for_short_life() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the caller has no other thread.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 2 << 20);
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
