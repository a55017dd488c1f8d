//! Running the rails' jobs on few threads, though any job may block for any time.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use crate::Result;
use crate::sync::{lock, spawn};

/// The jobs that run at once. Others wait their turn, unless all these turn out to be blocked.
pub(super) const SHIFT: usize = 32;

/// How long no job may start before the running ones count as blocked. Shorter takes a busy machine
/// for a blocked one, and starts needless threads.
const STALL: Duration = Duration::from_millis(10);

pub(super) type Job = Box<dyn FnOnce() + Send>;

struct Crew {
    waiting: VecDeque<Job>,
    /// Counts the stalls. A thread of an earlier shift leaves when its job returns.
    shift: u64,
    /// The threads of this shift.
    threads: usize,
    started_jobs: u64,
    is_watched: bool,
}

static CREW: Mutex<Crew> = Mutex::new(Crew {
    waiting: VecDeque::new(),
    shift: 0,
    threads: 0,
    started_jobs: 0,
    is_watched: false,
});

/// Runs a job on a library thread, unless no thread can be had.
pub(super) fn try_run(job: Job) -> Result<()> {
    let mut crew = lock(&CREW);
    crew.staff()?;
    crew.waiting.push_back(job);
    Ok(())
}

/// Runs a job on a library thread. If none can be started, the next that comes free takes it.
pub(super) fn run(job: Job) {
    let mut crew = lock(&CREW);
    let staffed = crew.staff();
    crew.waiting.push_back(job);
    drop(crew);
    if let Err(error) = staffed {
        log::warn!("a stream's work is delayed: {error}");
    }
}

impl Crew {
    /// Sees to it that one more job will be taken.
    fn staff(&mut self) -> Result<()> {
        if self.threads < SHIFT {
            let shift = self.shift;
            spawn(move || work(shift))?;
            self.threads += 1;
        } else if !self.is_watched {
            spawn(watch)?;
            self.is_watched = true;
        }
        Ok(())
    }
}

fn work(shift: u64) {
    let mut crew = lock(&CREW);
    while crew.shift == shift {
        let Some(job) = crew.waiting.pop_front() else {
            crew.threads -= 1;
            return;
        };
        crew.started_jobs += 1;
        crew = unlocked(crew, job);
    }
}

/// Starts a new shift whenever jobs are waiting and none has started for a while.
fn watch() {
    let mut crew = lock(&CREW);
    while !crew.waiting.is_empty() {
        let started_jobs = crew.started_jobs;
        crew = unlocked(crew, || std::thread::sleep(STALL));
        if crew.started_jobs == started_jobs {
            (crew.shift, crew.threads) = (crew.shift + 1, 0);
            // After a failure, the next stall tries again.
            _ = (0..crew.waiting.len().min(SHIFT)).try_for_each(|_| crew.staff());
        }
    }
    crew.is_watched = false;
}

fn unlocked(crew: MutexGuard<'_, Crew>, code: impl FnOnce()) -> MutexGuard<'static, Crew> {
    drop(crew);
    code();
    lock(&CREW)
}
