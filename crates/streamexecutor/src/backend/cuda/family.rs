//! Keeps a source's variables from being split between modules unnoticed.
//!
//! An instance of a template that is first asked for at its load is compiled into a module of its
//! own, which has its own copy of each variable.

use std::sync::Mutex;

use super::lock;
use crate::error::error;
use crate::{Error, Result};

/// The modules of one source that kernels have been taken from.
#[derive(Default)]
pub(super) struct Family(Mutex<State>);

#[derive(Default)]
struct State {
    /// The first kernel of each module, and the instance that it was compiled for.
    members: Vec<(String, Option<String>)>,
    has_given_variables: bool,
}

impl Family {
    /// Notes a kernel, which has a module of its own if it `is_apart`.
    pub(super) fn add(&self, kernel: &str, is_apart: bool) -> Result<()> {
        let (mut state, instance) = (lock(&self.0), is_apart.then(|| kernel.to_owned()));
        if state.members.iter().all(|(_, member)| *member != instance) {
            if let (Some((first, _)), true) = (state.members.first(), state.has_given_variables) {
                return Err(split(first, kernel));
            }
            state.members.push((kernel.into(), instance));
        }
        Ok(())
    }

    /// Notes that the host is about to get a variable.
    pub(super) fn give_variable(&self) -> Result<()> {
        let mut state = lock(&self.0);
        if let [(first, _), (second, _), ..] = &state.members[..] {
            return Err(split(first, second));
        }
        state.has_given_variables = true;
        Ok(())
    }
}

fn split(first: &str, second: &str) -> Error {
    error!(
        InvalidArgument,
        "`{first}` and `{second}` are compiled apart, so each would have its own copy of the \
         source's variables; list the instances of templates in `KernelSpec::instances`"
    )
}
