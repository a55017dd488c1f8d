//! What the branches around a statement say about its integers.

use std::collections::HashMap;

use crate::analysis::Analysed;
use crate::analysis::facts::{Fact, implied};
use crate::kernel::{BinaryOp, Expr, Kernel, Stmt, Value, Var, walk};

/// The most facts that are kept about one place.
const FACT_LIMIT: usize = 64;

/// Some facts: none, or one more than an earlier context has.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context {
    last: Option<usize>,
    len: usize,
}

pub struct Facts<'a> {
    kernel: &'a Kernel,
    /// With `&&` and `||` in place of the variables that hold their results.
    definitions: Vec<Option<Expr>>,
    all: Vec<(Fact, Context)>,
    assumed: HashMap<(Context, Value, bool), Context>,
}

impl<'a> Facts<'a> {
    pub fn new(Analysed { kernel, definitions, .. }: &'a Analysed) -> Self {
        let (mut definitions, mut sets) = (definitions.clone(), HashMap::<Var, usize>::new());
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                *sets.entry(*var).or_default() += 1;
            }
        });
        let mut search = |stmts: &[Stmt]| {
            for pair in stmts.windows(2) {
                let [Stmt::If(left, then, otherwise), Stmt::Let(result, Expr::Read(var))] = pair
                else {
                    continue;
                };
                let (Some(&Stmt::Set(one, yes)), Some(&Stmt::Set(other, no))) =
                    (then.last(), otherwise.last())
                else {
                    continue;
                };
                let is = |value: Value, truth: bool| {
                    definitions[value.0] == Some(Expr::Literal(truth.into()))
                };
                let lazy = match (is(no, false), is(yes, true)) {
                    _ if [one, other] != [*var; 2]
                        || sets[var] != 2
                        || kernel.type_of(yes) != kernel.type_of(*left) =>
                    {
                        continue;
                    }
                    (true, _) => Expr::Binary(BinaryOp::And, *left, yes),
                    (_, true) => Expr::Binary(BinaryOp::Or, *left, no),
                    _ => continue,
                };
                definitions[result.0] = Some(lazy);
            }
        };
        search(&kernel.body);
        walk(&kernel.body, &mut |stmt| stmt.lists().for_each(|list| search(list)));
        Self { kernel, definitions, all: Vec::new(), assumed: HashMap::new() }
    }

    /// The context in which a condition is also known.
    pub fn assume(&mut self, outer: Context, condition: Value, truth: bool) -> Context {
        if let Some(known) = self.assumed.get(&(outer, condition, truth)) {
            return *known;
        }
        let (mut pending, mut at) =
            (implied(self.kernel, &self.definitions, condition, truth), outer);
        pending.reverse();
        while let Some(fact) = pending.pop() {
            match fact {
                Fact::Is(..) => continue,
                Fact::Ordered { low, gap, high }
                    if let Some(Expr::Binary(BinaryOp::Min, a, b)) = self.definitions[high.0] =>
                {
                    pending.extend(
                        [a, b]
                            .map(|high| Fact::Ordered { low, gap, high })
                            .into_iter()
                            .filter(|_| at.len < FACT_LIMIT),
                    );
                }
                _ => {}
            }
            at = self.with(at, fact);
        }
        self.assumed.insert((outer, condition, truth), at);
        at
    }

    pub fn with(&mut self, outer: Context, fact: Fact) -> Context {
        if outer.len == FACT_LIMIT {
            return outer;
        }
        self.all.push((fact, outer));
        Context { last: Some(self.all.len() - 1), len: outer.len + 1 }
    }

    /// Each fact from the earliest on, with the context before it.
    pub fn at(&self, at: Context) -> Vec<(Fact, Context)> {
        let entry = |at: Context| Some(self.all[at.last?]);
        let mut facts =
            Vec::from_iter(std::iter::successors(entry(at), |(_, before)| entry(*before)));
        facts.reverse();
        facts
    }

    /// Whether `a + least <= b` is one of them.
    pub fn orders(&self, at: Context, a: Value, least: u8, b: Value) -> bool {
        self.at(at).iter().any(|(fact, _)| matches!(*fact, Fact::Ordered { low, gap, high } if (low, high) == (a, b) && gap >= least))
    }
}
