//! Runs work that cannot be interrupted on a thread that can be left behind. regorus does not look
//! at its clock while it compares two values, and values that share their parts can take hours.

use std::cell::Cell;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

/// regorus recurses through a module's syntax, and through values.
const STACK_BYTES: usize = 16 << 20;

type Job = Box<dyn FnOnce() + Send>;

thread_local! {
    /// Each thread keeps its worker, because starting one costs more than most jobs do.
    static WORKER: Cell<Option<Sender<Job>>> = const { Cell::new(None) };
}

/// It is `None` if the job is not done in time. The job then goes on until the process ends.
pub(super) fn run<T: Send + 'static>(
    patience: Duration,
    job: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let worker = WORKER.take().or_else(start)?;
    let (sender, receiver) = mpsc::sync_channel(1);
    worker.send(Box::new(move || _ = sender.send(job()))).ok()?;

    let result = receiver.recv_timeout(patience).ok()?;
    WORKER.set(Some(worker));
    Some(result)
}

fn start() -> Option<Sender<Job>> {
    let (sender, jobs) = mpsc::channel::<Job>();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || jobs.into_iter().for_each(|job| job()))
        .ok()?;
    Some(sender)
}
