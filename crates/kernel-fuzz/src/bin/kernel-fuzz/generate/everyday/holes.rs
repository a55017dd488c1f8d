//! Expands the text of a rule. `~` becomes a number of its own, and backticks enclose a hole.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `T` | an expression of that type |
//! | `A, &B -> T` | a closure or a function |
//! | `fn A -> T` | the name of a new function |
//! | `iter T`, `back T`, `exact T` | an iterator; one with two ends; one with a length too |
//! | `same T` | an iterator that can do what this rule was asked for |
//! | `slices S` | an `exact` iterator of slices |
//! | `step T`, `edit T` | a statement that uses the iterator `it`, or changes the slice `row` |
//! | `hash T`, `hash T = e` | a `u64` that depends on all of a new expression, or of `e` |
//! | `let A`, `if A` | `let pattern = value`, with a pattern that cannot fail, or can |
//! | `else A => T` | `let pattern = value else { return .. }` |
//! | `bind A`, `case A` | a pattern that cannot fail; one that can, perhaps with a guard |
//! | `arms A => T` | the arms of a `match` |
//! | `use x: T`, `steady x: T` | nothing, but later holes see the variable; `steady` is uniform |
//! | `end` | nothing, but later holes do not see the last hole's variables |
//! | `impl A` | nothing, but `A` implements `Score` |
//! | `uniform hole`, `move hole` | that hole, with uniform values alone, or `move` closures alone |
//! | `below 4`, `literal I`, `type T`, `one a b` | a small `usize`; a literal; a type; a word |

use super::iterators::Ability;
use super::types::{Bindings, Type, split};
use super::{Context, Writer, probes};

/// The holes that take no share of a rule's size.
const SMALL: [&str; 9] =
    ["use", "steady", "end", "impl", "below", "literal", "type", "one", "bind"];

const BINDING: [&str; 7] = ["let", "if", "else", "bind", "case", "use", "steady"];

/// Puts an expression in parentheses, unless it can be an operand or a receiver as it is.
pub fn operand(text: String) -> String {
    let mut depth = 0;
    let is_loose = |c| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        c == ' ' && depth == 0
    };
    if text.starts_with(['{', '!', '-', '*', '&']) || text.contains(is_loose) {
        format!("({text})")
    } else {
        text
    }
}

fn keyword(hole: &str) -> (&str, &str) {
    hole.split_once(' ').unwrap_or((hole, ""))
}

impl Writer {
    /// The holes share `size`, which counts rules other than leaves.
    pub fn expand(&mut self, text: &str, mut bindings: Bindings, size: usize) -> String {
        self.expansions += 1;
        let text = text.replace('~', &self.expansions.to_string());
        let parts: Vec<_> = text.split('`').collect();
        let holes = (1..parts.len()).step_by(2);
        let mut sizes = vec![0; parts.len()];
        let mut growing = Vec::new();
        for at in holes.clone() {
            let shares = match keyword(parts[at]) {
                (word, _) if SMALL.contains(&word) => 0,
                ("hash", rest) if rest.contains('=') => 0,
                ("iter" | "back" | "exact", _) => 3,
                _ => 1,
            };
            growing.extend(std::iter::repeat_n(at, shares));
        }
        if !growing.is_empty() {
            (0..size).for_each(|_| sizes[self.pick(&growing)] += 1);
        }
        self.scoped(|this| {
            let (mut written, mut marks) = (parts[0].to_owned(), Vec::new());
            for at in holes {
                let (hole, after) = (parts[at], parts[at + 1]);
                if BINDING.contains(&keyword(hole).0) {
                    marks.push(this.scope.len());
                }
                if hole == "end" {
                    this.scope.truncate(marks.pop().expect("a hole that binds comes first"));
                } else {
                    let stands_alone =
                        ["(", ", ", " = ", "{ "].iter().any(|s| written.ends_with(s))
                            && [")", ",", ";", " }"].iter().any(|s| after.starts_with(s));
                    written += &this.fill(hole, &mut bindings, sizes[at], stands_alone);
                }
                written += after;
            }
            written
        })
    }

    fn fill(&mut self, hole: &str, bindings: &mut Bindings, size: usize, alone: bool) -> String {
        let (word, rest) = keyword(hole);
        let context = self.context;
        if let "uniform" | "move" = word {
            let is_uniform = context.is_uniform || word == "uniform";
            let must_move = context.must_move || word == "move";
            let inner = Context { is_uniform, must_move, ..context };
            return self.within(inner, |this| this.fill(rest, bindings, size, alone));
        }
        let mut ty = |this: &mut Self, text: &str| this.resolve(&Type::parse(text), bindings);
        if let Some((parameters, result)) = hole.split_once(" -> ") {
            let result = ty(self, result);
            let parameters: Vec<_> = split(parameters.trim_start_matches("fn "))
                .map(|text| match text.strip_prefix('&').filter(|text| !text.starts_with('[')) {
                    Some(text) => ("&", ty(self, text)),
                    None => ("", ty(self, text)),
                })
                .collect();
            return match word {
                "fn" => self.function(&parameters, &result, size),
                _ => self.closure(&parameters, &result, size),
            };
        }
        if let Some((matched, result)) = rest.split_once(" => ") {
            let (matched, result) = (ty(self, matched), ty(self, result));
            return match word {
                "arms" => self.arms(&matched, &result, size),
                _ => self.let_else(&matched, &result, size),
            };
        }
        let text = match word {
            "one" => return self.pick(&rest.split(' ').collect::<Vec<_>>()).into(),
            "use" | "steady" => {
                let (name, declared) = rest.split_once(": ").expect("a variable has a type");
                let declared = ty(self, declared);
                self.context.is_uniform |= word == "steady";
                self.declare(name, &declared);
                self.context = context;
                return String::new();
            }
            "below" => self.below(rest.parse().expect("a limit is a number")),
            "hash" => {
                let (hashed, given) = rest.split_once(" = ").unzip();
                let hashed = ty(self, hashed.unwrap_or(rest));
                let value = given.map_or_else(|| self.value(&hashed, size), String::from);
                hashed.hash(&operand(value))
            }
            "type" | "literal" | "impl" | "let" | "if" | "bind" | "case" | "step" | "edit"
            | "iter" | "back" | "exact" | "slices" => {
                let ty = ty(self, rest);
                return self.fill_typed(word, &ty, size);
            }
            _ => {
                let ty = ty(self, hole);
                self.value(&ty, size)
            }
        };
        if alone { text } else { operand(text) }
    }

    /// Fills a hole that is a word and a type.
    fn fill_typed(&mut self, word: &str, ty: &Type, size: usize) -> String {
        match word {
            "type" => ty.to_string(),
            "literal" => operand(self.literal(ty)),
            "impl" => {
                self.implement(ty);
                String::new()
            }
            "let" | "if" => {
                let value = operand(self.value(ty, size));
                format!("let {} = {value}", self.pattern(ty, word == "if"))
            }
            "bind" => self.pattern(ty, false),
            "case" => self.case(ty, size),
            "step" => self.apply(probes::STEPS, ty, size),
            "edit" => self.apply(probes::EDITS, ty, size),
            "iter" => self.iterator(Ability::Forward, ty, size),
            "back" => self.iterator(Ability::Back, ty, size),
            "exact" => self.iterator(Ability::Exact, ty, size),
            _ => self.slices(ty, size),
        }
    }
}
