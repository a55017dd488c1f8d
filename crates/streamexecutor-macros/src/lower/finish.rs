//! What can be settled only once the whole kernel is lowered.

use std::collections::{BTreeSet, HashSet};

use super::Lowering;
use crate::ir::{Expr, Kernel, Mem, Node, Place, SiteKind, Stmt, any_stmt, escapes};

impl Lowering<'_> {
    pub(super) fn finish(&mut self) {
        let mut body = std::mem::take(&mut self.prologue);
        body.append(&mut self.kernel.body);
        let mut escaped = BTreeSet::new();
        if !self.slots.is_empty() {
            self.declare_late(&mut body);
            find_escaped(&body, &self.kernel, &mut HashSet::new(), &mut escaped);
        }
        self.copies.retain(|mem, _| !escaped.contains(&Node::Array(*mem)));
        let is_kept = HashSet::<Mem>::from_iter(
            self.copies.keys().copied().filter(|mem| self.is_mere_copy(*mem)),
        );
        self.copies.retain(|mem, _| is_kept.contains(mem));
        if !escaped.is_empty() || !self.copies.is_empty() {
            self.tidy(&mut body, &escaped);
        }
        // A reference may outlast what it refers to, as long as it is not used. And a temporary may
        // outlast the branch that made it.
        for node in escaped {
            match node {
                Node::Array(mem) => self.emit(Stmt::DeclareArray(mem)),
                Node::Var(var) => {
                    self.emit(Stmt::Declare(var));
                    let zero = self.zero(self.kernel.vars[var.0].ty).ok();
                    self.kernel.body.extend(zero.map(|zero| Stmt::Set(var, zero)));
                }
                Node::Value(_) => {}
            }
        }
        self.kernel.body.extend(body);
        std::mem::take(&mut self.spare).into_iter().for_each(|mem| self.retire(mem));
        self.kernel.params.extend(self.kernel.log);
        if self.kernel.body.iter().any(Stmt::has_warp_call) {
            for (condition, at) in std::mem::take(&mut self.conditions) {
                self.at = at;
                let site = self.site(SiteKind::Condition, self.source_text());
                self.kernel.conditions.insert(condition, site);
            }
        }
    }

    /// Declares beside each slot's tag the variables that its targets have turned out to need.
    fn declare_late(&mut self, statements: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(statements) {
            statement.lists_mut().for_each(|list| self.declare_late(list));
            let late = declared(&statement).and_then(|node| self.late.remove(&node));
            statements.push(statement);
            statements.extend(late.into_iter().flatten());
        }
    }

    /// Whether a private array holds what another does for as long as it lives.
    fn is_mere_copy(&self, mut mem: Mem) -> bool {
        while let Some((source, is_fixed)) = self.copies.get(&mem) {
            if *is_fixed {
                return true;
            }
            mem = source.mem;
        }
        false
    }

    /// Loads from the original in place of each mere copy, and takes out the declarations that move.
    fn tidy(&self, statements: &mut Vec<Stmt>, moved: &BTreeSet<Node>) {
        statements.retain_mut(|statement| {
            let had_store = matches!(statement, Stmt::Loop(_, body) if any_stmt(body, &|it| matches!(it, Stmt::Store(..))));
            statement.lists_mut().for_each(|list| self.tidy(list, moved));
            match statement {
                Stmt::Let(_, Expr::Load(place)) => {
                    while let Some((source, _)) = self.copies.get(&place.mem) {
                        let mut indices = place.path.iter().copied();
                        let path = source.path.iter().filter_map(|step| step.or_else(|| indices.next())).collect();
                        *place = Place { mem: source.mem, path, site: place.site };
                    }
                    true
                }
                Stmt::Store(Place { mem, .. }, _) | Stmt::DeclareArray(mem) if self.copies.contains_key(mem) => false,
                // All that it did was make such a copy.
                Stmt::Loop(label, body) if had_store && let Some(counter) = self.kernel.counters.get(label) => {
                    let is_needed = |it: &Stmt| match it {
                        Stmt::Set(var, _) => var != counter && !any_stmt(body, &|it| *it == Stmt::Declare(*var)),
                        Stmt::Loop(..) => true,
                        _ => !matches!(it, Stmt::Let(..) | Stmt::If(..) | Stmt::Break(_) | Stmt::Declare(_)),
                    };
                    any_stmt(body, &is_needed) || escapes(body).iter().any(|it| it != label)
                }
                _ => declared(statement).is_none_or(|node| !moved.contains(&node)),
            }
        });
    }
}

fn declared(statement: &Stmt) -> Option<Node> {
    match *statement {
        Stmt::Declare(var) => Some(Node::Var(var)),
        Stmt::DeclareArray(mem) => Some(Node::Array(mem)),
        _ => None,
    }
}

/// Finds the variables and private arrays that are used outside their scope.
fn find_escaped(
    statements: &[Stmt],
    kernel: &Kernel,
    visible: &mut HashSet<Node>,
    escaped: &mut BTreeSet<Node>,
) {
    for statement in statements {
        visible.extend(declared(statement));
        let used = match statement {
            Stmt::Set(var, _) | Stmt::Let(_, Expr::Read(var)) => Some(Node::Var(*var)),
            _ => statement
                .place()
                .filter(|it| kernel.is_private(it.mem))
                .map(|it| Node::Array(it.mem)),
        };
        escaped.extend(used.filter(|node| !visible.contains(node)));
        statement.lists().for_each(|list| find_escaped(list, kernel, visible, escaped));
    }
    statements.iter().filter_map(declared).for_each(|node| _ = visible.remove(&node));
}
