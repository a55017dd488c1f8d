//! Writes a kernel's printing where that of the thread that launched it goes.
//!
//! `cargo test` captures a test's output, and that of the threads that the test starts. The
//! library's threads outlive tests, so they hand their text to one that the launcher has started.

use std::sync::mpsc::{Sender, channel};
use std::thread;

use crate::Result;
use crate::error::error;
use crate::process::{exit, start_thread};
use crate::sync::catch_panic;

#[derive(Default)]
pub struct Text {
    pub output: String,
    pub errors: String,
}

/// Its thread drops the sender that comes with a text once that is written.
pub struct Scribe(Sender<(Text, Sender<()>)>);

impl Scribe {
    pub fn start() -> Result<Self> {
        let (sender, texts) = channel::<(Text, _)>();
        let serve = move || texts.iter().for_each(|(text, _written)| text.write());
        start_thread(thread::Builder::new().name("se-print".into()), serve)
            .map_err(|cause| error!(Driver, "cannot start a thread: {cause}"))?;
        Ok(Self(sender))
    }

    /// Returns once the text is written.
    pub fn write(&self, text: Text) {
        // A user's thread may hold the lock on standard output.
        if !exit::is_library_thread() {
            return text.write();
        }
        let (written, wait) = channel();
        _ = self.0.send((text, written));
        _ = wait.recv();
    }
}

impl Text {
    fn write(&self) {
        // Printing panics if the output is closed.
        _ = catch_panic(|| {
            print!("{}", self.output);
            eprint!("{}", self.errors);
        });
    }
}
