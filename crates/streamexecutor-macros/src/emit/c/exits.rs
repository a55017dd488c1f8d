//! Marks the ways out of loops, for a driver that may take one without its condition holding. The
//! runtime's `backend/opencl/llvmpipe.rs` says what becomes of the marks.

use std::collections::HashSet;

use super::Writer;
use crate::ir::{Kernel, Label, Stmt, escapes, walk};

/// All loops but those of `for` that do nothing on their way out, which are safe to cut short.
pub fn marked_loops(kernel: &Kernel) -> HashSet<Label> {
    let is_bare = |list: &Vec<Stmt>| matches!(list[..], [] | [Stmt::Break(_)]);
    let leaves_at_once = |stmt: &Stmt| {
        matches!(stmt, Stmt::If(..)) && stmt.lists().all(is_bare)
            || escapes(std::slice::from_ref(stmt)).is_empty()
    };
    let mut marked = HashSet::new();
    walk(&kernel.body, &mut |stmt| match stmt {
        Stmt::Loop(label, body)
            if !(kernel.counters.contains_key(label) && body.iter().all(leaves_at_once)) =>
        {
            marked.insert(*label);
        }
        _ => {}
    });
    marked
}

impl Writer<'_> {
    fn is_marked(&self, label: Label) -> bool {
        self.dialect.marks_exits && self.marked_loops.contains(&label)
    }

    /// Writes the kernel's body so that `SE_END`, if it is defined, is where every path ends.
    pub fn with_marked_end(&mut self, body: impl FnOnce(&mut Self)) {
        if !self.dialect.marks_exits {
            return body(self);
        }
        self.text += "#ifdef SE_END\n#define return goto se_end\n#endif\n";
        body(self);
        self.text += "#ifdef SE_END\nse_end: SE_END;\n#endif\n";
    }

    pub fn mark_top(&mut self, label: Label) {
        if self.is_marked(label) {
            self.line(format!("SE_TOP(top{});", label.0));
        }
    }

    /// What comes before a jump out of the labels that are open, from this depth in.
    pub fn leaving(&self, depth: usize) -> String {
        let left = self.open[depth..].iter().rev().filter(|label| self.is_marked(**label));
        left.map(|label| format!("SE_LEAVE(top{}); ", label.0)).collect()
    }
}
