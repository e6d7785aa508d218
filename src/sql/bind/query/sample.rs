//! SAMPLE, plain and stratified.

use amp::step::{SampleSize, Sampling};
use amp::{ArithmeticOp, CompareOp, DataType, SortOrder, Value, WindowFunction};
use parser::{Span, ast};

use super::order::big_integer;
use crate::error::{Error, Result};
use crate::sql::bind::binder::{Binder, past_limit};
use crate::sql::bind::block::{Block, Clause, Found};
use crate::sql::plan::{ColumnId, Plan, Scalar, SortKey};

const MAX_SAMPLES: usize = 16;

impl Binder<'_> {
    /// The conditions of SAMPLE WHEN.
    pub(super) fn strata(
        &mut self,
        sample: Option<&ast::Sample>,
        block: &Block,
    ) -> Result<Vec<(Scalar, Span)>> {
        let conditions = sample
            .iter()
            .flat_map(|sample| &sample.strata)
            .filter_map(|stratum| stratum.condition.as_ref());
        conditions
            .map(|expr| {
                Ok((block.within(Clause::Qualify, || self.condition(expr, block))?, expr.span))
            })
            .collect()
    }

    pub(super) fn sample(
        &mut self,
        input: Plan,
        sample: &ast::Sample,
        conditions: Vec<Scalar>,
        sample_id: ColumnId,
        found: &mut Found,
    ) -> Result<Plan> {
        let sizes = sample.strata.iter().map(|stratum| self.sample_sizes(stratum, sample));
        let mut strata: Vec<Vec<SampleSize>> = sizes.collect::<Result<_>>()?;
        if let [ast::Stratum { condition: None, .. }] = sample.strata.as_slice() {
            let sampling =
                Sampling { sizes: strata.remove(0), with_replacement: sample.with_replacement };
            return Ok(Plan::Sample { input: Box::new(input), sampling, sample_id });
        }
        if sample.with_replacement {
            return Err(Error::unsupported("SAMPLE WITH REPLACEMENT by strata").at(sample.span));
        }
        let input = self.supply(input, found, &conditions);
        self.sample_strata(input, &strata, conditions, sample_id)
    }

    fn sample_sizes(
        &mut self,
        stratum: &ast::Stratum,
        sample: &ast::Sample,
    ) -> Result<Vec<SampleSize>> {
        let size = |size: &ast::SampleSize| match size {
            ast::SampleSize::Rows(rows) => Ok(SampleSize::Rows(*rows)),
            ast::SampleSize::Fraction(fraction) => Ok(SampleSize::Fraction(*fraction)),
            ast::SampleSize::Parameter(parameter) => self.given_sample_size(parameter),
        };
        let sizes: Vec<SampleSize> = stratum.sizes.iter().map(size).collect::<Result<_>>()?;
        check_sizes(&sizes, sample).map_err(|error| error.at(sample.span))?;
        Ok(sizes)
    }

    /// As with a literal, a whole number counts rows and any other is a fraction.
    fn given_sample_size(&mut self, parameter: &ast::Expr) -> Result<SampleSize> {
        let (value, ty) = self.constant_quantity(parameter)?;
        let size = match value {
            Value::Int(rows) if ty.is_numeric() && ty.scale() == Some(0) => {
                u64::try_from(rows).ok().map(SampleSize::Rows)
            }
            _ if ty.is_numeric() => {
                let fraction = amp::cast_value(&value, ty, DataType::Float, &Default::default())?;
                fraction.as_float().filter(|fraction| *fraction >= 0.0).map(SampleSize::Fraction)
            }
            _ => None,
        };
        let message = "the size of a SAMPLE must be a number, and not negative";
        size.ok_or_else(|| Error::syntax(message).at(parameter.span))
    }

    /// Shuffles each stratum, and deals its leading rows to its samples in turn.
    fn sample_strata(
        &mut self,
        input: Plan,
        strata: &[Vec<SampleSize>],
        conditions: Vec<Scalar>,
        sample_id: ColumnId,
    ) -> Result<Plan> {
        let number = |at: usize| Scalar::constant(at as u64, DataType::Integer);
        let otherwise = number(conditions.len());
        let stratum_of_row =
            Scalar::case(conditions.into_iter().zip((0..).map(number)).collect(), Some(otherwise))?;
        let shuffle = Scalar::call("RANDOM", Vec::new())?;
        let (stratum, draw) =
            (self.computed("stratum", stratum_of_row.ty), self.computed("draw", shuffle.ty));
        let plan = input.extend([(stratum, stratum_of_row), (draw, shuffle)], &self.columns);
        let order = vec![SortKey { expr: self.read(draw), order: SortOrder::ASCENDING }];
        let (plan, place, rows) =
            self.placed(plan, WindowFunction::RowNumber, vec![self.read(stratum)], order)?;
        let mut samples = Vec::new();
        for (at, sizes) in strata.iter().enumerate() {
            let (mut counted, mut share) = (0_u64, 0.0);
            for size in sizes {
                let last_place = match *size {
                    SampleSize::Rows(more) => {
                        counted = counted.saturating_add(more);
                        big_integer(counted)
                    }
                    SampleSize::Fraction(more) => {
                        share += more;
                        let float = |number: f64| Scalar::constant(number, DataType::Float);
                        let part =
                            Scalar::arithmetic(ArithmeticOp::Multiply, rows.clone(), float(share))?;
                        Scalar::arithmetic(ArithmeticOp::Add, part, float(0.5))?
                    }
                };
                let chosen = [
                    Scalar::compare(CompareOp::Eq, self.read(stratum), number(at))?,
                    Scalar::compare(CompareOp::LtEq, place.clone(), last_place)?,
                ];
                samples.push((Scalar::and(chosen), number(samples.len() + 1)));
            }
        }
        let plan = plan.extend([(sample_id, Scalar::case(samples, None)?)], &self.columns);
        Ok(plan.filter(vec![self.read(sample_id).null_test().negated()]))
    }
}

fn check_sizes(sizes: &[SampleSize], sample: &ast::Sample) -> Result<()> {
    if sizes.len() > MAX_SAMPLES {
        return Err(past_limit(MAX_SAMPLES, "samples"));
    }
    let fraction = |size: &SampleSize| match size {
        SampleSize::Fraction(fraction) => Some(*fraction),
        SampleSize::Rows(_) => None,
    };
    let fractions: Vec<f64> = sizes.iter().filter_map(fraction).collect();
    if !fractions.is_empty() && fractions.len() < sizes.len() {
        return Err(Error::syntax("SAMPLE cannot mix fractions with counts of rows"));
    }
    // The margin lets tenths add up to 1.
    if !sample.with_replacement && fractions.iter().sum::<f64>() > 1.0 + 1e-9 {
        return Err(Error::syntax("the fractions of a SAMPLE add up to more than 1"));
    }
    Ok(())
}
