//! The traits that tuples have, and that a derive gives: each goes field by field.

use super::object::{Elements, Object};
use super::{Flow, Lowering};
use crate::ir::{CompareOp, Stmt, Value};
use crate::resolve::ty::{Bound, Shape, Ty};
use crate::solve::Source;

/// The type of each field, and its place in each operand.
type Zipped = Vec<(Ty, Vec<Object>)>;

impl Lowering<'_> {
    fn zipped(&mut self, ty: &Ty, variant: usize, operands: &[&Object]) -> Flow<Zipped> {
        let mut zipped = Vec::new();
        for (index, own) in self.field_types(ty, variant)?.into_iter().enumerate() {
            let mut places = Vec::new();
            for &operand in operands {
                let fields = if self.is_enum(ty) {
                    self.field(operand, variant + 1)?
                } else {
                    operand.clone()
                };
                places.push(self.field(&fields, index)?.borrowed());
            }
            zipped.push((own, places));
        }
        Ok(zipped)
    }

    /// Lowers `each` for the variant that the first operand is, with references to the fields.
    fn by_variant(
        &mut self,
        ty: &Ty,
        operands: &[&Object],
        each: &dyn Fn(&mut Self, usize, Zipped) -> Flow<Object>,
    ) -> Flow<Object> {
        let lower = |this: &mut Self, &variant: &usize| {
            this.zipped(ty, variant, operands).and_then(|fields| each(this, variant, fields))
        };
        let Some((id, _)) = ty.adt().filter(|_| self.is_enum(ty)) else { return lower(self, &0) };
        let variants =
            Vec::from_iter((0..self.program.variants(id)?.len()).map(|it| (it as u32, it)));
        self.tag(operands[0]).and_then(|tag| self.among(tag, &variants, &lower))
    }

    fn has_fields(&mut self, ty: &Ty) -> Flow<bool> {
        Ok(!self.is_enum(ty) || self.part_types(ty)?.iter().skip(1).any(|it| *it != Ty::unit()))
    }

    pub(super) fn equal(&mut self, ty: &Ty, a: &Object, b: &Object) -> Flow<Value> {
        if ty.is_primitive() {
            return self.comparison(CompareOp::Eq, [ty, ty], [a, b]);
        }
        let all = |this: &mut Self, _, fields: Zipped| {
            let mut all = this.boolean(true);
            for (ty, places) in fields {
                let next = |this: &mut Self| {
                    let equal =
                        this.call_method(("PartialEq", "eq"), vec![ty.clone(), ty], places)?;
                    this.scalar(&equal)
                };
                all = this.lazily(true, all, next)?;
            }
            Ok(Object::Value(all))
        };
        let mut same = self.boolean(true);
        if self.is_enum(ty) {
            let (a, b) = (self.tag(a)?, self.tag(b)?);
            same = match (self.literal(a), self.literal(b)) {
                (_, Some(number)) => self.has_tag(a, number as u32)?,
                _ => self.compare(CompareOp::Eq, a, b)?,
            };
        }
        if !self.has_fields(ty)? {
            return Ok(same);
        }
        self.lazily(true, same, |this| {
            this.by_variant(ty, &[b, a], &|this, variant, mut fields| {
                fields.iter_mut().for_each(|(_, places)| places.reverse());
                all(this, variant, fields)
            })
            .and_then(|it| this.scalar(&it))
        })
    }

    /// `cmp`, or `partial_cmp`.
    pub(super) fn ordering(
        &mut self,
        is_partial: bool,
        ty: &Ty,
        a: &Object,
        b: &Object,
    ) -> Flow<Object> {
        let of_numbers = |this: &mut Self, ty: Ty, a: Object, b: Object| {
            let name = if is_partial { "partial_order" } else { "order" };
            this.call_function(("cmp", name), vec![ty], vec![a, b])
        };
        if ty.is_primitive() {
            let (a, b) = (self.read(a)?, self.read(b)?);
            return of_numbers(self, ty.clone(), a, b);
        }
        let zero = Object::Value(self.usize(0));
        let equal = of_numbers(self, crate::resolve::ty::USIZE, zero.clone(), zero)?;
        // Goes on to `next` if the order so far is `Equal`.
        let then = |this: &mut Self, so_far: Object, next: &dyn Fn(&mut Self) -> Flow<Object>| {
            let is_equal = match is_partial {
                true => {
                    let (is_some, inner) = (this.is_variant(&so_far, 1)?, this.field(&so_far, 2)?);
                    this.lazily(true, is_some, |this| {
                        this.field(&inner, 0).and_then(|it| this.is_variant(&it, 1))
                    })?
                }
                false => this.is_variant(&so_far, 1)?,
            };
            this.branch(is_equal, next, |_| Ok(so_far.clone()))
        };
        let of_fields = |this: &mut Self| {
            this.by_variant(ty, &[a, b], &|this, _, fields| {
                fields.iter().try_fold(equal.clone(), |so_far, (ty, places)| {
                    then(this, so_far, &|this| match is_partial {
                        true => this.call_method(
                            ("PartialOrd", "partial_cmp"),
                            vec![ty.clone(); 2],
                            places.clone(),
                        ),
                        false => this.call_method(("Ord", "cmp"), vec![ty.clone()], places.clone()),
                    })
                })
            })
        };
        if !self.is_enum(ty) {
            return of_fields(self);
        }
        let (a, b) = (self.discriminant(ty, a)?, self.discriminant(ty, b)?);
        let of_tags =
            of_numbers(self, Ty::Scalar(self.type_of(a)), Object::Value(a), Object::Value(b))?;
        if self.has_fields(ty)? { then(self, of_tags, &of_fields) } else { Ok(of_tags) }
    }

    pub(super) fn default_of(&mut self, ty: &Ty) -> Flow<Object> {
        if ty.is_primitive() {
            return if matches!(ty, Ty::Scalar(it) if it.int_range().is_none()) {
                self.zeroed(ty)
            } else {
                self.number(ty, 0)
            };
        }
        let variant = ty.adt().map_or(0, |(id, _)| self.program.default_variant(id));
        let fields = self.field_types(ty, variant)?.into_iter();
        let fields =
            fields.map(|ty| self.call_method(("Default", "default"), vec![ty], Vec::new()));
        let fields = fields.collect::<Flow<_>>()?;
        self.construct(ty, variant, fields)
    }

    pub(super) fn clone_of(&mut self, ty: &Ty, place: &Object) -> Flow<Object> {
        let Some(own) = self.custom_clone(ty)? else { return self.read(place) };
        if self.implements(ty, "Copy") {
            // How often the standard library calls it, if at all, is not specified.
            let own = self.program.describe(&own, &[]);
            return self.fail(format!(
                "this clones a `{own}`, whose `clone` does more than copy; call `{own}::clone` on each \
                 value yourself, or make it return `*self`"
            ));
        }
        let clone = |this: &mut Self, ty: &Ty, places| {
            this.call_method(("Clone", "clone"), vec![ty.clone()], places)
        };
        if let Some(element) = ty.element() {
            let array = self.as_array(place)?;
            return self.built_array(ty, &mut |this, index| {
                this.element(&array, index).and_then(|it| clone(this, element, vec![it.borrowed()]))
            });
        }
        self.by_variant(ty, &[place], &|this, variant, fields| {
            let fields = fields.into_iter().map(|(ty, places)| clone(this, &ty, places));
            fields.collect::<Flow<_>>().and_then(|fields| this.construct(ty, variant, fields))
        })
    }

    /// A type in this one whose own `clone` does more than copy.
    pub(super) fn custom_clone(&mut self, ty: &Ty) -> Flow<Option<Ty>> {
        let bound = Bound::new(self.program.lang_trait("Clone"), [ty.clone()]);
        let parts = match ty.parts() {
            Some((Shape::Array, [element, _])) => vec![element.clone()],
            Some((Shape::Adt(_), _)) if let Source::Impl(..) = self.select_impl(&bound)? => {
                let trial = self.list(|this| {
                    let original = this.zeroed(ty)?;
                    let copy = this.call_method(
                        ("Clone", "clone"),
                        vec![ty.clone()],
                        vec![original.clone().borrowed()],
                    )?;
                    Ok(is_same(&original, &copy))
                })?;
                let is_plain = trial.value == Some(true)
                    && trial.statements.iter().all(|it| matches!(it, Stmt::Let(..)));
                return Ok((!is_plain).then(|| ty.clone()));
            }
            Some((Shape::Tuple | Shape::Adt(_) | Shape::Closure(..), _)) => self.part_types(ty)?,
            _ => Vec::new(),
        };
        for part in parts {
            if let Some(own) = self.nested(|this| this.custom_clone(&part))? {
                return Ok(Some(own));
            }
        }
        Ok(None)
    }
}

/// Whether two objects are made of the very same values.
fn is_same(a: &Object, b: &Object) -> bool {
    match (a, b) {
        (Object::Fields(a), Object::Fields(b)) => a.iter().zip(&**b).all(|(a, b)| is_same(a, b)),
        (Object::Array(a), Object::Array(b)) if let Elements::Repeated(b) = &b.elements => {
            is_same(&a.sample(), b)
        }
        _ => a == b,
    }
}
