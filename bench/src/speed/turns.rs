//! Two programs that take turns at the same work, so that both meet the machine in the same mood.

use std::time::Duration;

use anyhow::Result;

use super::Bench;
use super::report::Server;
use crate::program::Program;

/// The processor time that a process has used so far, on all its threads. Only Linux reports it.
pub fn cpu_time(_pid: u32) -> Option<Duration> {
    #[cfg(target_os = "linux")]
    return nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(_pid as i32))
        .and_then(|clock| clock.now())
        .ok()
        .map(Duration::from);
    #[cfg(not(target_os = "linux"))]
    None
}

/// The milliseconds of processor time that a process has used for each of some calls, since it had used `before`.
pub fn cpu_ms_each(pid: u32, before: Option<Duration>, calls: usize) -> Option<f64> {
    Some((cpu_time(pid)? - before?).as_secs_f64() * 1e3 / calls as f64)
}

impl Bench<'_> {
    /// Ours, and the baseline if there is one.
    pub fn programs(&self) -> impl Iterator<Item = (Server, &Program)> {
        [(Server::Stigmergy, &self.product)]
            .into_iter()
            .chain(self.baseline.iter().map(|it| (Server::Baseline, it)))
    }

    /// Like `repeat`, for several sides that each take every sample. Gives each side's samples.
    pub fn alternate<S, T>(
        &self,
        sides: &mut [S],
        most: usize,
        mut once: impl FnMut(&mut S, usize) -> Result<T>,
    ) -> Result<Vec<Vec<T>>> {
        let mut taken = Vec::from_iter(sides.iter().map(|_| Vec::new()));
        self.repeat(most, |sample| {
            // Whoever goes second finds the caches warm, so they take turns at going first.
            for at in (0..sides.len()).map(|turn| (turn + sample) % taken.len()).collect::<Vec<_>>() {
                taken[at].push(once(&mut sides[at], sample)?);
            }
            Ok(())
        })?;
        Ok(taken)
    }
}

/// Leaves out the first tenth, in which caches fill and a peer's compiler warms up.
pub fn warm<T>(samples: &[T]) -> &[T] {
    &samples[samples.len() / 10..]
}
