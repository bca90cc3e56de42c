//! A line on the terminal while some work takes more than a second.

use std::io::Read;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(1);
const REDRAW_TIME: Duration = Duration::from_millis(250);

/// The line is wiped when this is dropped.
#[derive(Default)]
pub struct Progress(Option<Drawer>);

struct Drawer {
    advances: Sender<()>,
    thread: JoinHandle<()>,
}

impl Progress {
    pub fn start(work: &'static str, total: usize) -> Self {
        if total == 0 {
            return Self(None);
        }
        Self::drawing(move |done| format!("{work}: {done} of {total} done"))
    }

    fn drawing(words: impl Fn(usize) -> String + Send + 'static) -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }

        let (advances, receiver) = mpsc::channel();
        Self(Some(Drawer {
            advances,
            thread: thread::spawn(move || draw(&receiver, words)),
        }))
    }

    pub fn advance(&self) {
        if let Some(drawer) = &self.0 {
            _ = drawer.advances.send(());
        }
    }
}

/// A stream of unknown length that shows how much of it has been read.
pub struct WatchedStream<R> {
    stream: R,
    bytes: usize,
    progress: Progress,
}

impl<R> WatchedStream<R> {
    pub fn new(work: &'static str, stream: R) -> Self {
        let progress = Progress::drawing(move |done| format!("{work}: {done} MiB so far"));
        Self {
            stream,
            bytes: 0,
            progress,
        }
    }
}

impl<R: Read> Read for WatchedStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;

        for _ in self.bytes >> 20..(self.bytes + length) >> 20 {
            self.progress.advance();
        }
        self.bytes += length;
        Ok(length)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Drawer { advances, thread }) = self.0.take() {
            drop(advances);
            _ = thread.join();
        }
    }
}

fn draw(advances: &Receiver<()>, words: impl Fn(usize) -> String) {
    let start = Instant::now();
    let mut done = 0;
    let mut line = String::new();

    loop {
        match advances.recv_timeout(REDRAW_TIME) {
            Ok(()) => done += 1,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }

        if start.elapsed() > QUIET_TIME {
            line = words(done);
            _ = write!(io::stderr(), "\r{line}");
        }
    }

    if !line.is_empty() {
        _ = write!(io::stderr(), "\r{}\r", " ".repeat(line.len()));
    }
}
