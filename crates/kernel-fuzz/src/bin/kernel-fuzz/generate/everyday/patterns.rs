//! Patterns, and the hash of a value, both from the variants of a type.

use super::Writer;
use super::holes::operand;
use super::types::Type;

/// Used in turn, so that variables shadow each other and clash with those of macros.
const NAMES: [&str; 8] = ["a", "held", "b", "x", "c", "value", "y", "z"];

/// The most variables in a pattern. A closure has two patterns, and no name may be in both.
const MOST_VARIABLES: usize = NAMES.len() / 2;

/// Puts the fields in the place of a variant's underscores.
fn with_fields(variant: &str, fields: impl IntoIterator<Item = String>) -> String {
    let mut fields = fields.into_iter();
    variant.split('_').flat_map(|part| [part.into(), fields.next().unwrap_or_default()]).collect()
}

impl Type {
    /// A `u64` that depends on all of `value`, which is an operand.
    pub fn hash(&self, value: &str) -> String {
        match &*self.name {
            "u128" | "i128" => format!("({value} % 0xffff_ffff_ffff_ffc5) as u64"),
            "&[" => format!("{value}.iter().fold(1u64, |sum, &d| sum * 31 + d as u64)"),
            "[" => {
                let element = operand(self.arguments[0].hash("d"));
                format!(
                    "{{ let mut sum = 0u64; for d in {value} {{ sum = sum * 31 + {element}; }} sum }}"
                )
            }
            _ if self.arguments.is_empty() => format!("{value} as u64"),
            _ => {
                let arm = |((variant, fields), number): ((&str, Vec<Type>), u64)| {
                    let names = (0..fields.len()).map(|at| format!("d{at}"));
                    let terms = fields.iter().zip(names.clone()).zip([5, 1021]);
                    let terms = terms.map(|((ty, name), factor)| {
                        format!(" + {} * {factor}", operand(ty.hash(&name)))
                    });
                    let sum: String = terms.collect();
                    format!("{} => {number}u64{sum}", with_fields(variant, names))
                };
                let arms: Vec<_> = self.variants().into_iter().zip(1..).map(arm).collect();
                format!("match {value} {{ {} }}", arms.join(", "))
            }
        }
    }

    fn contains(&self, part: &Self) -> bool {
        self == part || self.arguments.iter().any(|ty| ty.contains(part))
    }
}

impl Writer {
    /// Declares the variables that it binds.
    pub fn pattern(&mut self, ty: &Type, may_fail: bool) -> String {
        let limit = self.variables + MOST_VARIABLES;
        if may_fail && !ty.arguments.is_empty() && self.chance(30) {
            let mut part = self.pick(&ty.arguments);
            if !part.arguments.is_empty() && self.chance(60) {
                part = self.pick(&part.arguments);
            }
            let name = self.bind(&part);
            let [first, second] = [(); 2].map(|()| self.alternative(ty, &part, &name));
            return format!("({first} | {second})");
        }
        if may_fail { self.test(ty, limit) } else { self.subpattern(ty, false, limit) }
    }

    pub fn bind(&mut self, ty: &Type) -> String {
        let name = NAMES[self.variables % NAMES.len()];
        self.variables += 1;
        self.declare(name, ty);
        name.into()
    }

    /// Binds variables only until `limit` have been bound.
    fn subpattern(&mut self, ty: &Type, may_fail: bool, limit: usize) -> String {
        let may_bind = self.variables < limit;
        if may_fail && self.chance(if may_bind { 35 } else { 50 }) {
            let name = (may_bind && self.chance(35)).then(|| self.bind(ty) + " @ ");
            name.unwrap_or_default() + &self.test(ty, limit)
        } else if ty.variants().len() == 1 && self.chance(75) {
            let (variant, fields) = ty.variants().remove(0);
            self.destructure(variant, &fields, false, limit)
        } else if may_bind && self.chance(92) {
            self.bind(ty)
        } else {
            "_".into()
        }
    }

    /// A pattern that looks at the value.
    fn test(&mut self, ty: &Type, limit: usize) -> String {
        let choices: &[&str] = match &*ty.name {
            "bool" => &["true", "false"],
            "char" => &["'a'..='z'", "('0'..='9' | 'A')", "'\\0'..' '"],
            name if ty.is_integer() && name.starts_with('i') => {
                &["0", "(..0)", "-2..=5", "(1 | -1 | 7..)"]
            }
            _ if ty.is_integer() => &["0", "1..=6", "(0 | 2 | 9..)", "(..100)", "(4..)"],
            _ => {
                let (variant, fields) = self.pick(&ty.variants());
                return self.destructure(variant, &fields, true, limit);
            }
        };
        self.pick(choices).into()
    }

    fn destructure(&mut self, variant: &str, fields: &[Type], fails: bool, limit: usize) -> String {
        let variant = match variant {
            "[_, _, _]" => self.pick(&[variant, "[_, ..]", "[.., _]", "[_, .., _]"]),
            "Pair { left: _, right: _ }" => self.pick(&[variant, variant, "Pair { left: _, .. }"]),
            _ => variant,
        };
        let fields = &fields[..variant.matches('_').count()];
        with_fields(variant, fields.iter().map(|ty| self.subpattern(ty, fails, limit)))
    }

    /// A pattern that binds only `name`, at some place of the type `part`.
    fn alternative(&mut self, ty: &Type, part: &Type, name: &str) -> String {
        if ty == part {
            return match self.chance(40) {
                true => format!("{name} @ {}", self.test(ty, 0)),
                false => name.into(),
            };
        }
        let mut places = Vec::new();
        for (variant, fields) in ty.variants() {
            let suitable = (0..fields.len()).filter(|&at| fields[at].contains(part));
            places.extend(suitable.map(|at| (variant, fields.clone(), at)));
        }
        let (variant, fields, chosen) = self.pick(&places);
        let fields = fields.iter().enumerate().map(|(at, ty)| match at == chosen {
            true => self.alternative(ty, part, name),
            false => self.subpattern(ty, true, 0),
        });
        with_fields(variant, fields)
    }

    pub fn case(&mut self, ty: &Type, size: usize) -> String {
        let pattern = self.pattern(ty, true);
        if self.chance(55) {
            return pattern;
        }
        format!("{pattern} if {}", operand(self.value(&Type::parse("bool"), size)))
    }

    /// Some arms that may fail, and then one for each variant or one for all.
    pub fn arms(&mut self, ty: &Type, result: &Type, size: usize) -> String {
        let (mut arms, tests) = (Vec::new(), self.rng.usize(1..3));
        for at in 0..tests {
            arms.push(self.scoped(|this| {
                let case = this.case(ty, 0);
                format!("{case} => {}", this.value(result, (size + at) / tests))
            }));
        }
        let mut rest = ty.variants();
        if rest.is_empty() || self.chance(70) {
            rest = vec![("_", vec![ty.clone()])];
        }
        for (variant, fields) in rest {
            arms.push(self.scoped(|this| {
                let limit = this.variables + MOST_VARIABLES;
                let pattern = this.destructure(variant, &fields, false, limit);
                format!("{pattern} => {}", this.value(result, 0))
            }));
        }
        arms.join(", ")
    }

    pub fn let_else(&mut self, ty: &Type, result: &Type, size: usize) -> String {
        let (value, early) = (operand(self.value(ty, size)), self.value(result, 0));
        format!("let {} = {value} else {{ return {early} }}", self.pattern(ty, true))
    }
}
