//! Structs with several impls that a call or an operator could mean. Each gives its own number.

use super::{Generator, Ty};

impl Generator {
    /// Writes a struct of one `u32`, and puts one in the variable `s`.
    fn new_struct(&mut self) -> String {
        let (name, value) = (self.name("S"), self.any_word());
        self.items.push(format!("#[derive(Clone, Copy)] pub struct {name}(u32);"));
        self.line(format!("let mut s = {name}({value});"));
        name
    }

    /// Writes the impls in any order, since none may win by coming first.
    fn add_impls(&mut self, mut impls: Vec<String>) {
        self.rng.shuffle(&mut impls);
        self.items.append(&mut impls);
    }

    fn record_some(&mut self, mut uses: Vec<String>) {
        self.rng.shuffle(&mut uses);
        for text in uses.iter().take(6) {
            self.record(&format!("({text})"), Ty::U32);
        }
    }

    pub(super) fn probe_methods(&mut self) {
        let (name, method) = (self.new_struct(), self.name("method"));
        let mut uses: Vec<_> = ["s", "(&s)", "(&mut s)", "(&&s)"]
            .map(|receiver| format!("{receiver}.{method}()"))
            .into();
        let mut impls = Vec::new();
        // Two traits with one type of receiver would be ambiguous.
        let receivers = [("self", "s"), ("&self", "&s"), ("&mut self", "&mut s")];
        let always = self.rng.usize(..2);
        for (number, (receiver, argument)) in receivers.into_iter().enumerate() {
            if number != always && self.chance(50) {
                continue;
            }
            let of = self.name("Trait");
            let (owner, receiver) = match number == 1 && self.chance(40) {
                true => (format!("&{name}"), "self"),
                false => (name.clone(), receiver),
            };
            let signature = format!("fn {method}({receiver}) -> u32");
            self.items.push(format!("trait {of} {{ const K: u32; {signature}; }}"));
            impls.push(format!(
                "impl {of} for {owner} {{ const K: u32 = {number}; {signature} {{ self.0 * 8 + {number} }} }}"
            ));
            uses.push(format!("<{owner} as {of}>::{method}({argument})"));
            uses.push(format!("{of}::{method}({argument})"));
            uses.push(format!("<{owner} as {of}>::K"));
        }
        if self.chance(60) {
            let (receiver, argument) = self.pick(&receivers);
            impls.push(format!(
                "impl {name} {{ const K: u32 = 7; fn {method}({receiver}) -> u32 {{ self.0 * 8 + 7 }} }}"
            ));
            uses.extend([format!("{name}::{method}({argument})"), format!("{name}::K")]);
        }
        if self.chance(30) {
            // The array's own method comes before that of the slice which it coerces to.
            let of = self.name("Trait");
            self.items.push(format!("trait {of} {{ fn len(&self) -> usize; }}"));
            impls.push(format!("impl {of} for [{name}; 2] {{ fn len(&self) -> usize {{ 9 }} }}"));
            uses.extend(["[s; 2].len() as u32".into(), "[s; 2][..].len() as u32".into()]);
        }
        self.add_impls(impls);
        self.record_some(uses);
    }

    pub(super) fn probe_operators(&mut self) {
        let name = self.new_struct();
        let (of, method, op) = self.pick(&[
            ("Add", "add", "+"),
            ("Mul", "mul", "*"),
            ("BitXor", "bitxor", "^"),
            ("Shl", "shl", "<<"),
        ]);
        let structs = [(name.clone(), "s", ".0"), (format!("&{name}"), "&s", ".0")];
        let numbers = [("u8", "3u8"), ("i32", "3"), ("u32", "3u32"), ("bool", "true")];
        let rights =
            structs.iter().cloned().chain(numbers.map(|(ty, text)| (ty.into(), text, " as u32")));
        let (mut impls, mut uses) = (Vec::new(), Vec::new());
        for (right, operand, unwrap) in rights {
            for (left, receiver, _) in &structs {
                if self.chance(35) {
                    let value = format!("self.0 * 64 + other{unwrap} + {}", impls.len() * 4);
                    impls.push(format!(
                        "impl std::ops::{of}<{right}> for {left} {{ type Output = u32; \
                         fn {method}(self, other: {right}) -> u32 {{ {value} }} }}"
                    ));
                    uses.push(format!("{receiver} {op} {operand}"));
                }
            }
            if self.chance(25) {
                let value = format!("other{unwrap} + {}", impls.len() * 4);
                impls.push(format!(
                    "impl std::ops::{of}Assign<{right}> for {name} {{ \
                     fn {method}_assign(&mut self, other: {right}) {{ self.0 += {value}; }} }}"
                ));
                uses.push(format!("{{ let mut t = s; t {op}= {operand}; t.0 }}"));
            }
            if right != name && self.chance(40) {
                let value = format!("other{unwrap} + {}", impls.len() * 4);
                impls.push(format!(
                    "impl From<{right}> for {name} {{ fn from(other: {right}) -> Self {{ Self({value}) }} }}"
                ));
                uses.push(format!("{name}::from({operand}).0"));
                uses.push(format!("{{ let t: {name} = ({operand}).into(); t.0 }}"));
            }
        }
        for (owner, operand, _) in &structs {
            if self.chance(30) {
                impls.push(format!(
                    "impl std::ops::Not for {owner} {{ type Output = u32; fn not(self) -> u32 {{ self.0 + {} }} }}",
                    impls.len()
                ));
                uses.push(format!("!{operand}"));
            }
        }
        if self.chance(40) {
            impls.push(format!(
                "impl From<{name}> for u32 {{ fn from(s: {name}) -> u32 {{ !s.0 }} }}"
            ));
            uses.extend(["u32::from(s)".into(), "u32::from(s.0 as u8)".into()]);
        }
        if self.chance(40) {
            impls.push(format!(
                "impl PartialEq for {name} {{ fn eq(&self, other: &Self) -> bool {{ self.0 % 2 == other.0 }} \
                 fn ne(&self, other: &Self) -> bool {{ self.0 % 3 == other.0 }} }}"
            ));
            uses.extend([format!("(s == {name}(1)) as u32"), format!("(&s != &{name}(1)) as u32")]);
        }
        if self.chance(30) {
            // An operator never means an inherent method.
            impls.push(format!("impl {name} {{ fn {method}(self, _: Self) -> u32 {{ 1 }} }}"));
            uses.push(format!("s.{method}(s)"));
        }
        self.add_impls(impls);
        self.record_some(uses);
    }
}
