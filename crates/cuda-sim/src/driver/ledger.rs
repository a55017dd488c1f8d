//! What tests read and set: call counts, violations, injected failures and live handles.

use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Handle, State};
use crate::memory::{Kind, address_space};
use crate::status::{Error, Status};

/// The log keeps this many violations. The count goes on.
const LOGGED: usize = 1000;

pub const KINDS: [&str; 12] = [
    "context",
    "stream",
    "event",
    "device_memory",
    "host_memory",
    "registered_memory",
    "module",
    "graph",
    "graph_exec",
    "cublas",
    "cufft",
    "nccl",
];

/// A count for each of `KINDS`.
pub type Census = [u64; KINDS.len()];

/// An exported driver function.
pub struct Entry {
    pub name: &'static str,
    /// Written only under the driver's lock.
    pub calls: AtomicU64,
}

impl Entry {
    /// Whether `name` is this function's, with or without a version suffix.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.name.split('_').next() == Some(name)
    }
}

pub struct Injection {
    name: Option<String>,
    /// Calls to go, the failing one included.
    countdown: u64,
    status: Status,
}

impl Injection {
    /// `None` if no function has this name.
    pub fn new(name: Option<&str>, nth: u64, status: Status) -> Option<Self> {
        crate::api::entries(name).next()?;
        Some(Self { name: name.map(String::from), countdown: nth, status })
    }
}

#[derive(Default)]
pub struct Ledger {
    pub violations: u64,
    pub log: Vec<String>,
    pub injected: u64,
    /// Handles that their owner left for a healthy context's end to sweep up.
    pub abandoned: Census,
}

impl State {
    /// Counts a call, and returns the failure to inject into it.
    #[inline]
    pub fn count(&mut self, entry: &Entry) -> Option<Status> {
        entry.calls.store(entry.calls.load(Relaxed) + 1, Relaxed);
        let injection = self.settings.injection.as_mut().filter(|armed| armed.countdown > 0)?;
        if injection.name.as_ref().is_none_or(|name| entry.answers_to(name)) {
            injection.countdown -= 1;
        }
        let fires = injection.countdown == 0;
        self.ledger.injected += u64::from(fires);
        fires.then_some(injection.status)
    }

    pub fn say(&self, text: &str) {
        if self.settings.log {
            // Nothing is to be done about a closed standard error.
            let _ = writeln!(std::io::stderr(), "cuda-sim: {text}");
        }
    }

    /// Records the error if it is a violation, and returns its code.
    #[cold]
    pub fn record(&mut self, place: &str, error: Error) -> Status {
        if let Some(what) = error.violation {
            let line = format!("violation: {place}: {what}");
            self.say(&line);
            self.ledger.violations += 1;
            if self.ledger.log.len() < LOGGED {
                self.ledger.log.push(line);
            }
        }
        error.status
    }

    /// The live handles of one context, or else of all and those that belong to none.
    pub fn census(&self, only: Option<Handle>) -> Census {
        let count = |owners: &mut dyn Iterator<Item = Handle>| {
            owners.filter(|owner| only.is_none_or(|only| only == *owner)).count() as u64
        };
        // The owner has done its part for memory whose stream-ordered free is still queued.
        let queued = self.streams.values().flat_map(|stream| &stream.queue);
        let freeing: HashSet<_> = queued.filter_map(|item| item.work.frees()).collect();
        let memory = |is_kind: fn(Kind) -> bool| {
            let space = address_space();
            let live = space.allocations().filter(|it| !freeing.contains(&it.address));
            count(&mut live.filter(|it| is_kind(it.kind)).map(|it| it.context))
        };
        let shared = |total: u64| if only.is_some() { 0 } else { total };
        [
            shared(self.contexts.values().map(|context| context.retains).sum()),
            count(&mut self.streams.values().filter(|it| it.is_owned()).map(|it| it.context)),
            count(&mut self.events.values().map(|event| event.context)),
            memory(|kind| kind == Kind::Device),
            memory(|kind| kind == Kind::Pinned),
            memory(|kind| matches!(kind, Kind::Registered { .. })),
            count(&mut self.modules.values().map(|module| module.context)),
            shared((self.graphs.len() + self.captures.len()) as u64),
            shared(self.executables.len() as u64),
            count(&mut self.blas.values().map(|blas| blas.binding.context)),
            count(&mut self.plans.live.values().map(|plan| plan.binding.context)),
            count(&mut self.members.values().map(|member| member.context))
                + shared(self.groups.len() as u64),
        ]
    }

    pub fn leaks(&self) -> Census {
        let live = self.census(None);
        std::array::from_fn(|kind| live[kind] + self.ledger.abandoned[kind])
    }

    pub fn log_text(&self) -> String {
        self.ledger.log.iter().flat_map(|line| [line, "\n"]).collect()
    }

    pub fn report(&self) -> String {
        let counts = KINDS.iter().zip(self.leaks()).map(|(kind, count)| format!("{kind}={count} "));
        let calls: u64 = crate::api::entries(None).map(|entry| entry.calls.load(Relaxed)).sum();
        let (counts, violations) = (counts.collect::<String>(), self.ledger.violations);
        format!("{counts}violations={violations} calls={calls}\n{}", self.log_text())
    }
}
