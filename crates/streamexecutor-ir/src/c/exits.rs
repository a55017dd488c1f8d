//! Marks the ways out of loops, for a driver that may take one without its condition holding. The
//! runtime's `backend/opencl/llvmpipe.rs` says what becomes of the marks.

use std::collections::HashSet;

use super::writer::Writer;
use crate::kernel::{Kernel, Label, Stmt, any_stmt, escapes, walk};

/// All loops but those of `for` that do nothing on their way out, which are safe to cut short.
pub fn marked_loops(kernel: &Kernel) -> HashSet<Label> {
    let mut marked = HashSet::new();
    walk(&kernel.body, &mut |stmt| {
        let Stmt::Loop(label, body) = stmt else { return };
        let is_bare = |list: &Vec<Stmt>| match list[..] {
            [Stmt::Break(target)] => target == *label,
            _ => list.is_empty(),
        };
        let leaves_at_once = |stmt: &Stmt| {
            matches!(stmt, Stmt::If(..)) && stmt.lists().all(is_bare)
                || escapes(std::slice::from_ref(stmt)).is_empty()
        };
        if !(kernel.counters.contains_key(label) && body.iter().all(leaves_at_once)) {
            marked.insert(*label);
        }
    });
    marked
}

impl Writer<'_> {
    fn is_marked(&self, label: Label) -> bool {
        self.syntax.marks_exits && self.marked_loops.contains(&label)
    }

    /// Writes the kernel's body so that `SE_END`, if it is defined, is where every path ends.
    pub fn with_marked_end(&mut self, body: impl FnOnce(&mut Self)) {
        if !self.syntax.marks_exits {
            return body(self);
        }
        self.text += "#ifdef SE_END\n#define return goto se_end\n#endif\n";
        body(self);
        self.text += "#ifdef SE_END\nse_end: SE_END;\n#endif\n";
    }

    /// Whether a jump to this label, from here, leaves a marked loop.
    pub fn leaves_marked_loop(&self, label: Label) -> bool {
        let depth = self.open.iter().rposition(|open| *open == label);
        depth.is_some_and(|depth| self.open[depth..].iter().any(|open| self.is_marked(*open)))
    }

    /// Whether a list only leads out of a marked loop. A driver may move such code behind the loop,
    /// where it would run without the conditions that stood for its checks.
    pub fn leads_out(&self, stmts: &[Stmt]) -> bool {
        match stmts.last() {
            Some(Stmt::Break(label)) => self.leaves_marked_loop(*label),
            Some(Stmt::If(_, then, otherwise)) => self.leads_out(then) && self.leads_out(otherwise),
            _ => false,
        }
    }

    pub fn has_marked_loop(&self, stmts: &[Stmt]) -> bool {
        any_stmt(stmts, &|stmt| matches!(stmt, Stmt::Loop(label, _) if self.is_marked(*label)))
    }

    /// Ends the thread here if a loop has been cut short.
    pub fn mark_exit(&mut self) {
        self.line("SE_STOP_IF_CUT;");
    }
}
