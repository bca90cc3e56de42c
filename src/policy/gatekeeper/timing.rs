//! Shares out the time that Rego may take over a run. regorus cannot count its own steps.
//!
//! Each request has a short time, so that a run may have any number of them. One that needs more is
//! tried again, and draws on the overtime of its module and of the run. A module that does not
//! finish even then is not run again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::limits;

/// How an attempt ended, if it has no result.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Late {
    Stopped,
    /// It could not be stopped, and is still running.
    Abandoned,
}

pub(super) struct Overtime {
    left: Mutex<Duration>,
}

impl Overtime {
    pub const fn new(total: Duration) -> Self {
        Self {
            left: Mutex::new(total),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Duration> {
        self.left.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct ModuleClock {
    overtime: Overtime,
    is_too_slow: AtomicBool,
}

impl ModuleClock {
    pub fn new() -> Self {
        Self {
            overtime: Overtime::new(limits::REGO_MODULE_OVERTIME),
            is_too_slow: AtomicBool::new(false),
        }
    }

    /// `attempt` is told how long it may take. The result is `None` if the module is too slow.
    pub fn run<T>(
        &self,
        run_overtime: &Overtime,
        mut attempt: impl FnMut(Duration) -> Result<T, Late>,
    ) -> Option<T> {
        if self.is_too_slow.load(Ordering::Relaxed) {
            return None;
        }
        match attempt(limits::REGO_REQUEST_TIME) {
            Ok(result) => return Some(result),
            Err(Late::Stopped) => {}
            Err(Late::Abandoned) => self.is_too_slow.store(true, Ordering::Relaxed),
        }

        // The locks are held throughout, or else each thread would spend the same overtime.
        let mut run_left = run_overtime.lock();
        let mut own_left = self.overtime.lock();
        if self.is_too_slow.load(Ordering::Relaxed) {
            return None;
        }

        let start = Instant::now();
        let result = attempt(limits::REGO_REQUEST_TIME + (*run_left).min(*own_left));
        let spent = start.elapsed().saturating_sub(limits::REGO_REQUEST_TIME);
        *run_left = run_left.saturating_sub(spent);
        *own_left = own_left.saturating_sub(spent);

        if result.is_err() {
            self.is_too_slow.store(true, Ordering::Relaxed);
        }
        result.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times that a module which never finishes is given, over three requests.
    fn times_given(run_overtime: Duration) -> Vec<Duration> {
        let run_overtime = Overtime::new(run_overtime);
        let clock = ModuleClock::new();

        let mut given = Vec::new();
        for _ in 0..3 {
            let result = clock.run(&run_overtime, |time| {
                given.push(time);
                Err::<(), _>(Late::Stopped)
            });
            assert_eq!(result, None);
        }
        given
    }

    #[test]
    fn a_slow_module_gets_its_overtime_once_and_only_while_the_run_has_some() {
        let short = limits::REGO_REQUEST_TIME;
        assert_eq!(
            times_given(limits::REGO_RUN_OVERTIME),
            [short, short + limits::REGO_MODULE_OVERTIME]
        );
        assert_eq!(times_given(Duration::ZERO), [short, short]);
    }

    #[test]
    fn a_quick_module_needs_no_overtime() {
        let run_overtime = Overtime::new(Duration::ZERO);
        assert_eq!(ModuleClock::new().run(&run_overtime, |_| Ok(1)), Some(1));
    }
}
