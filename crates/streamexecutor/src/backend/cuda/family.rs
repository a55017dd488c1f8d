//! Keeps a source's variables from being split between modules unnoticed.
//!
//! A source is compiled again for each set of instances of templates, and each of those modules has
//! its own copy of every variable.

use std::sync::Mutex;

use super::lock;
use crate::error::error;
use crate::{Error, Result};

/// The modules of one source that kernels have been taken from.
#[derive(Default)]
pub(super) struct Family(Mutex<State>);

#[derive(Default)]
struct State {
    /// The first kernel of each module, and the instances that it was compiled with.
    members: Vec<(String, Vec<String>)>,
    has_given_variables: bool,
}

impl Family {
    /// Notes a kernel of the module that has these instances.
    pub(super) fn add(&self, kernel: &str, instances: &[String]) -> Result<()> {
        let mut state = lock(&self.0);
        if state.members.iter().all(|(_, member)| member != instances) {
            if let (Some((first, _)), true) = (state.members.first(), state.has_given_variables) {
                return Err(split(first, kernel));
            }
            state.members.push((kernel.into(), instances.into()));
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
         source's variables; list every instance of a template in `KernelSpec::instances`, for all its kernels"
    )
}
