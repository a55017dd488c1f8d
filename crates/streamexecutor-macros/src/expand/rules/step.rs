//! One step of expansion: finds the rule that matches, and transcribes it.
//!
//! Like rustc, the matcher follows all readings at once. It does not look for ambiguity, which
//! rustc reports.

use std::collections::{HashMap, HashSet};

use proc_macro2::{TokenStream, TokenTree};

use super::definition::{Part, Repetition, Rule};
use super::fragments;
use super::marks::{Context, marked};
use super::tokens::{Budget, list, regroup, token_len, token_text};

pub fn expand(
    rules: &[Rule],
    arguments: TokenStream,
    budget: &mut Budget,
    mark: &mut dyn FnMut(Context) -> Context,
) -> Option<TokenStream> {
    let arguments = list(arguments);
    let (rule, bindings) = rules.iter().find_map(|rule| {
        let mut matcher = Matcher { budget, turns: Vec::new(), log: Vec::new() };
        let last = matcher.whole(&rule.matcher, &arguments, None)?.latest;
        let entries = std::iter::successors(last, |&at| matcher.log[at].0);
        Some((rule, entries.map(|at| matcher.log[at].1.clone()).collect()))
    })?;
    let mut output = Vec::new();
    Transcriber { bindings, budget, mark, turns: Vec::new() }
        .parts(&rule.transcriber, &mut output)?;
    Some(output.into_iter().collect())
}

/// A variable, and the turn of each repetition around it.
type Key = (String, Vec<usize>);

#[derive(Clone)]
enum Bound {
    Tokens(Vec<TokenTree>),
    /// The variable is in a further repetition, which had this many turns.
    Turns(usize),
}

/// One way to match the tokens so far.
#[derive(Clone, Copy)]
struct Reading {
    at: usize,
    /// Its latest entry in the log.
    latest: Option<usize>,
}

struct Matcher<'a> {
    budget: &'a mut Budget,
    turns: Vec<usize>,
    /// What all readings have bound, each entry with the one before it in its reading.
    log: Vec<(Option<usize>, (Key, Bound))>,
}

impl Matcher<'_> {
    fn whole(
        &mut self,
        parts: &[Part],
        tokens: &[TokenTree],
        latest: Option<usize>,
    ) -> Option<Reading> {
        let readings = self.parts(parts, tokens, vec![Reading { at: 0, latest }]);
        readings.into_iter().find(|reading| reading.at == tokens.len())
    }

    fn parts(&mut self, parts: &[Part], tokens: &[TokenTree], start: Vec<Reading>) -> Vec<Reading> {
        parts.iter().fold(start, |readings, part| match part {
            Part::Repetition(repetition) => self.repetition(repetition, tokens, readings),
            _ => readings.into_iter().filter_map(|it| self.single(part, tokens, it)).collect(),
        })
    }

    fn single(&mut self, part: &Part, tokens: &[TokenTree], from: Reading) -> Option<Reading> {
        self.budget.spend(1)?;
        let rest = tokens.get(from.at..)?;
        match (part, rest.first()?) {
            (Part::Token(token), _) => after(token, tokens, from),
            (Part::Group(wanted, parts), TokenTree::Group(group))
                if wanted.delimiter() == group.delimiter() =>
            {
                let inside = self.whole(parts, &list(group.stream()), from.latest)?;
                Some(Reading { at: from.at + 1, ..inside })
            }
            (Part::Variable { name, kind, .. }, _) => {
                let len = fragments::len(kind, rest, self.budget)?;
                let bound = Bound::Tokens(fragments::wrap(kind, rest.get(..len)?));
                Some(self.bind(Reading { at: from.at + len, ..from }, name.to_string(), bound))
            }
            _ => None,
        }
    }

    fn repetition(
        &mut self,
        Repetition { body, separator, operator, names }: &Repetition,
        tokens: &[TokenTree],
        mut readings: Vec<Reading>,
    ) -> Vec<Reading> {
        let (mut ended, mut seen) = (Vec::new(), HashSet::new());
        for turn in 0.. {
            if turn > 0 || *operator != '+' {
                readings.retain(|reading| seen.insert(reading.at));
                ended.extend(readings.iter().map(|&reading| {
                    let bind = |it, name: &String| self.bind(it, name.clone(), Bound::Turns(turn));
                    names.iter().fold(reading, bind)
                }));
            }
            if readings.is_empty() || (turn == 1 && *operator == '?') {
                break;
            }
            if turn > 0 && !separator.is_empty() {
                readings = readings.iter().filter_map(|&it| after(separator, tokens, it)).collect();
            }
            self.turns.push(turn);
            readings = self.parts(body, tokens, readings);
            self.turns.pop();
        }
        ended
    }

    fn bind(&mut self, reading: Reading, name: String, bound: Bound) -> Reading {
        self.log.push((reading.latest, ((name, self.turns.clone()), bound)));
        Reading { latest: Some(self.log.len() - 1), ..reading }
    }
}

/// The reading past this token, if it comes next.
fn after(token: &[TokenTree], tokens: &[TokenTree], from: Reading) -> Option<Reading> {
    let rest = tokens.get(from.at..)?;
    (token_text(rest)? == token_text(token)?)
        .then(|| Reading { at: from.at + token_len(rest), ..from })
}

struct Transcriber<'a> {
    bindings: HashMap<Key, Bound>,
    budget: &'a mut Budget,
    mark: &'a mut dyn FnMut(Context) -> Context,
    turns: Vec<usize>,
}

impl Transcriber<'_> {
    fn parts(&mut self, parts: &[Part], output: &mut Vec<TokenTree>) -> Option<()> {
        for (at, part) in parts.iter().enumerate() {
            self.budget.spend(1)?;
            match part {
                Part::Token(token) => {
                    let next = match parts.get(at + 1) {
                        Some(Part::Token(next)) => next.first(),
                        _ => None,
                    };
                    output.extend(token.iter().map(|tree| self.own(tree.clone(), next)));
                }
                Part::Group(group, parts) => {
                    let mut inside = Vec::new();
                    self.parts(parts, &mut inside)?;
                    output.push(regroup(group, inside.into_iter().collect()));
                }
                Part::Variable { dollar, name, .. } => {
                    match self.find(&name.to_string()).cloned() {
                        Some(Bound::Tokens(tokens)) => {
                            self.budget.admit(tokens.iter().cloned(), 0)?;
                            output.extend(tokens);
                        }
                        Some(Bound::Turns(_)) => return None,
                        // It belongs to a macro that this one defines.
                        None => {
                            output.extend([dollar.clone(), self.own(name.clone().into(), None)])
                        }
                    }
                }
                Part::Repetition(repetition) => self.repetition(repetition, output)?,
            }
        }
        Some(())
    }

    fn repetition(&mut self, repetition: &Repetition, output: &mut Vec<TokenTree>) -> Option<()> {
        let mut counts = repetition.names.iter().filter_map(|name| match self.find(name)? {
            Bound::Turns(count) => Some(*count),
            Bound::Tokens(_) => None,
        });
        let count = counts.next().filter(|&count| counts.all(|other| other == count))?;
        for turn in 0..count {
            if turn > 0 {
                output.extend(repetition.separator.iter().map(|it| self.own(it.clone(), None)));
            }
            self.turns.push(turn);
            self.parts(&repetition.body, output)?;
            self.turns.pop();
        }
        Some(())
    }

    /// A variable that is in fewer repetitions than its use follows the outer ones.
    fn find(&self, name: &str) -> Option<&Bound> {
        let key = |depth| (name.to_owned(), self.turns[..depth].to_vec());
        (0..=self.turns.len()).rev().find_map(|depth| self.bindings.get(&key(depth)))
    }

    /// Marks a token of the transcriber itself.
    fn own(&mut self, token: TokenTree, next: Option<&TokenTree>) -> TokenTree {
        let TokenTree::Group(group) = &token else { return marked(token, next, self.mark) };
        let inside = Vec::from_iter(group.stream());
        let is_fragment = fragments::open(&token).is_some();
        let own = inside.iter().enumerate().map(|(at, token)| match at {
            0 if is_fragment => token.clone(),
            _ => self.own(token.clone(), inside.get(at + 1)),
        });
        regroup(group, own.collect())
    }
}
