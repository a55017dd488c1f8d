//! The functions that have been checked.

use std::collections::BTreeMap;
use std::rc::Rc;

use syn::Result;

use super::decisions::Decisions;
use super::tree::Body;
use crate::resolve::{FunctionId, Program};

/// Checks each function of a program once, when something first needs its body.
#[derive(Default)]
pub struct Bodies(BTreeMap<usize, Result<(Rc<Body>, Decisions)>>);

impl Bodies {
    /// The checked body of a function that has one.
    pub fn get(&mut self, program: &mut Program, id: FunctionId) -> Result<Rc<Body>> {
        let checked = self.0.entry(id.0).or_insert_with(|| {
            let name = program.functions[id.0].syntax.get().sig.ident.clone();
            let (body, decisions) = program.deeper(name, |program| super::function(program, id))?;
            Ok((Rc::new(body), decisions))
        });
        checked.as_ref().map(|(body, _)| body.clone()).map_err(Clone::clone)
    }

    /// The functions that passed, in the program's order, with what was decided about each.
    pub fn into_passed(self) -> impl Iterator<Item = (FunctionId, Rc<Body>, Decisions)> {
        self.0.into_iter().filter_map(|(id, checked)| {
            checked.ok().map(|(body, decisions)| (FunctionId(id), body, decisions))
        })
    }
}
