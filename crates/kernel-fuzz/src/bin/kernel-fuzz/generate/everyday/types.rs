//! The types of values, and the type variables of rules.
//!
//! A variable is a capital letter. `I` and `J` stand for integers, `S` for the element of an input
//! slice, `D` for a type that has a default, and the others for any type but a slice.

use std::collections::BTreeMap;
use std::fmt;

use super::Writer;

const INTEGERS: [&str; 11] =
    ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "u128", "i128"];

const ELEMENTS: [&str; 2] = ["u8", "i32"];

/// Types that are drawn more often than the others.
const COMMON: [&str; 4] = ["u8", "u32", "u32", "i32"];

const SIMPLE: [&str; 5] = ["bool", "char", "Level", "Level", "Ordering"];

const COMPOUND: [&str; 8] = [
    "Option<A>",
    "Option<A>",
    "Result<A, B>",
    "Shape<A>",
    "Shape<A>",
    "(A, B)",
    "Pair<A, B>",
    "[A; 3]",
];

pub type Bindings = BTreeMap<String, Type>;

/// Tuples, arrays and slices are named by their opening bracket, and closures `Fn`.
#[derive(Clone, PartialEq)]
pub struct Type {
    pub name: String,
    pub arguments: Vec<Type>,
}

impl Type {
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let brackets = [("&[", "]"), ("[", "; 3]"), ("(", ")")];
        let bracketed = brackets
            .iter()
            .find_map(|&(open, close)| Some((open, text.strip_prefix(open)?.strip_suffix(close)?)));
        let generic = || text.strip_suffix('>')?.split_once('<');
        let (name, list) = bracketed.or_else(generic).unwrap_or((text, ""));
        Self { name: name.into(), arguments: split(list).map(Self::parse).collect() }
    }

    pub fn is_integer(&self) -> bool {
        INTEGERS.contains(&&*self.name)
    }

    /// Whether it borrows nothing, so that it can go anywhere.
    pub fn is_plain(&self) -> bool {
        !matches!(&*self.name, "&[" | "Fn")
    }

    fn has_default(&self) -> bool {
        !matches!(&*self.name, "Result" | "Ordering")
            && self.arguments.iter().all(Self::has_default)
    }

    fn is_variable(&self) -> bool {
        self.name.len() == 1 && self.name.starts_with(char::is_uppercase)
    }

    fn suits(&self, variable: &str) -> bool {
        match variable {
            "I" | "J" => self.is_integer(),
            "S" => ELEMENTS.contains(&&*self.name),
            "D" => self.is_plain() && self.has_default(),
            _ => self.is_plain(),
        }
    }

    /// What its variables must be for it to be `ty`.
    pub fn unify(&self, ty: &Self) -> Option<Bindings> {
        if self.is_variable() {
            return ty.suits(&self.name).then(|| [(self.name.clone(), ty.clone())].into());
        }
        let mut bindings = (self.name == ty.name).then(Bindings::new)?;
        for (mine, theirs) in self.arguments.iter().zip(&ty.arguments) {
            for (name, ty) in mine.unify(theirs)? {
                if bindings.insert(name, ty.clone()).is_some_and(|earlier| earlier != ty) {
                    return None;
                }
            }
        }
        Some(bindings)
    }

    /// The ways to make one, with `_` for each field, and the fields' types. A scalar has none.
    pub fn variants(&self) -> Vec<(&'static str, Vec<Self>)> {
        let variants: &[(&str, &[usize])] = match &*self.name {
            "Option" => &[("Some(_)", &[0]), ("None", &[])],
            "Result" => &[("Ok(_)", &[0]), ("Err(_)", &[1])],
            "(" => &[("(_, _)", &[0, 1])],
            "[" => &[("[_, _, _]", &[0, 0, 0])],
            "Pair" => &[("Pair { left: _, right: _ }", &[0, 1])],
            "Level" => &[("Level::Low", &[]), ("Level::Mid", &[]), ("Level::High", &[])],
            "Ordering" => {
                &[("Ordering::Less", &[]), ("Ordering::Equal", &[]), ("Ordering::Greater", &[])]
            }
            "Shape" => &[
                ("Shape::Empty", &[]),
                ("Shape::Dot(_)", &[0]),
                ("Shape::Tagged { tag: _, inner: _ }", &[1, 0]),
            ],
            _ => &[],
        };
        // Only a shape's tag is not one of the arguments.
        let field = |&at: &usize| self.arguments.get(at).cloned().unwrap_or(Self::parse("u8"));
        variants.iter().map(|&(text, fields)| (text, fields.iter().map(field).collect())).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = self.arguments.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match &*self.name {
            "&[" => write!(f, "&[{list}]"),
            "[" => write!(f, "[{list}; 3]"),
            "(" => write!(f, "({list})"),
            name if list.is_empty() => f.write_str(name),
            name => write!(f, "{name}<{list}>"),
        }
    }
}

/// The parts between the commas that are outside all brackets.
pub fn split(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends_part = move |c| {
        depth += i32::from("([<".contains(c)) - i32::from(")]>".contains(c));
        c == ',' && depth == 0
    };
    list.split(ends_part).map(str::trim).filter(|part| !part.is_empty())
}

impl Writer {
    /// Replaces the variables of `ty`, and draws those that are not bound yet.
    pub fn resolve(&mut self, ty: &Type, bindings: &mut Bindings) -> Type {
        if ty.is_variable() {
            let bound = bindings.entry(ty.name.clone());
            return bound.or_insert_with(|| self.type_for(&ty.name)).clone();
        }
        let arguments = ty.arguments.iter().map(|ty| self.resolve(ty, bindings)).collect();
        Type { name: ty.name.clone(), arguments }
    }

    /// `M` is there to be matched, so it is more often compound.
    fn type_for(&mut self, variable: &str) -> Type {
        if let Some(known) = self.variable(25, |ty| ty.suits(variable)) {
            return known.ty;
        }
        loop {
            let depths = if variable == "M" { [1, 1, 1, 2] } else { [0, 0, 0, 1] };
            let depth = self.pick(&depths);
            let ty = self.random_type(depth);
            if ty.suits(variable) {
                return ty;
            }
        }
    }

    fn random_type(&mut self, depth: usize) -> Type {
        let names: &[&str] = match depth {
            0 => self.pick(&[&COMMON[..], &COMMON, &INTEGERS, &INTEGERS, &SIMPLE]),
            _ => &COMPOUND,
        };
        let mut ty = Type::parse(self.pick(names));
        for (at, argument) in ty.arguments.iter_mut().enumerate() {
            *argument = self.random_type(if at == 0 { depth - 1 } else { 0 });
        }
        ty
    }
}
