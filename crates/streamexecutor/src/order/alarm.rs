//! A rail's fault, for those who neither own the rail nor wait for it.

use std::sync::Mutex;

use super::crew;
use crate::Error;
use crate::sync::{catch_panic, lock};

type Listener = Box<dyn FnOnce(Error) + Send>;

#[derive(Default)]
pub struct Alarm(Mutex<State>);

#[derive(Default)]
struct State {
    fault: Option<Error>,
    listeners: Vec<Listener>,
}

impl Alarm {
    pub fn fault(&self) -> Option<Error> {
        lock(&self.0).fault.clone()
    }

    pub fn listen(&self, listener: Listener) {
        let mut state = lock(&self.0);
        state.listeners.push(listener);
        state.tell();
    }

    /// The ledger may be locked, so the listeners are neither called nor dropped here.
    pub(super) fn raise(&self, fault: &Error) {
        let mut state = lock(&self.0);
        state.fault.get_or_insert_with(|| fault.clone());
        state.tell();
    }
}

impl State {
    fn tell(&mut self) {
        let Some(fault) = &self.fault else { return };
        for listener in self.listeners.drain(..) {
            let fault = fault.clone();
            crew::run(Box::new(move || _ = catch_panic(|| listener(fault))));
        }
    }
}
