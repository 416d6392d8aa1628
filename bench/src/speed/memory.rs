//! A process's memory, from `/proc`. Other systems report none.

use std::fs;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}

/// Resident memory that no file backs. Mapped database pages, which the kernel can drop, are not in it.
pub fn heap_mb(pid: u32) -> Option<f64> {
    status_mb(pid, "RssAnon:")
}

/// The most that was ever resident, of any kind.
pub fn peak_mb(pid: u32) -> Option<f64> {
    status_mb(pid, "VmHWM:")
}

fn status_mb(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    let kibibytes: u64 = value.split_whitespace().next()?.parse().ok()?;
    Some(megabytes(kibibytes * 1024))
}

/// Samples a process's heap, since the kernel keeps no peak for it.
pub struct HeapWatch {
    running: Sender<()>,
    sampler: JoinHandle<Option<f64>>,
}

impl HeapWatch {
    pub fn start(pid: u32) -> Self {
        let (running, stop) = mpsc::channel();
        let sampler = thread::spawn(move || {
            let mut peak = None;
            loop {
                let is_last = stop.recv_timeout(Duration::from_millis(5)) != Err(RecvTimeoutError::Timeout);
                peak = heap_mb(pid).into_iter().chain(peak).reduce(f64::max);
                if is_last {
                    return peak;
                }
            }
        });
        Self { running, sampler }
    }

    pub fn peak_mb(self) -> Option<f64> {
        drop(self.running);
        self.sampler.join().ok()?
    }
}
