//! The barriers and warp calls that some threads may miss, in words.

use super::{Level, Pass, Scope};
use crate::kernel::{SiteId, Value};

/// Why a kernel cannot run: not all threads are sure to agree at a barrier or a warp call.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The barrier or the call.
    pub site: SiteId,
    /// The cause and the remedy.
    pub message: String,
}

impl Pass<'_> {
    pub fn barrier(&mut self, site: SiteId) {
        let Some(scope) = self.divided().filter(|_| !self.found.is_of_warps) else {
            return;
        };
        let (cause, remedy) = match scope {
            Scope { label: None, .. } => (
                "it is under a condition that may differ between threads",
                "move it out of the branch",
            ),
            Scope { is_loop: true, .. } => (
                "threads may leave its loop at different times",
                "give the loop bounds that are the same for the whole block, or test `block_any(..)`",
            ),
            _ => (
                "some threads may skip it by an earlier `return`, `break` or `continue`",
                "let those threads go on, and put their work under an `if`",
            ),
        };
        let message = format!(
            "this barrier may not be reached by the whole block: {cause}; {remedy}. Thread \
             indices, atomics and loads from writable memory may differ between threads"
        );
        self.refuse(site, &message);
    }

    pub fn refuse(&mut self, site: SiteId, message: &str) {
        self.error.get_or_insert_with(|| Refusal { site, message: message.into() });
    }

    pub fn warp_call(&mut self, site: SiteId) {
        let Some(scope) = self.divided().filter(|_| self.found.is_of_warps) else { return };
        let written = self.cause(scope).and_then(|value| self.kernel.conditions.get(&value));
        let condition = match written.map(|site| &self.kernel.sites[site.0]) {
            Some(site) if site.text.is_empty() => format!("the condition on line {}", site.line),
            Some(site) => format!("the condition `{}` on line {}", site.text, site.line),
            None => "a condition".into(),
        };
        let (effect, remedy) = match scope {
            Scope { label: None, .. } => {
                ("decides whether a lane gets here", "move the call out of the branch")
            }
            Scope { is_loop: true, .. } => (
                "ends its loop",
                "give the loop bounds that are the same for the whole warp, or test `warp_any(..)`",
            ),
            _ => (
                "lets a lane skip it by a `return`, `break` or `continue`",
                "let those lanes go on, and put their work under an `if`",
            ),
        };
        let hint = match self.kernel.block {
            Some(_) => "",
            None => ". For `thread_idx().x / WARP`, write `warp_idx()` or fix the block",
        };
        let message = format!(
            "this call may not be reached by the whole warp: {condition} {effect}, and may differ \
         between lanes; {remedy}{hint}"
        );
        self.refuse(site, &message);
    }

    /// The outermost scope that not all threads are here for.
    fn divided(&self) -> Option<&Scope> {
        self.scopes.iter().find(|scope| scope.level != Level::Uniform)
    }

    /// The condition that makes it so.
    pub fn cause(&self, scope: &Scope) -> Option<Value> {
        let cause = scope.condition.or_else(|| self.causes.get(&scope.label?).copied());
        cause.filter(|_| scope.level != Level::Uniform)
    }
}
