//! How a launch ends after a fault, and how a loop that never ends is kept.
//!
//! C compilers, `ptxas` among them, delete a loop that has no effects, having first dropped the
//! checks that its exit implies. So a loop that may never end reads the gate now and then, which
//! is an effect, and is also how it learns of a fault.

use super::Dialect;
use super::hazards::TURNS_PER_VOTE;
use super::writer::Writer;
use crate::analysis::{FEW_TURNS, Item, Turns};
use crate::kernel::{Label, Mem, Space, Stmt, any_stmt, names};

/// A read of the gate goes past the caches that are near, on a GPU. Fewer end a faulted launch sooner.
const TURNS_PER_READ: u32 = 1024;

impl Writer<'_> {
    /// Returns if the gate is closed, by an earlier launch or by another block.
    pub fn enter(&mut self) {
        let gate = self.syntax.gate;
        let shared = (0..self.kernel.memories.len()).map(Mem);
        let shared = shared.filter(|mem| matches!(self.kernel.space_of(*mem), Space::Shared));
        let (given, own): (Vec<_>, Vec<_>) =
            shared.partition(|mem| self.kernel.params.contains(mem));
        let byte = format!("{}u8*", self.syntax.shared_pointer);
        let name = |mem: &Mem| names::of_memory(self.kernel, *mem);
        let own = Vec::from_iter(own.iter().map(|mem| format!("&{}", name(mem))));
        // A compiler that sees all uses of a shared array may take what nobody wrote for an undefined
        // value, and the code that uses it for unreachable. A use that it cannot see into prevents that.
        let mut uses = String::new();
        for start in &own {
            match self.dialect {
                Dialect::Cuda => self.line(format!("asm volatile(\"\" :: \"l\"({start}));")),
                Dialect::OpenCl => uses += &format!("(void)*(volatile {byte}){start}; "),
            }
        }
        if any_stmt(&self.kernel.body, &|stmt| *stmt == Stmt::Gate) {
            let read = if self.hazards.can_fault { "se_glance" } else { "se_first_glance" };
            return self.line(format!("const u32 se_closed = {read}({gate});"));
        }
        // The gate may close while the block starts. All of it must then make the same choice.
        let is_closed = match (self.hazards.can_fault, self.analysed.has_barriers) {
            (false, _) => format!("se_starts_closed({gate})"),
            (true, false) if self.kernel.body.iter().any(Stmt::has_warp_call) => {
                format!("se_warp_any(se_seems_closed({gate}))")
            }
            (true, false) => format!("se_seems_closed({gate})"),
            (true, true) if self.syntax.barrier_votes => {
                format!("__syncthreads_or(se_seems_closed({gate}))")
            }
            (true, true) => {
                // Its contents are not specified yet, and the kernel may have left no other room.
                let room = own.first().cloned().or(given.first().map(name));
                let room = room.unwrap_or_else(|| {
                    self.line(format!("{}u32 se_room;", self.syntax.shared));
                    "&se_room".into()
                });
                format!("se_block_stops({gate}, ({byte}){room})")
            }
        };
        self.line(format!("if ({is_closed}) {{ {uses}return; }}"));
    }

    /// What a thread does once it has faulted, or has seen that another has.
    pub fn give_up(&self) -> String {
        if let Some(stretch) = self.stretch {
            return format!("se_lost = true; goto se_stretch{stretch};");
        }
        match self.region {
            // A check in the skeleton fails for the whole block at once.
            None => "return;".into(),
            Some(region) if self.hazards.can_fault => {
                format!("se_dead = true; goto se_region{region};")
            }
            // The gate stays open, though the compiler cannot know that.
            Some(region) => format!("goto se_region{region};"),
        }
    }

    /// A loop that each thread goes round by itself.
    pub fn own_loop(&mut self, label: Label, body: &[Stmt], is_uniform: bool) {
        self.watched_loop(label, "", |this| {
            if !is_uniform && this.syntax.suits_pocl {
                this.line("SE_DIVERGENT_LOOP;");
            }
            this.list(body);
        });
    }

    /// A loop that reads the gate if it may never end. `vote` names a function that makes threads agree on it.
    pub fn watched_loop(&mut self, label: Label, vote: &str, turn_body: impl FnOnce(&mut Self)) {
        if self.analysed.hints.rare.contains(&label) {
            self.line("#pragma unroll 1");
        } else if self.analysed.hints.deferring.contains(&label) {
            self.line("#pragma unroll 8");
        }
        if self.analysed.turns(label) != Turns::Unknown {
            return self.labelled("for (;;) {", label, turn_body);
        }
        let (turn, gate) = (format!("se_turn{}", label.0), self.syntax.gate);
        self.labelled("for (;;) {", label, |this| {
            this.line(format!("for (u32 {turn} = 0; {turn} < {TURNS_PER_READ}; {turn}++) {{"));
            turn_body(this);
            this.line("}");
            let is_closed = format!("se_is_closed({gate})");
            let is_closed =
                if vote.is_empty() { is_closed } else { format!("{vote}({is_closed})") };
            this.line(format!("if ({is_closed}) {{ {} }}", this.give_up()));
        });
    }

    /// A loop of the skeleton.
    pub fn block_loop(&mut self, label: Label, body: &[Item]) {
        Item::walk(body, &mut |item| {
            self.may_be_dead |= matches!(item, Item::Region(region) if self.hazards.kills(region));
        });
        let is_watched = self.hazards.watched_loops.contains_key(&label)
            && (self.may_be_dead || self.analysed.turns(label) == Turns::Unknown);
        self.labelled("for (;;) {", label, |this| match is_watched {
            true => this.watched_turns(label, body),
            false => this.items(body),
        });
        // A loop with one way out needs no landing, which would slow a short reduction by a third.
        let mut jumps = 0;
        Item::walk(body, &mut |item| {
            jumps += usize::from(matches!(item, Item::Uniform(stmt) if self.may_jump(stmt)));
        });
        if is_watched || jumps > 1 {
            self.land();
        }
    }

    /// Some turns of a loop, after which the block stops if the launch has faulted.
    fn watched_turns(&mut self, label: Label, body: &[Item]) {
        let turn = format!("se_turn{}", label.0);
        let affordable = self.hazards.watched_loops[&label];
        self.line(format!("for (u32 {turn} = 0; {turn} < {};) {{", affordable.min(TURNS_PER_VOTE)));
        self.items(body);
        self.line(match self.analysed.turns(label) {
            // The compiler drops the vote of a short loop, and can then unroll it.
            Turns::Constant(end) => {
                format!("{turn} += {} > {};", self.value(end), affordable.min(FEW_TURNS))
            }
            _ => format!("{turn}++;"),
        });
        self.line("}");
        self.stop_if_any(&format!("se_is_closed({})", self.syntax.gate));
    }

    pub fn stop_if_any(&mut self, condition: &str) {
        self.line(format!("if (se_any(se_scratch, {condition})) return;"));
    }

    /// A barrier after which the whole block is dead if one thread was before.
    pub fn spread_death(&mut self) {
        self.line(match self.syntax.barrier_votes {
            true => "se_dead = __syncthreads_or(se_dead);".into(),
            false => format!("se_dead = se_spread_death({}, se_dead);", self.syntax.gate),
        });
    }
}
