//! SAMPLE, plain and stratified.

use amp::step::{SampleSize, Sampling};
use amp::{ArithmeticOp, CompareOp, DataType, SortOrder, WindowFunction};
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
        sample
            .strata
            .iter()
            .try_for_each(|stratum| check_sizes(stratum, sample).map_err(|e| e.at(sample.span)))?;
        if let [ast::Stratum { condition: None, sizes }] = sample.strata.as_slice() {
            let size = |size: &ast::SampleSize| match *size {
                ast::SampleSize::Rows(rows) => SampleSize::Rows(rows),
                ast::SampleSize::Fraction(fraction) => SampleSize::Fraction(fraction),
            };
            let sampling = Sampling {
                sizes: sizes.iter().map(size).collect(),
                with_replacement: sample.with_replacement,
            };
            return Ok(Plan::Sample { input: Box::new(input), sampling, sample_id });
        }
        if sample.with_replacement {
            return Err(Error::unsupported("SAMPLE WITH REPLACEMENT by strata").at(sample.span));
        }
        let input = self.supply(input, found, &conditions);
        self.sample_strata(input, &sample.strata, conditions, sample_id)
    }

    /// Shuffles each stratum, and deals its leading rows to its samples in turn.
    fn sample_strata(
        &mut self,
        input: Plan,
        strata: &[ast::Stratum],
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
        for (at, ast::Stratum { sizes, .. }) in strata.iter().enumerate() {
            let (mut counted, mut share) = (0_u64, 0.0);
            for size in sizes {
                let last_place = match *size {
                    ast::SampleSize::Rows(more) => {
                        counted = counted.saturating_add(more);
                        big_integer(counted)
                    }
                    ast::SampleSize::Fraction(more) => {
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

fn check_sizes(stratum: &ast::Stratum, sample: &ast::Sample) -> Result<()> {
    if stratum.sizes.len() > MAX_SAMPLES {
        return Err(past_limit(MAX_SAMPLES, "samples"));
    }
    let fraction = |size: &ast::SampleSize| match size {
        ast::SampleSize::Fraction(fraction) => Some(*fraction),
        ast::SampleSize::Rows(_) => None,
    };
    let fractions: Vec<f64> = stratum.sizes.iter().filter_map(fraction).collect();
    if !fractions.is_empty() && fractions.len() < stratum.sizes.len() {
        return Err(Error::syntax("SAMPLE cannot mix fractions with counts of rows"));
    }
    // The margin lets tenths add up to 1.
    if !sample.with_replacement && fractions.iter().sum::<f64>() > 1.0 + 1e-9 {
        return Err(Error::syntax("the fractions of a SAMPLE add up to more than 1"));
    }
    Ok(())
}
