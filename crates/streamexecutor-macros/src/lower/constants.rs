//! Literals, and the constants that rustc evaluates.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::builder::scalar_of;
use super::object::Object;
use super::{Flow, Lowering};
use crate::ir::{Bytes, Expr, Layout, Len, Scalar, Space, Symbol, Table, Value};
use crate::resolve::ty::{
    Family, Shape, Ty, U8, family, integer_constant, is_integer, wide_constant,
};
use crate::resolve::{ConstId, FunctionId};

impl Lowering<'_> {
    fn integer_literal(&mut self, ty: Scalar, number: i128) -> Flow<Value> {
        match is_integer(ty) || ty == Scalar::Bool {
            true => Ok(self.integer(ty, number)),
            // The prelude writes integers for any type of number.
            false => self.float_literal(ty, &number.to_string()),
        }
    }

    pub(super) fn number(&mut self, ty: &Ty, number: i128) -> Flow<Object> {
        Ok(match (ty, scalar_of(ty)) {
            (_, Some(ty)) => Object::Value(self.integer_literal(ty, number)?),
            (Ty::Wide { .. }, _) => Object::Fields(
                [number, number >> 64]
                    .map(|half| Object::Value(self.integer(Scalar::U64, half)))
                    .into(),
            ),
            _ => return self.fail("expected a number here"),
        })
    }

    pub(super) fn float_literal(&mut self, ty: Scalar, digits: &str) -> Flow<Value> {
        let bits = match ty {
            Scalar::F32 => digits.parse::<f32>().map(|number| number.to_bits().into()).ok(),
            Scalar::F64 => digits.parse::<f64>().map(f64::to_bits).ok(),
            _ => return self.float_literal(Scalar::F32, digits).and_then(|it| self.cast(it, ty)),
        };
        match bits {
            Some(bits) => Ok(self.define(ty, Expr::Literal(bits))),
            None => self.fail("expected an `f32` or an `f64` here"),
        }
    }

    /// A reference to the bytes of a string or a byte string.
    pub(super) fn bytes(&mut self, bytes: &[u8], ty: &Ty) -> Flow<Object> {
        let whole = Shape::Array.of([U8, Ty::Known(bytes.len() as i128)]);
        let array = match (bytes, self.texts.get(bytes)) {
            ([], _) => Object::repeat(Ty::Known(0), Object::Undefined(U8)),
            (_, Some(&mem)) => self.cells(&whole, mem, &[])?,
            (_, None) => {
                let layout = Layout::Array(
                    Box::new(Layout::Scalar(Scalar::U8)),
                    Len::Known(bytes.len() as u64),
                );
                let mem = self.memory(
                    "text".into(),
                    Space::Table(Table::Known(Bytes(bytes.into()))),
                    layout,
                );
                self.texts.insert(bytes.into(), mem);
                self.cells(&whole, mem, &[])?
            }
        };
        if ty.target() == Some(&Ty::Str) {
            self.unsized_(&array.borrowed())
        } else {
            Ok(array.borrowed())
        }
    }

    /// A declared constant, with rustc's value for it if the checker could ask for that.
    pub(super) fn declared_constant(
        &mut self,
        id: ConstId,
        generics: Vec<Ty>,
        hoisted: Option<&TokenStream>,
        ty: &Ty,
    ) -> Flow<Object> {
        if let Some(tokens) = hoisted {
            return self.constant(tokens.clone(), ty);
        }
        let (id, generics) = self.constant_instance(id, generics)?;
        if let (_, Some(number)) = self.program.constant(id)? {
            return self.number(ty, number);
        }
        if let Some(tokens) = self.program.hoist_item(id, ty) {
            return self.constant(tokens, ty);
        }
        let function = self.program.constant_function(id);
        let compute = |this: &mut Self| this.inline(function, generics.clone(), Vec::new());
        // A scalar stays where it is used, since it may be a literal that spares whole branches.
        if ty.is_primitive() {
            compute(self)
        } else {
            self.once((function, 0, generics.clone()), compute)
        }
    }

    /// Lowers a value that depends on nothing once, at the start of the kernel, where it outlives all else.
    pub(super) fn once(
        &mut self,
        key: (FunctionId, usize, Vec<Ty>),
        lower: impl FnOnce(&mut Self) -> Flow<Object>,
    ) -> Flow<Object> {
        if let Some(known) = self.promoted.get(&key) {
            return Ok(known.clone());
        }
        let (before, list) = (self.mark(), self.list(lower)?);
        let Some(value) = list.value else { return self.unreachable() };
        self.lasting.push((before, self.mark()));
        self.prologue.extend(list.statements);
        self.promoted.insert(key, value.clone());
        Ok(value)
    }

    pub(super) fn const_argument(&mut self, argument: &Ty, ty: Scalar) -> Flow<Value> {
        match argument {
            Ty::Known(number) => self.integer_literal(ty, *number),
            Ty::Symbol(symbol) => Ok(self.define(ty, Expr::Constant(Symbol(*symbol)))),
            _ => self.fail("expected a constant here"),
        }
    }

    /// A constant such as `T::MAX`, whose own type is `ty`.
    pub(super) fn associated(&mut self, owner: &Ty, name: &str, ty: &Ty) -> Flow<Object> {
        match (owner, scalar_of(ty)) {
            (Ty::Wide { signed }, _) if let Some(number) = wide_constant(*signed, name) => {
                self.number(ty, number)
            }
            (Ty::Scalar(owner), Some(ty)) => self.of_scalar(*owner, name, ty).map(Object::Value),
            _ => self.fail(format!("only numbers have `{name}`")),
        }
    }

    pub(super) fn of_scalar(&mut self, owner: Scalar, name: &str, ty: Scalar) -> Flow<Value> {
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

    /// `size_of` or `align_of`.
    pub(super) fn measure(&mut self, name: &str, ty: &Ty) -> Flow<Value> {
        if !self.program.is_nameable(ty) {
            return self.fail(format!("kernels have `{name}` only for types that they can name"));
        }
        let (name, ty) =
            (syn::Ident::new(name, Span::call_site()), self.program.rust_type(ty, &self.types));
        Ok(self.symbolic(Scalar::Usize, quote!(::core::mem::#name::<#ty>())))
    }

    /// The value of a Rust constant expression, which rustc checks to have the type `ty`.
    pub(super) fn constant(&mut self, tokens: TokenStream, ty: &Ty) -> Flow<Object> {
        self.spend(1)?;
        match ty {
            Ty::Scalar(scalar) => return Ok(Object::Value(self.symbolic(*scalar, tokens))),
            Ty::Char => {
                return Ok(Object::Value(
                    self.symbolic(Scalar::U32, quote!((#tokens as ::core::primitive::u32))),
                ));
            }
            _ if ty.target() == Some(&Ty::Str) => {
                return self
                    .constant(quote!(#tokens.as_bytes()), &Shape::Slice.of([U8]).borrowed(false));
            }
            _ => {}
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
                self.array_of(&elements, element, None).and_then(|array| self.freeze(&array))
            }
            (_, Some((Shape::Ref { .. }, [target]))) => {
                let is_slice = target.is_unsized();
                let (tokens, target) = match target.parts() {
                    Some((Shape::Slice, [element])) => {
                        let len = self.program.symbol(quote!(#tokens.len()));
                        let array = quote!((*#tokens.first_chunk::<{ #tokens.len() }>().unwrap()));
                        (array, Shape::Array.of([element.clone(), len]))
                    }
                    _ => (quote!((*#tokens)), target.clone()),
                };
                let reference = self.constant(tokens, &target)?.borrowed();
                if is_slice { self.unsized_(&reference) } else { Ok(reference) }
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
                self.assertions.extend(self.program.layout_assertions(ty, &self.types)?);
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
