//! What each closure captures and how, and which variables are ever written.

use super::Checker;
use super::tree::{Capture, Closure, Expr, Kind, Local, Mode, Operator, Pattern};
use crate::resolve::ty::{Shape, Ty};
use crate::solve::Verdict;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// It holds a reference, and only what that refers to is used.
    Through,
    Read,
    Write,
    Move,
}

/// A variable, or a field of one.
type Path = (Local, Vec<usize>);

struct Uses<'a, 'b> {
    checker: &'a mut Checker<'b>,
    /// Those that have been gone through, which includes all inside the one at hand.
    closures: &'a [Closure],
    found: Vec<(Path, Access)>,
}

impl Checker<'_> {
    /// Fills in the captures, and tells for each local whether it is written.
    pub(super) fn find_captures(&mut self, body: &Expr) -> Vec<bool> {
        let mut closures = std::mem::take(&mut self.closures);
        let mut written = vec![false; self.locals.len()];
        for index in 0..=closures.len() {
            let mut uses = Uses { checker: self, closures: &closures, found: Vec::new() };
            uses.value(closures.get(index).map_or(body, |closure| &closure.value));
            let mut found = uses.found;
            found
                .iter()
                .for_each(|((local, _), access)| written[local.0] |= *access == Access::Write);
            if let Some(closure) = closures.get_mut(index) {
                found.retain(|((local, _), _)| *local < closure.first_local);
                closure.captures = captures(found, closure.is_move);
            }
        }
        self.closures = closures;
        written
    }

    fn is_copy(&mut self, ty: &Ty) -> bool {
        self.table.is_primitive(ty) || self.verdict("Copy", [ty.clone()]) != Verdict::No
    }
}

/// A closure captures each place that it uses, unless it also uses one around that.
fn captures(mut uses: Vec<(Path, Access)>, is_move: bool) -> Vec<Capture> {
    uses.sort_by(|a, b| a.0.cmp(&b.0));
    let mut groups: Vec<(Path, Vec<Access>)> = Vec::new();
    for (path, access) in uses {
        match groups.last_mut() {
            Some(((local, fields), all)) if *local == path.0 && path.1.starts_with(fields) => {
                all.push(access)
            }
            _ => groups.push((path, vec![access])),
        }
    }
    let capture = |((local, fields), all): (Path, Vec<Access>)| {
        let by_value =
            is_move || all.contains(&Access::Move) || all.iter().all(|it| *it == Access::Through);
        Capture { local, fields, by_value, is_written: all.contains(&Access::Write) }
    };
    groups.into_iter().map(capture).collect()
}

impl Uses<'_, '_> {
    fn moving(&mut self, ty: &Ty) -> Access {
        // Only a closure's captures depend on it. The prelude's closures borrow even what they move out of.
        if self.closures.is_empty() || self.checker.table.in_prelude || self.checker.is_copy(ty) {
            Access::Read
        } else {
            Access::Move
        }
    }

    fn value(&mut self, expr: &Expr) {
        match &expr.kind {
            _ if expr.is_place() => {
                let access = self.moving(&expr.ty);
                self.place(expr, access);
            }
            Kind::Borrow { place, mutable } => {
                self.place(place, if *mutable { Access::Write } else { Access::Read })
            }
            Kind::Assign(place, value) | Kind::Update(_, place, value) => {
                self.place(place, Access::Write);
                self.value(value);
            }
            Kind::Binary(Operator::Compare(_), ..)
            | Kind::Keep(..)
            | Kind::Print { .. }
            | Kind::Panic(_)
            | Kind::Assert(..) => {
                expr.children().into_iter().for_each(|operand| self.place(operand, Access::Read));
            }
            Kind::Invoke(callee, arguments) => {
                self.place(callee, Access::Write);
                arguments.iter().for_each(|argument| self.value(argument));
            }
            Kind::Let(value, pattern) | Kind::Matches(value, pattern) => {
                self.matched(value, [pattern])
            }
            Kind::Match(value, arms) => {
                self.matched(value, arms.iter().map(|arm| &arm.pattern));
                expr.children().into_iter().skip(1).for_each(|child| self.value(child));
            }
            Kind::Closure(index) => {
                self.closures[*index].captures.iter().for_each(|it| self.captured(it))
            }
            _ => expr.children().into_iter().for_each(|child| self.value(child)),
        }
    }

    fn captured(&mut self, capture: &Capture) {
        let mut ty = self.checker.table.head(&self.checker.locals[capture.local.0].ty);
        for &index in &capture.fields {
            let fields = match ty.parts() {
                Some((Shape::Adt(id), arguments)) => {
                    self.checker.program.field_types(id, 0, arguments).ok()
                }
                parts => parts.map(|(_, parts)| parts.to_vec()),
            };
            ty = fields
                .and_then(|fields| fields.get(index).cloned())
                .map_or(Ty::Never, |it| self.checker.table.head(&it));
        }
        let access = match (capture.by_value, capture.is_written) {
            (true, _) if ty.target().is_some() => Access::Through,
            (true, _) => self.moving(&ty),
            (false, true) => Access::Write,
            (false, false) => Access::Read,
        };
        self.found.push(((capture.local, capture.fields.clone()), access));
    }

    fn place(&mut self, expr: &Expr, access: Access) {
        let (path, is_exact) = self.path(expr, access);
        self.found.extend(path.filter(|_| is_exact).map(|path| (path, access)));
    }

    /// The path that an expression is. If it only starts with one, this notes the use of that.
    fn path(&mut self, expr: &Expr, access: Access) -> (Option<Path>, bool) {
        let partial = if access == Access::Move { Access::Read } else { access };
        match &expr.kind {
            Kind::Local(local) => return (Some((*local, Vec::new())), true),
            Kind::Field(base, index) => {
                let (mut path, is_exact) = self.path(base, access);
                path.iter_mut().for_each(|(_, fields)| fields.push(*index));
                return (path, is_exact);
            }
            Kind::Deref(base) if self.checker.table.head(&base.ty).target().is_some() => {
                self.place(base, Access::Through);
            }
            Kind::Deref(base) => self.place(base, partial),
            Kind::Index(base, index) => {
                self.place(base, partial);
                self.value(index);
            }
            _ => self.value(expr),
        }
        (None, false)
    }

    fn matched<'p>(&mut self, value: &Expr, patterns: impl IntoIterator<Item = &'p Pattern>) {
        let mut parts = Vec::new();
        patterns
            .into_iter()
            .for_each(|pattern| self.pattern(pattern, Vec::new(), true, &mut parts));
        let writes = parts.iter().any(|(_, access)| *access == Access::Write);
        if let (Some((local, fields)), true) =
            self.path(value, if writes { Access::Write } else { Access::Read })
        {
            // The whole of it must have a place in the closure, even if nothing of it is used.
            parts.extend(parts.is_empty().then_some((Vec::new(), Access::Through)));
            let whole =
                |(own, access): (Vec<usize>, _)| ((local, [&fields[..], &own].concat()), access);
            self.found.extend(parts.into_iter().map(whole));
        }
    }

    /// `goes_on` is whether a field here is still a part of the path.
    fn pattern(
        &mut self,
        pattern: &Pattern,
        mut fields: Vec<usize>,
        goes_on: bool,
        parts: &mut Vec<(Vec<usize>, Access)>,
    ) {
        let access = match pattern {
            Pattern::Bind(_, Mode::Reference { mutable: true }) => Some(Access::Write),
            Pattern::Bind(local, Mode::Value | Mode::Mutable) => {
                Some(self.moving(&self.checker.locals[local.0].ty.clone()))
            }
            Pattern::Deref(_) => return parts.push((fields, Access::Through)),
            Pattern::Bind(..)
            | Pattern::Compare(..)
            | Pattern::Variant(..)
            | Pattern::Elements(..) => Some(Access::Read),
            Pattern::Field(index, _) => {
                fields.extend(goes_on.then_some(index));
                None
            }
            Pattern::Wild | Pattern::All(_) | Pattern::Any(_) => None,
        };
        parts.extend(access.map(|access| (fields.clone(), access)));
        for part in pattern.parts() {
            self.pattern(part, fields.clone(), goes_on && access.is_none(), parts);
        }
    }
}
