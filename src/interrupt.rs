//! Leaves no program and no temporary file behind when the process is told to end, by SIGINT,
//! SIGTERM or SIGHUP.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Child;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// What must not outlast the process.
pub struct Leftovers {
    pub folders: BTreeSet<PathBuf>,
    /// By process id. Each watcher stops some programs and ends, once its input is closed.
    pub watchers: BTreeMap<u32, Child>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    folders: BTreeSet::new(),
    watchers: BTreeMap::new(),
});

/// Puts off those signals until the guard is dropped.
pub fn hold_off() -> MutexGuard<'static, Leftovers> {
    // Most runs leave nothing to clean up, and are spared the handler's thread.
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| _ = ctrlc::set_handler(clean_up_and_exit));

    lock()
}

/// Makes a write past `ulimit -f` fail as one to a full disk does, where SIGXFSZ would end the
/// process in the middle of it. Only the threads that start afterwards inherit this.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    {
        use nix::sys::signal::{SigSet, Signal};
        _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    }
}

fn lock() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn clean_up_and_exit() {
    // The lock is kept to the end, so that no other thread makes a file or starts a program
    // meanwhile.
    let mut leftovers = lock();

    // The programs go first, since they write to the folders. `wait` closes a watcher's input.
    for watcher in leftovers.watchers.values_mut() {
        _ = watcher.wait();
    }
    for folder in &leftovers.folders {
        _ = std::fs::remove_dir_all(folder);
    }
    std::process::exit(INTERRUPTED);
}
