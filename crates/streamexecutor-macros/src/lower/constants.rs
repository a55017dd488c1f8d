//! Literals, and the constants that rustc evaluates.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::object::Object;
use super::{Flow, Lowering};
use crate::ir::{Expr, Layout, Scalar, Space, Symbol, Table, Value};
use crate::resolve::ty::{Family, Shape, Ty, family, integer_constant, is_integer};

impl Lowering<'_> {
    pub(super) fn integer_literal(&mut self, ty: Scalar, number: i128) -> Flow<Value> {
        match is_integer(ty) || ty == Scalar::Bool {
            true => Ok(self.integer(ty, number)),
            false => self.fail("expected an integer here"),
        }
    }

    pub(super) fn float_literal(&mut self, ty: Scalar, digits: &str) -> Flow<Value> {
        let bits = match ty {
            Scalar::F32 => digits.parse::<f32>().map(|number| number.to_bits().into()).ok(),
            Scalar::F64 => digits.parse::<f64>().map(f64::to_bits).ok(),
            _ => None,
        };
        match bits {
            Some(bits) => Ok(self.define(ty, Expr::Literal(bits))),
            None => self.fail("expected an `f32` or an `f64` here"),
        }
    }

    pub(super) fn const_argument(&mut self, argument: &Ty, ty: Scalar) -> Flow<Value> {
        match argument {
            Ty::Known(number) => self.integer_literal(ty, *number),
            Ty::Symbol(symbol) => Ok(self.define(ty, Expr::Constant(Symbol(*symbol)))),
            _ => self.fail("expected a constant here"),
        }
    }

    /// A constant such as `T::MAX`, whose own type is `ty`.
    pub(super) fn associated(&mut self, owner: Scalar, name: &str, ty: Scalar) -> Flow<Value> {
        if let Some(number) = integer_constant(owner, name) {
            return self.integer_literal(ty, number);
        }
        if let Some(bits) = float_constant(owner, name) {
            return Ok(self.define(owner, Expr::Literal(bits)));
        }
        let (root, item) = (&self.program.root, syn::Ident::new(name, Span::call_site()));
        let path = self.program.rust_type(&Ty::Scalar(owner), &self.types);
        let tokens = match (family(owner), name) {
            _ if ty != owner => return self.fail(format!("only concrete integers have `{name}`")),
            (Family::Half, _) => quote!(#path::#item),
            (_, "ZERO" | "ONE" | "MIN" | "MAX") => quote!(<#path as #root::Scalar>::#item),
            _ => quote!(<#path as #root::Float>::#item),
        };
        Ok(self.symbolic(ty, tokens))
    }

    fn symbolic(&mut self, ty: Scalar, tokens: TokenStream) -> Value {
        let symbol = self.program.intern(tokens);
        self.define(ty, Expr::Constant(symbol))
    }

    /// The value of all zero bits.
    pub(super) fn zeroed(&mut self, model: &Object) -> Flow<Object> {
        Ok(match model {
            Object::Cell(cell) if family(cell.ty) == Family::Generic => {
                let zero = self.define(Scalar::F32, Expr::Literal(0));
                Object::Value(self.cast(zero, cell.ty)?)
            }
            Object::Cell(cell) => Object::Value(self.define(cell.ty, Expr::Literal(0))),
            Object::Fields(fields) => {
                Object::Fields(fields.iter().map(|field| self.zeroed(field)).collect::<Flow<_>>()?)
            }
            Object::Array(array) => {
                let element = self.zeroed(&array.element)?;
                Object::Array(
                    super::object::Array { element, repeated: true, ..(**array).clone() }.into(),
                )
            }
            other => other.clone(),
        })
    }

    /// The value of a Rust constant expression, which rustc checks to have the type `ty`.
    pub(super) fn constant(&mut self, tokens: TokenStream, ty: &Ty) -> Flow<Object> {
        self.spend(1)?;
        if let Ty::Scalar(scalar) = ty {
            return Ok(Object::Value(self.symbolic(*scalar, tokens)));
        }
        match (self.program.layout(ty)?, ty.parts()) {
            (Some(layout @ Layout::Array(..)), _) => self.table(tokens, ty, layout),
            // A table spares naming the fields, which may be private.
            (Some(Layout::Record(_)), _) => {
                let one =
                    self.constant(quote!([#tokens]), &Shape::Array.of([ty.clone(), Ty::Known(1)]))?;
                let (one, index) = (self.as_array(&one)?, self.usize(0));
                self.element(&one, index).and_then(|record| self.read(&record))
            }
            (_, Some((Shape::Tuple, parts))) => {
                let fields = parts.iter().enumerate().map(|(index, part)| {
                    let index = syn::Index::from(index);
                    self.constant(quote!(#tokens.#index), part)
                });
                Ok(Object::Fields(fields.collect::<Flow<_>>()?))
            }
            (_, Some((Shape::Array, [element, Ty::Known(len)]))) => {
                let elements =
                    (0..*len as usize).map(|i| self.constant(quote!(#tokens[#i]), element));
                let elements = elements.collect::<Flow<Vec<_>>>()?;
                self.array_of(&elements, None).and_then(|array| self.freeze(&array))
            }
            (_, Some((Shape::Ref { .. }, [target]))) => {
                let (tokens, target) = match target.parts() {
                    Some((Shape::Slice, [element])) => {
                        let len = self.program.symbol(quote!(#tokens.len()));
                        let array = quote!((*#tokens.first_chunk::<{ #tokens.len() }>().unwrap()));
                        (array, Shape::Array.of([element.clone(), len]))
                    }
                    _ => (quote!((*#tokens)), target.clone()),
                };
                Ok(self.constant(tokens, &target)?.borrowed())
            }
            _ => {
                self.fail("give this constant elements of plain data, or a plain number as length")
            }
        }
    }

    fn table(&mut self, tokens: TokenStream, ty: &Ty, layout: Layout) -> Flow<Object> {
        let key = tokens.to_string();
        let mem = match self.tables.get(&key) {
            Some(mem) => *mem,
            None => {
                self.assertions.extend(self.program.layout_assertions(ty)?);
                let written = self.program.rust_type(ty, &[]);
                let typed = quote!(::core::convert::identity::<#written>(#tokens));
                let table = Table::Symbolic(self.program.intern(typed));
                self.memory("table".to_owned(), Space::Table(table), layout)
            }
        };
        self.tables.insert(key, mem);
        self.cells(ty, mem, &[])
    }
}

fn float_constant(ty: Scalar, name: &str) -> Option<u64> {
    macro_rules! bits {
        ($float:ident) => {
            match name {
                "ZERO" => 0.0,
                "ONE" => 1.0,
                "MIN" => $float::MIN,
                "MAX" => $float::MAX,
                "INFINITY" => $float::INFINITY,
                "NEG_INFINITY" => $float::NEG_INFINITY,
                "NAN" => $float::NAN,
                "EPSILON" => $float::EPSILON,
                "MIN_POSITIVE" => $float::MIN_POSITIVE,
                _ => return None,
            }
            .to_bits()
        };
    }
    match ty {
        Scalar::F32 => Some(bits!(f32).into()),
        Scalar::F64 => Some(bits!(f64)),
        _ => None,
    }
}
