//! Gathers a proof. It takes on only what holds for an example of a launch.

use std::collections::{HashMap, HashSet};

use super::proof::{Goal, Launch, Proof, TERM_LIMIT, Term};
use crate::interval::Interval;

/// The most terms that are tried, of which a proof needs few.
const MOST_TRIED: usize = 30_000;

/// A term's number.
pub type Bound = usize;

pub struct Claims<'a> {
    example: &'a dyn Launch,
    proof: Proof,
    /// Each term's interval in the example.
    found: Vec<Interval>,
    numbers: HashMap<Term, Bound>,
    /// The goals without which a term is no true bound.
    premises: HashMap<Bound, Vec<Goal>>,
    needed: HashSet<Bound>,
    required: HashSet<Goal>,
}

impl<'a> Claims<'a> {
    pub fn new(example: &'a dyn Launch) -> Self {
        Self {
            example,
            proof: Proof::default(),
            found: Vec::new(),
            numbers: HashMap::new(),
            premises: HashMap::new(),
            needed: HashSet::new(),
            required: HashSet::new(),
        }
    }

    pub fn add(&mut self, mut term: Term) -> Option<Bound> {
        let (interval, operands) = (term.evaluate(self.example, &self.found), self.operands(term));
        if !operands.is_empty() && operands.iter().all(|operand| self.is_fixed(*operand)) {
            term = Term::Fixed(interval);
        }
        match self.numbers.get(&term) {
            Some(known) => Some(*known),
            None => {
                let number = self.add_apart(term)?;
                self.numbers.insert(term, number);
                Some(number)
            }
        }
    }

    /// Adds a term that is neither folded nor shared, so that it can be given premises.
    pub fn add_apart(&mut self, term: Term) -> Option<Bound> {
        (self.found.len() < MOST_TRIED).then(|| {
            self.found.push(term.evaluate(self.example, &self.found));
            self.proof.terms.push(term);
            self.found.len() - 1
        })
    }

    pub fn fixed(&mut self, low: i128, high: i128) -> Option<Bound> {
        self.add(Term::Fixed(Interval(low, high)))
    }

    fn operands(&self, mut term: Term) -> Vec<Bound> {
        term.operands().into_iter().map(|operand| *operand).collect()
    }

    /// Whether it is the same in every launch.
    pub fn is_fixed(&self, term: Bound) -> bool {
        matches!(self.proof.terms[term], Term::Fixed(_))
    }

    pub fn holds(&self, goal: Goal) -> bool {
        goal.holds(self.example, &self.found)
    }

    pub fn rest_on(&mut self, term: Bound, premise: Goal) {
        self.premises.entry(term).or_default().push(premise);
    }

    fn is_settled(&self, mut goal: Goal) -> bool {
        !matches!(goal, Goal::Aligned(_))
            && goal.operands().into_iter().all(|term| self.is_fixed(*term))
    }

    /// Adds all of the goals with their premises, or none if one fails or the proof would be too long.
    pub fn require(&mut self, goals: &[Goal]) -> bool {
        let (mut pending, mut new_goals, mut new_terms) =
            (goals.to_vec(), Vec::new(), HashSet::new());
        while let Some(mut goal) = pending.pop() {
            if !self.holds(goal) {
                return false;
            }
            if self.is_settled(goal) || self.required.contains(&goal) || new_goals.contains(&goal) {
                continue;
            }
            new_goals.push(goal);
            let mut terms = Vec::from_iter(goal.operands().into_iter().map(|term| *term));
            while let Some(term) = terms.pop() {
                if !self.needed.contains(&term) && new_terms.insert(term) {
                    terms.extend(self.operands(self.proof.terms[term]));
                    pending.extend(self.premises.get(&term).into_iter().flatten());
                }
            }
        }
        if self.needed.len() + new_terms.len() > TERM_LIMIT {
            return false;
        }
        self.needed.extend(new_terms);
        self.required.extend(&new_goals);
        self.proof.goals.extend(new_goals);
        true
    }

    pub fn finish(self) -> Proof {
        self.proof.trimmed()
    }
}
