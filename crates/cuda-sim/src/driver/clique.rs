//! The state of the double for NCCL. Ranks talk through files, so they may be in any processes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::Handle;
use crate::memory::{JUNK, Span};

/// How long queued work waits for another rank before that counts as a hang.
const PATIENCE: Duration = Duration::from_secs(30);

/// One rank's view of the folder that the ranks share.
pub struct Clique {
    pub folder: PathBuf,
    pub rank: usize,
    pub size: usize,
    pub is_aborted: AtomicBool,
}

/// An `ncclComm_t`.
pub struct Member {
    pub context: Handle,
    /// Each transfer that is queued holds another reference.
    pub clique: Arc<Clique>,
    pub phase: Phase,
    /// How many letters there have been, by the start of their name.
    pub counts: HashMap<String, u64>,
}

pub enum Phase {
    Joining,
    Ready,
    /// Transfers that reach their stream only after this many polls.
    Queueing(Vec<Transfer>, u32),
    Finalizing,
    Finalized,
}

/// The calls between a thread's `ncclGroupStart` and `ncclGroupEnd`.
#[derive(Default)]
pub struct Group {
    pub depth: usize,
    pub calls: Vec<(Handle, Transfer)>,
}

/// Makes a call's result of what it received.
pub type Combine = Box<dyn Fn(Vec<Vec<u8>>) -> Vec<u8> + Send + Sync>;

/// One call. Each letter is a file with the call's description on its first line.
pub struct Transfer {
    pub stream: Handle,
    /// What the ranks must agree on.
    pub description: String,
    pub input: Option<Span>,
    pub output: Option<Span>,
    pub sent: Vec<PathBuf>,
    pub received: Vec<PathBuf>,
    pub combine: Combine,
}

impl Member {
    /// The file of the next letter of a series.
    pub fn letter(&mut self, series: &str, from: usize, to: usize, role: &str) -> PathBuf {
        let name = format!("{series}-{from}-{to}");
        let count = self.counts.entry(format!("{name}-{role}")).or_default();
        *count += 1;
        self.clique.folder.join(format!("{name}-{count}"))
    }
}

impl Clique {
    /// Makes a mark, unless it has been made.
    pub fn claim(&self, mark: &str) -> bool {
        fs::File::create_new(self.folder.join(mark)).is_ok()
    }

    pub fn reach(&self, stage: &str) -> bool {
        self.claim(&format!("{stage}-{}", self.rank))
    }

    pub fn all_have_reached(&self, stage: &str) -> bool {
        (0..self.size).all(|rank| self.folder.join(format!("{stage}-{rank}")).exists())
    }

    pub fn leave(&self) {
        self.reach("closing");
        self.reach("gone");
        if self.all_have_reached("gone") {
            _ = fs::remove_dir_all(&self.folder);
        }
    }

    /// `Ok(None)` after an abort.
    fn wait<T>(&self, mut look: impl FnMut() -> Option<T>) -> Result<Option<T>, String> {
        let start = Instant::now();
        while !self.is_aborted.load(Relaxed) {
            match look() {
                None if start.elapsed() > PATIENCE => {
                    return Err("no rank made the matching call".into());
                }
                None => thread::sleep(Duration::from_micros(200)),
                found => return Ok(found),
            }
        }
        Ok(None)
    }

    /// Runs a group. Nothing is buffered: a send ends only when its letter has been taken.
    pub fn run(&self, transfers: &[Transfer]) -> Result<(), String> {
        for Transfer { description, input, sent, .. } in transfers {
            let mut letter = format!("{description}\n").into_bytes();
            if let Some(input) = input {
                letter.resize(letter.len() + input.range.len(), 0);
                input.read(&mut letter[description.len() + 1..]);
            }
            for file in sent {
                let draft = file.with_extension("draft");
                // After an abort the folder may be gone.
                _ = fs::write(&draft, &letter).and_then(|()| fs::rename(&draft, file));
            }
        }
        transfers.iter().flat_map(|it| &it.output).for_each(|output| output.fill(JUNK));
        for Transfer { description, output, received, combine, .. } in transfers {
            let mut bodies = Vec::new();
            for file in received {
                let Some(mut letter) = self.wait(|| fs::read(file).ok())? else { return Ok(()) };
                _ = fs::remove_file(file);
                let line = letter.iter().position(|&byte| byte == b'\n').unwrap_or_default();
                bodies.push(letter.split_off(line + 1));
                let theirs = String::from_utf8_lossy(&letter[..line]);
                if theirs != *description {
                    return Err(format!("`{description}` met `{theirs}` of another rank"));
                }
            }
            if let Some(output) = output {
                output.write(&combine(bodies));
            }
        }
        let sent = || transfers.iter().flat_map(|it| &it.sent);
        self.wait(|| sent().all(|file| !file.exists()).then_some(())).map(drop)
    }
}
