//! The heading that Teradata gives an expression with no name: `(price*qty)`, `Sum(kg)`,
//! `Count(*)`.

use parser::ast::{self, ExprKind, Literal};

/// Parts that lie deeper are left out, which also bounds the recursion.
const DEPTH: usize = 8;
const MAX_CHARACTERS: usize = 128;

pub(in crate::sql::bind) fn default_title(expr: &ast::Expr) -> String {
    let mut title = title(expr, DEPTH);
    if let Some((end, _)) = title.char_indices().nth(MAX_CHARACTERS) {
        title.truncate(end);
    }
    title
}

fn title(expr: &ast::Expr, depth: usize) -> String {
    let Some(depth) = depth.checked_sub(1) else { return "...".into() };
    let part = |expr: &ast::Expr| title(expr, depth);
    match &expr.kind {
        ExprKind::Literal(value) => literal(value),
        ExprKind::Column(column) if column.niladic_function().is_some() => {
            capitalized(column.name.as_str())
        }
        ExprKind::Column(column) => column.name.text.clone(),
        ExprKind::Parameter(name) => name.text.clone(),
        ExprKind::Marker(_) => "?".into(),
        ExprKind::Cast(cast) => part(&cast.operand),
        ExprKind::Unary { op: ast::UnaryOp::Plus, operand } => part(operand),
        ExprKind::Unary { op: ast::UnaryOp::Minus, operand } => format!("-{}", part(operand)),
        ExprKind::Binary { op, left, right } => {
            format!("({}{}{})", part(left), symbol(*op), part(right))
        }
        ExprKind::Difference { left, right, .. } => format!("({}-{})", part(left), part(right)),
        ExprKind::Extract { field, operand } => {
            format!("EXTRACT({} FROM {})", field.text.to_uppercase(), part(operand))
        }
        ExprKind::Translate(translate) => format!("Translate({})", part(&translate.operand)),
        ExprKind::Duration { operand, .. } => format!("INTERVAL({})", part(operand)),
        ExprKind::JsonEntity { operand, path } => part(operand) + path,
        ExprKind::AtTimeZone { operand, .. } => part(operand),
        ExprKind::Call(call) => {
            let args = call.args.iter().map(part).collect::<Vec<_>>().join(",");
            let digits_or = |usual| if args.is_empty() { usual } else { args.as_str() };
            match function_name(call.name.as_str()) {
                name if call.star => format!("{name}(*)"),
                name if call.distinct => format!("{name}(Distinct({args}))"),
                name if name == "Current_date" => "Current Date".into(),
                name if name == "Current_time" => format!("Current Time({})", digits_or("0")),
                name if name == "Current_timestamp" => {
                    format!("Current TimeStamp({})", digits_or("6"))
                }
                name if args.is_empty() && name.starts_with("Current_") => name,
                name => format!("{name}({args})"),
            }
        }
        ExprKind::Subquery(query) => match &query.body {
            ast::QueryBody::Select(select) => match select.items.first() {
                Some(ast::SelectItem::Expr { alias: Some(alias), .. }) => alias.text.clone(),
                Some(ast::SelectItem::Expr { expr, .. }) => part(expr),
                _ => "<subquery>".into(),
            },
            _ => "<subquery>".into(),
        },
        ExprKind::Case { .. } => "<CASE expression>".into(),
        ExprKind::CaseN(_) => "<CASE_N function>".into(),
        ExprKind::RangeN(_) => "<RANGE_N function>".into(),
        _ => "<condition>".into(),
    }
}

fn literal(value: &Literal) -> String {
    match value {
        Literal::Null => "Null".into(),
        Literal::Boolean(value) => capitalized(&value.to_string()),
        Literal::Integer(value) | Literal::Hexadecimal { value, .. } => value.to_string(),
        Literal::Decimal { unscaled, scale } => {
            let digits = format!("{:0>1$}", unscaled.unsigned_abs(), usize::from(*scale) + 1);
            let (whole, fraction) = digits.split_at(digits.len() - usize::from(*scale));
            format!("{}{whole}.{fraction}", if *unscaled < 0 { "-" } else { "" })
        }
        Literal::Float(value) | Literal::LongNumber(value) => format!("{value:E}"),
        Literal::String(text) => format!("'{text}'"),
        Literal::Bytes(bytes) => {
            format!("'{}'XB", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
        }
        Literal::Date(text)
        | Literal::Time(text)
        | Literal::Timestamp(text)
        | Literal::Period(text)
        | Literal::Interval { text, .. } => text.clone(),
    }
}

fn symbol(op: ast::BinaryOp) -> &'static str {
    match op {
        ast::BinaryOp::Add => "+",
        ast::BinaryOp::Subtract => "-",
        ast::BinaryOp::Multiply => "*",
        ast::BinaryOp::Divide => "/",
        ast::BinaryOp::Modulo => " MOD ",
        ast::BinaryOp::Power => "**",
        ast::BinaryOp::Concat => "||",
    }
}

fn function_name(name: &str) -> String {
    match capitalized(name).as_str() {
        "Avg" => "Average".into(),
        "Min" => "Minimum".into(),
        "Max" => "Maximum".into(),
        other => other.into(),
    }
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters.flat_map(char::to_lowercase))
        .collect()
}
