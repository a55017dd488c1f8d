//! A kernel's parameters.

use syn::Error;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::object::Object;
use super::{Flow, Lowering};
use crate::ir::{Layout, Scalar, Space};
use crate::resolve::FunctionId;
use crate::resolve::text::text;
use crate::resolve::ty::{BOOL, Shape, Ty};

impl Lowering<'_> {
    pub(super) fn entry(&mut self, id: FunctionId, generics: Vec<Ty>) -> Flow<Object> {
        let (syntax, signature) =
            (self.program.functions[id.0].syntax.get(), self.program.signature(id)?);
        let mut arguments = Vec::new();
        for (index, (input, ty)) in syntax.sig.inputs.iter().zip(&signature.inputs).enumerate() {
            let syn::FnArg::Typed(input) = input else {
                return self.fail("a kernel takes no `self`");
            };
            let name = match &*input.pat {
                syn::Pat::Ident(name) => name.ident.unraw().to_string(),
                _ => format!("arg{index}"),
            };
            self.at.span = input.ty.span();
            let ty = self.applied(ty, None, &generics)?;
            let Some(argument) = self.parameter(name, &ty)? else {
                let message = format!(
                    "a kernel cannot take `{}`; it takes `bool`, plain data (numbers, structs and \
                     arrays of them), and `&`, `&mut`, a slice or `SharedMemory` of plain data",
                    text(&input.ty)
                );
                return Err(Error::new_spanned(&input.ty, message).into());
            };
            arguments.push(argument);
        }
        self.inline(id, generics, arguments)
    }

    fn parameter(&mut self, name: String, ty: &Ty) -> Flow<Option<Object>> {
        let (space, contents) = match ty.parts() {
            // A reference to one value is given as a slice.
            Some((Shape::Ref { mutable }, [target])) => {
                let slice = if target.is_unsized() {
                    target.clone()
                } else {
                    Shape::Slice.of([target.clone()])
                };
                (Space::Global { writable: mutable }, slice)
            }
            Some((Shape::Shared, [slice])) => (Space::Shared, slice.clone()),
            _ => (Space::Param, ty.clone()),
        };
        let by_value = matches!(space, Space::Param);
        let layout = match self.program.layout(&contents)? {
            _ if *ty == BOOL => Layout::Scalar(Scalar::Bool),
            Some(layout) if by_value != matches!(layout, Layout::Slice(_)) => layout,
            _ => {
                let element =
                    contents.element().filter(|_| contents.is_unsized()).unwrap_or(&contents);
                return self
                    .program
                    .measure(element)
                    .err()
                    .flatten()
                    .map_or(Ok(None), |flaw| Err(flaw.into()));
            }
        };
        self.assertions.extend(self.program.layout_assertions(&contents, &self.types)?);
        let mem = self.memory(name.clone(), space, layout);
        self.kernel.params.push(mem);
        let mut object = self.cells(&contents, mem, &[])?;
        if ty.referent().is_some_and(|target| !target.is_unsized()) {
            let (slice, first) = (self.as_array(&object)?, self.usize(0));
            self.at.text = Some(name.into());
            object = self.checked_element(&slice, first)?;
        }
        Ok(Some(if by_value { self.read(&object)? } else { object.borrowed() }))
    }
}
