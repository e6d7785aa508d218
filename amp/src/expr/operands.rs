//! Operands that one expression reads several times, as BETWEEN reads the value that it tests.
//!
//! Most can simply be copied. A volatile one, such as RANDOM, would then have another value in each
//! place, so it is evaluated once by a [`Function::Let`] around the expression.

use super::{Expr, ExprKind, Function};

/// The volatile operands of an expression that is being built.
pub struct Operands<C>(Vec<Expr<C>>);

impl<C> Default for Operands<C> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<C: Clone> Operands<C> {
    /// What stands for the value in the expression, and may be copied freely.
    pub fn share(&mut self, value: Expr<C>) -> Expr<C> {
        if !value.is_volatile() {
            return value;
        }
        let reference =
            ExprKind::Call { function: Function::Operand(self.0.len()), args: Vec::new() };
        let ty = value.ty;
        self.0.push(value);
        Expr::new(reference, ty)
    }

    /// Completes the expression that reads the operands.
    pub fn around(self, body: Expr<C>) -> Expr<C> {
        let Self(mut args) = self;
        if args.is_empty() {
            return body;
        }
        if !may_repeat_an_operand(&body, args.len()) {
            return body.transform(&mut |node| match node.kind {
                ExprKind::Call { function: Function::Operand(index), .. } => args[index].clone(),
                _ => node,
            });
        }
        let ty = body.ty;
        args.push(body);
        Expr::new(ExprKind::Call { function: Function::Let, args }, ty)
    }
}

fn may_repeat_an_operand<C>(body: &Expr<C>, operands: usize) -> bool {
    let mut is_read = vec![false; operands];
    body.nodes().any(|node| match node.kind {
        // The references below it are not all to these operands.
        ExprKind::Call { function: Function::Let, .. } => true,
        ExprKind::Call { function: Function::Operand(index), .. } => {
            is_read.get_mut(index).is_none_or(|is_read| std::mem::replace(is_read, true))
        }
        _ => false,
    })
}
