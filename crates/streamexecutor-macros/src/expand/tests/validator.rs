//! The validator refuses IR that a wrong pass could leave.

use super::Expansion;
use crate::ir::{Expr, Kernel, Label, Mem, Scalar, Space, Step, Stmt, Value, Var};

/// The first statement that passes the test, at any depth.
fn first<'a>(stmts: &'a mut [Stmt], test: &dyn Fn(&Stmt) -> bool) -> Option<&'a mut Stmt> {
    stmts.iter_mut().find_map(|stmt| match test(stmt) {
        true => Some(stmt),
        false => stmt.lists_mut().find_map(|list| first(list, test)),
    })
}

#[test]
fn each_kind_of_damage_is_named() {
    let kernel = Expansion::of(
        "#[kernel] fn k(x: &mut [u32], n: usize) {
             let mut sum = 0;
             for i in 0..n { sum += x[i]; }
             x[0] = sum;
         }",
    )
    .kernel;
    assert_eq!(kernel.validate(), Ok(()));
    fn find(kernel: &mut Kernel, test: fn(&Stmt) -> bool) -> &mut Stmt {
        first(&mut kernel.body, &test).unwrap()
    }
    type Damage = fn(&mut Kernel);
    let damages: [(&str, Damage); _] = [
        ("a value is not in scope", |k| k.body.retain(|stmt| stmt.defines().is_none())),
        ("defined twice", |k| k.body.push(k.body[0].clone())),
        ("a variable is not in scope", |k| k.body.retain(|stmt| !matches!(stmt, Stmt::Declare(_)))),
        ("the variable has another type", |k| k.vars[0].ty = Scalar::F32),
        ("the types do not suit", |k| k.values[0].ty = Scalar::F32),
        ("no such value", |k| k.body.push(Stmt::Let(Value(999), Expr::Literal(0)))),
        ("no such variable", |k| k.body.push(Stmt::Declare(Var(999)))),
        ("outside its label", |k| k.body.push(Stmt::Break(Label(0)))),
        ("not last in its list", |k| k.body.insert(0, Stmt::Break(Label(0)))),
        ("used twice", |k| k.body.push(Stmt::Block(Label(0), Vec::new()))),
        ("read-only", |k| k.memories[0].space = Space::Global { writable: false }),
        ("no such memory", |k| k.params.push(Mem(999))),
        ("no such site", |k| k.sites.clear()),
        ("a generic type is no parameter", |k| k.vars[0].ty = Scalar::Generic(0)),
        ("does not lead to a scalar", |k| {
            let Stmt::Store(place, _) = find(k, |stmt| matches!(stmt, Stmt::Store(..))) else {
                panic!()
            };
            place.path.push(Step::Field(0));
        }),
        ("a debug check changes", |k| {
            let set = find(k, |stmt| matches!(stmt, Stmt::Set(..)));
            *set = Stmt::Debug(vec![set.clone()]);
        }),
    ];
    for (rule, damage) in damages {
        let mut damaged = kernel.clone();
        damage(&mut damaged);
        let verdict = damaged.validate().expect_err(rule).to_string();
        assert!(verdict.contains(rule), "{rule}: {verdict}");
    }
}
